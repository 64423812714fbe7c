"""Starting executables as plain processes, for the demo, tests and benchmarks, where `ros2 launch` may be absent."""

import os
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, Self

import yaml
from ament_index_python import get_package_prefix

from nextview.errors import InputError
from nextview_ros import sandbox
from nextview_ros.share import config_path

NODES = ("camera", "features", "fusion", "planner", "motion")
DOMAINS = [domain for domain in range(20, 100) if str(domain) != sandbox.DOMAIN]


def rig_path(rig: str | Path) -> Path:
    """The file that `rig` stands for: the name of one in config/rigs, or a path."""
    shipped = config_path(f"rigs/{rig}.yaml")
    return shipped if shipped.is_file() else Path(rig).expanduser().absolute()


def node_parameters(model: str | Path, rig: Path, **more: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """What each of the five nodes needs. A keyword gives one of them more: planner={"seed": 1}."""
    needs = {role: {"model": model} for role in ("features", "fusion", "planner")} | {"motion": {"rig": rig}}
    return {role: {**needs.get(role, {}), **more.get(role, {})} for role in NODES}


def keep_local() -> None:
    """Keep this process and its children in a sandbox of their own, apart from robots and from other simulations."""
    os.environ["NEXTVIEW_DOMAIN"] = str(_own_domain())
    sandbox.enter()


@cache
def _own_domain() -> int:
    """One that no other process has claimed. The claim is a socket's name, which Linux frees when this process ends."""
    with socket.socket(socket.AF_UNIX) as claim:
        for tried in range(len(DOMAINS)):
            domain = DOMAINS[(os.getpid() + tried) % len(DOMAINS)]
            with suppress(OSError):
                claim.bind(f"\0nextview-domain-{domain}")
                claim.detach()
                return domain
    raise InputError(f"no ROS domain from {DOMAINS[0]} to {DOMAINS[-1]} is free: end some other demos or tests")


class Launcher:
    """Processes in one namespace, each with a log file. Leaving the `with` block stops them all."""

    def __init__(self, namespace: str = "/") -> None:
        self.namespace, self.processes = namespace, dict[str, subprocess.Popen[bytes]]()
        self._folder = tempfile.TemporaryDirectory(prefix="nextview-")
        self.folder = Path(self._folder.name)
        self._commands: dict[str, list[str]] = {}

    def start(
        self,
        executable: str,
        parameters: Mapping[str, Any] | None = None,
        *,
        package: str = "nextview_ros",
        label: str | None = None,
        prefix: Sequence[str] = (),
        arguments: Sequence[str] = (),
    ) -> subprocess.Popen[bytes]:
        """Run what `ros2 run` would, after the words of `prefix`. `label` names it here; by default, `executable`."""
        label = label or executable
        path = Path(get_package_prefix(package)) / "lib" / package / executable
        command = [*prefix, str(path), *arguments, "--ros-args", "-r", f"__ns:={self.namespace}"]
        if parameters:
            file = self.folder / f"{label}.yaml"
            file.write_text(
                yaml.dump({"/**": {"ros__parameters": dict(parameters)}}, Dumper=_Quoting, allow_unicode=True)
            )
            command += ["--params-file", str(file)]
        self._commands[label] = command
        return self.restart(label)

    def restart(self, label: str) -> subprocess.Popen[bytes]:
        """Run a process again as it was started, after stopping it if it still runs."""
        if label in self.processes:
            self.stop(label)
        with (self.folder / f"{label}.log").open("ab") as log:
            self.processes[label] = subprocess.Popen(self._commands[label], stdout=log, stderr=log)
        return self.processes[label]

    def log(self, label: str) -> str:
        return (self.folder / f"{label}.log").read_text(errors="replace")

    def stop(self, *labels: str, how: int = signal.SIGINT) -> None:
        """Signal these processes, or all, and wait for them. One that takes over 15 s is killed."""
        processes = [self.processes[label] for label in labels or self.processes]
        for process in processes:
            process.send_signal(how)
        for process in processes:
            try:
                process.wait(15)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def print_logs(self) -> None:
        for label in self.processes:
            print("".join(f"[{label}] {line}\n" for line in self.log(label).splitlines()), end="", file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: Any, *_: object) -> None:
        self.stop()
        if kind is not None and issubclass(kind, Exception):
            self.print_logs()
        self._folder.cleanup()


class _Quoting(yaml.SafeDumper):
    """Quotes all text, since ROS reads a bare 1e3 or `on` as a number or a truth value. Paths are text."""


for _add, _kind in ((_Quoting.add_representer, str), (_Quoting.add_multi_representer, Path)):
    _add(_kind, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", str(text), style='"'))

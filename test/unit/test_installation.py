"""The declared dependencies are the tested ones, and one line asks for those that rosdep does not install."""

import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from bagging import image, picture, write
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from nextview.extras import EXTRAS
from nextview.io.images import write_image

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
CORE = [Requirement(line) for line in PROJECT["dependencies"]]
DECLARED = CORE + [Requirement(line) for extra in PROJECT["optional-dependencies"].values() for line in extra]
ROSDEP_KEYS = {
    "beautifulsoup4": "bs4",
    "opencv-python-headless": "opencv",
    "pillow": "pil",
    "pyyaml": "yaml",
    "threadpoolctl": "sklearn",
}
"""What follows `python3-` in a library's rosdep key, where that is not its name."""
WITHOUT_PIP = """
import sys
sys.modules.update(dict.fromkeys(["mcap", "rosbags", "torch", "transformers", "trimesh", "zstandard"]))
from nextview.cli.main import main
sys.exit(main())
"""


def nextview_without_pip(folder, *words):
    return subprocess.run([sys.executable, "-c", WITHOUT_PIP, *words], cwd=folder, capture_output=True, text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, toy_model):
    folder = tmp_path_factory.mktemp("rosdep")
    toy_model.save(folder / "toys.nextview")
    (folder / "part.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 1\nf 1 2 3\n")
    write(folder / "orbit", [("/image", 0, image(np.zeros((8, 8, 3), np.uint8)))])
    rows = ["image,object,azimuth_deg,elevation_deg"]
    for turn in range(0, 360, 90):
        write_image(folder / f"{turn}.png", picture("plain", np.radians(turn), 0.4))
        rows.append(f"{turn}.png,plain,{turn},23")
    (folder / "views.csv").write_text("\n".join(rows))
    return folder


@pytest.mark.parametrize("declared", DECLARED, ids=lambda declared: declared.name)
def test_each_lower_bound_is_the_version_that_is_tested(declared):
    text = "".join((ROOT / "requirements" / f"{name}.txt").read_text() for name in ("python", "tools", "dinov2"))
    pins = {canonicalize_name(name): version for name, version in re.findall(r"(?m)^([\w-]+)==([\w.]+)", text)}
    assert f">={pins[canonicalize_name(declared.name)]}" in map(str, declared.specifier)


def test_each_dependency_comes_from_rosdep_or_is_asked_for_when_needed():
    asked = {Requirement(line).name: Requirement(line) for lines in EXTRAS.values() for line in lines}
    assert all(asked.get(declared.name, declared) == declared for declared in DECLARED)
    keys = {each.text for each in ElementTree.parse(ROOT / "src/nextview/package.xml").iter("exec_depend")}
    assert keys == {f"python3-{ROSDEP_KEYS.get(each.name, each.name)}" for each in CORE if each.name not in asked}


def test_the_demo_needs_only_what_rosdep_installs(tmp_path):
    done = nextview_without_pip(tmp_path, "demo")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    ("command", "needed"),
    [
        ("teach part.obj -o new.nextview", {"trimesh"}),
        ("evaluate toys.nextview part.obj", {"trimesh"}),
        ("teach orbit -o new.nextview", {"mcap", "rosbags", "zstandard"}),
        ("replay toys.nextview orbit", {"mcap", "rosbags", "zstandard"}),
        ("teach views.csv -o new.nextview --features dinov2", {"torch", "transformers", "setuptools"}),
    ],
)
def test_one_line_says_what_to_install_and_leaves_numpy_and_opencv_alone(folder, command, needed):
    done = nextview_without_pip(folder, *command.split())
    (line,) = done.stderr.splitlines()
    words = shlex.split(line.partition("pip install ")[2])
    wanted = {each.name: each.specifier for each in (Requirement(word) for word in words if not word.startswith("--"))}
    assert done.returncode == 2
    assert wanted.pop("numpy") == f"=={np.__version__}"
    assert set(wanted) == needed

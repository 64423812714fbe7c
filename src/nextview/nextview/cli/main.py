"""Finds the subcommand, imports only that one, and turns bad input into one line and exit status 2."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

from nextview.errors import InputError

COMMANDS = {
    "teach": "Make or change a model, from tables of views, meshes or bags",
    "train": "Train the learned planner, and save its policy in the model",
    "inspect": "Show what a model covers, and which of its objects look alike",
    "recognize": "Name the object in each picture, judged alone",
    "find": "Find every taught object in each picture, and give its pose",
    "evaluate": "Compare planners, features and limit rules on views that were not taught",
    "replay": "Fuse the views in a bag again",
    "reproduce": "Run an experiment of one of the two papers",
    "demo": "Teach four toy figures, and recognise one by moving round it",
}
"""Each is the module of that name in this package."""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see '{self.prog} --help')")


def parse(words: Sequence[str]) -> argparse.Namespace:
    parser = Parser(prog="nextview", description="Active object recognition: look, move, and stop when sure.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        if name in words[:1]:
            module = import_module(f"nextview.cli.{name}")
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="Print JSON instead of text")
            command.set_defaults(run=module.run)
    return parser.parse_args(words or ["--help"])


def main(argv: Sequence[str] | None = None) -> int:
    logging.basicConfig(format="nextview: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    terminate = signal.signal(signal.SIGTERM, _terminated)
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        status = int(args.run(args))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except BrokenPipeError:  # The reader has had enough. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (InputError, OSError) as error:
        complain(error)
        return 2
    finally:
        signal.signal(signal.SIGTERM, terminate)


def _terminated(number: int, _: object) -> NoReturn:
    """Unwind as for Ctrl-C, which removes unfinished files."""
    sys.exit(128 + number)


def complain(error: Exception) -> None:
    """Name the cause on one line of standard error."""
    cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    print("nextview:", *cause.splitlines(), file=sys.stderr)


def complain_of(path: os.PathLike[str], error: InputError) -> None:
    """The same for one of several inputs, which is named unless the cause already names it."""
    complain(error if str(path) in str(error) else InputError(f"{path}: {error}"))

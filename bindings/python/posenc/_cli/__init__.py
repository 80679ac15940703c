"""Explains a model's positional encoding, and names the convention behind a port's tensors."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

import numpy as np

from ..errors import ConfigWarning, Error
from . import check, describe, identify, plot

_COMMANDS = identify, check, describe, plot
_EXTRAS = {"scipy": "cli", "matplotlib": "cli", "safetensors": "cli", "torch": "torch"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {' '.join(message.split())}\n")


def _parser() -> argparse.ArgumentParser:
    statuses = (
        "Exit status: 0 if all is well, 1 if a dump is wrong or nothing fits, 2 for bad input."
    )
    parser = _Parser(prog="posenc", description=__doc__, epilog=statuses)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in _COMMANDS:
        name, text = module.__name__.rpartition(".")[2], module.__doc__ or ""
        command = commands.add_parser(name, help=text.partition("\n")[0], description=text)
        command.set_defaults(run=module.run)
        module.add_arguments(command)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    arguments = parser.parse_args(argv)
    try:
        # Commands print a model's warnings themselves, and a faulty dump may hold any value.
        quiet = warnings.catch_warnings(action="ignore", category=ConfigWarning)
        with quiet, np.errstate(all="ignore"):
            status: int = arguments.run(arguments)
        sys.stdout.flush()
        return status
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in _EXTRAS:
            raise
        parser.error(f"this needs {package}: pip install 'posenc[{_EXTRAS[package]}]'")
    except (Error, OSError, MemoryError) as error:
        parser.error(str(error) or "out of memory")

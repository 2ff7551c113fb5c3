"""The command line. Each command imports what it needs when it runs, so that --help answers at once."""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from ..models.errors import InputError, JobError
from . import (
    alerts_command,
    cluster_commands,
    convert_command,
    detect_commands,
    export_command,
    fit_command,
    groups_command,
    kafka_commands,
    photos_command,
    serve_command,
    simulation_commands,
    state_command,
)
from .options import command_adder


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 for success, 1 for a failed job, 2 for a user's mistake, 128 + n after signal n."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:  # nohup stays in force
            signal.signal(number, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # posts come in every script, and not every terminal does
    try:
        options = _parser().parse_args(arguments)
        options.command(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _fail("interrupted", 128 + signal.SIGINT)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the exit's flush fails too
        return 128 + signal.SIGPIPE
    except InputError as error:
        return _fail(error, 2)
    except (JobError, OSError) as error:
        return _fail(error, 1)
    return 0


def _fail(message: object, status: int) -> int:
    print(f"quadwatch: {message}", file=sys.stderr)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="quadwatch", description="Finds local events in geo-tagged social posts.")
    add = command_adder(parser)
    for module in (
        detect_commands,
        serve_command,
        alerts_command,
        export_command,
        convert_command,
        fit_command,
        groups_command,
        photos_command,
        kafka_commands,
        cluster_commands,
        state_command,
        simulation_commands,
    ):
        module.add_commands(add)
    return parser

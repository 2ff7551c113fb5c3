"""The command `quadwatch photos`."""

import argparse
from collections.abc import Callable

from . import witness_command


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    photos = add("photos", lambda _: photos.print_help(), "judge photos: their coherence, and witnesses")
    commands = photos.add_subparsers(title="commands", metavar="COMMAND")

    def add_below(
        name: str, run: Callable[[argparse.Namespace], None], summary: str
    ) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        command.set_defaults(command=run)
        return command

    witness_command.add_commands(add_below)

"""The flags of every command that reads files of posts."""

import argparse
from typing import Any, get_args

from ..formats.readers.settings import DateOrder, Field

FILES_HELP = "CSV, TSV, xlsx, Parquet, JSON, JSON Lines or GeoJSON, packed or not; a folder; - for stdin"


class _MapField(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, values: Any, option_string: Any = None) -> None:
        field, _, path = values.partition("=")
        if field not in get_args(Field) or not path:
            raise argparse.ArgumentError(self, f"give NAME=COLUMN, with one of {', '.join(get_args(Field))}")
        setattr(namespace, self.dest, (getattr(namespace, self.dest) or {}) | {field: path})


_SWITCH = {"action": "store_const", "const": True}
_FLAGS: dict[str, dict[str, Any]] = {
    "field": {
        "action": _MapField,
        "metavar": "NAME=COLUMN",
        "help": "the column or dotted path that holds a field, such as text=caption.text; can be repeated",
    },
    "records": {"metavar": "PATH", "help": "the dotted path of the list of posts in a JSON value"},
    "sheet": {"metavar": "NAME", "help": "read only this sheet of a workbook"},
    "encoding": {"metavar": "NAME", "help": "of text files, such as cp1252 (default: UTF-8)"},
    "timezone": {
        "metavar": "ZONE",
        "help": "of times that have none, such as Europe/Amsterdam or UTC; local is each post's own",
    },
    "repeated_hour": {"choices": ["first", "second"], "help": "for local times when the clocks go back"},
    "date_order": {"choices": get_args(DateOrder), "help": "for dates such as 03/04/2025"},
    "axes": {
        "choices": ["as-named", "swapped"],
        "help": "whether latitude and longitude have changed places",
    },
    "datum": {"choices": ["wgs84", "gcj02"], "help": "gcj02 for coordinates from Chinese platforms"},
    "derive_ids": _SWITCH | {"help": "ignore the files' ids, and derive each from its post"},
    "keep_rounded": _SWITCH | {"help": "accept ids and users that look rounded"},
    "trust_coordinates": _SWITCH | {"help": "take all of snscrape's coordinates for exact points"},
}

SETTING_OF_INPUT_FLAG = {flag: ("input", "fields" if flag == "field" else flag) for flag in _FLAGS}


def add_input_flags(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files", "A message says when one of these is needed.")
    for flag, how in _FLAGS.items():
        group.add_argument(f"--{flag.replace('_', '-')}", **how)

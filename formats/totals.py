"""The file in which a finished run records how many posts it used, by cell and month."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ..models.errors import InputError
from ..models.totals import TOTALS_LEVEL, Totals, totals_in

TOTALS_FILE = "totals.jsonl"


class _Total(msgspec.Struct):
    format_version: Literal[1]
    cell: Annotated[str, msgspec.Meta(pattern=rf"^[0-3]{{{TOTALS_LEVEL}}}\Z")]
    month: Annotated[str, msgspec.Meta(pattern=r"^\d{4}-\d\d\Z")]
    posts: Annotated[int, msgspec.Meta(ge=1)]


def total_records(counts: Mapping[str, int]) -> list[dict[str, Any]]:
    """The file's lines, from the counts of the context stage."""
    return [
        msgspec.structs.asdict(_Total(1, *key, posts)) for key, posts in sorted(totals_in(counts).items())
    ]


def read_totals(folder: Path) -> Totals:
    path = folder / TOTALS_FILE
    try:
        lines = msgspec.json.Decoder(_Total).decode_lines(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is damaged, or of another release: {error}") from None
    return Totals({(line.cell, line.month): line.posts for line in lines})

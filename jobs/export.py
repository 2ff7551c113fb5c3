"""From a run to the bytes of one export."""

import argparse
import sys
from contextlib import closing
from pathlib import Path

from ..formats.events import EventFold
from ..formats.export.counts import Count, count_events, count_posts
from ..formats.export.csv import to_csv
from ..formats.export.events import Events
from ..formats.export.report import to_html
from ..formats.feed import read_all
from ..formats.shapes import point, square
from ..formats.tables import Table
from ..formats.totals import TOTALS_FILE, read_totals
from ..models.errors import InputError
from ..models.totals import TOTALS_LEVEL, Totals
from .feed_options import feed_source, open_feed
from .options import run_settings
from .settings import RunSettings


def export(options: argparse.Namespace, form: str, encoding: str, level: int) -> bytes:
    if not 1 <= level <= TOTALS_LEVEL:
        raise InputError(f"--level must be from 1 to {TOTALS_LEVEL}")
    settings = run_settings(options)
    source = feed_source(options, settings)
    with closing(open_feed(source, settings)) as feed:
        totals = _totals(source, options.posts, settings) if form in ("counts", "html") else None
        if form == "counts" and totals is None:
            raise InputError(
                f"{feed.name} has no {TOTALS_FILE}, which only a run with an end writes: give --posts"
            )
        events = Events.of(EventFold(read_all(feed)))
    private = "counted" if form in ("counts", "html") else "left out"
    _say(
        f"Public events: {len(events.public):,}. Private occasions, {private}: {len(events.private):,}. "
        f"Merged into others: {events.merged:,}."
    )
    if form == "html":
        name = source.resolve().name if isinstance(source, Path) else source
        return to_html(events, totals or Totals(), level, name.encode(errors="replace").decode())
    if totals is not None:
        table = Table.of(Count, count_events([*events.public, *events.private], totals, level))
    else:
        table = events.flat() if encoding == "csv" else events.nested(typed_times=encoding == "parquet")
    if encoding == "geojson":
        return table.to_geojson(square if form == "counts" else point)
    return to_csv(table, options.semicolons) if encoding == "csv" else table.to_parquet()


def _totals(source: Path | str, files: list[Path] | None, settings: RunSettings) -> Totals | None:
    if files:
        from ..formats.readers.reader import Reader

        reader = Reader(files, settings.input, settings.job.max_text_chars)
        totals = count_posts(reader.posts())
        _say("\n".join(reader.report()))
        return totals
    return read_totals(source) if isinstance(source, Path) and (source / TOTALS_FILE).exists() else None


def _say(text: str) -> None:
    print(text, file=sys.stderr)

"""Results as a person reads them, on stdout."""

import unicodedata
from collections import Counter
from datetime import datetime
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from ..formats.events import Event
from ..formats.results import EVENTS_FILE, REJECTED_FILE, Results
from ..formats.wording import plural
from ..models.photos.album import STAGE_NAME as PHOTO_STAGE
from ..models.photos.album import UNUSABLE
from ..models.scoring import Report

MAX_TABLE_ROWS = 40

_UNWRAPPED_COLUMNS = 160
_DIRECTION_CONTROLS = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


def console() -> Console:
    """Posts are other people's text: nothing in them may be taken for markup."""
    output = Console(markup=False, emoji=False, highlight=False)
    if not output.is_terminal:
        output.width = _UNWRAPPED_COLUMNS
    return output


def show_results(results: Results, out: Path | None) -> None:
    """The events, or the stage at which the posts ran out, and then what became of the posts."""
    output = console()
    events = [event for event in results.events if event["status"] != "merged"]
    summary = results.summary
    lines = []
    if events:
        shown = sorted(events, key=lambda event: (-event["confidence"], -event["authors"]))[:MAX_TABLE_ROWS]
        output.print(_event_table(sorted(shown, key=lambda event: datetime.fromisoformat(event["start"]))))
        found = f"Found {plural(len(events), 'event')}"
        if merged := len(results.events) - len(events):
            found += f", and {merged:,} more that merged into them"
        lines.append(
            found + (f". The table has the {len(shown)} surest." if len(shown) < len(events) else ".")
        )
    else:
        lines.append(f"No events: {_where_posts_ran_out(summary)}.")
    reasons = Counter(summary["rejected_by_reason"]).most_common()
    why = f" ({', '.join(f'{count:,} {reason}' for reason, count in reasons)})" if reasons else ""
    read = plural(summary["read"], "post")
    lines.append(f"Read {read}: {summary['used']:,} used, {summary['rejected']:,} rejected{why}.")
    if photos := summary["stages"].get(PHOTO_STAGE):
        lines.append(_what_became_of_photos(photos))
    if out is not None:
        files = [EVENTS_FILE, REJECTED_FILE] if reasons else [EVENTS_FILE]
        lines.append(f"Results: {', '.join(plain(str(out / file)) for file in files)}")
    output.print("\n".join(lines), soft_wrap=True)


def show_report(report: Report, with_mistakes: bool) -> None:
    table = Table(Column(), Column(justify="right"), box=None, show_header=False, pad_edge=False)
    for name, figure in report.figures.items():
        table.add_row(name, format_figure(figure))
    output = console()
    output.print(table)
    for mistake in report.mistakes if with_mistakes else ():
        output.print(plain(mistake), soft_wrap=True)


def format_figure(figure: float | None) -> str:
    return "n/a" if figure is None else f"{figure:,}" if isinstance(figure, int) else f"{figure:.2f}"


def plain(text: str) -> str:
    """On one line, and without the characters that steer a terminal or reorder what it shows."""
    kept = (
        " " if unicodedata.category(each) in ("Cc", "Cs") else each
        for each in text
        if unicodedata.bidirectional(each) not in _DIRECTION_CONTROLS
    )
    return " ".join("".join(kept).split())


def _event_table(events: list[Event]) -> Table:
    table = Table(
        Column("Start", no_wrap=True),
        Column("Event", overflow="fold"),
        *(Column(name, justify="right", no_wrap=True) for name in ("Posts", "Authors", "Conf.")),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    for event in events:
        table.add_row(
            datetime.fromisoformat(event["start"]).strftime("%Y-%m-%d\n%H:%M"),
            Text.assemble(
                (plain(event["title"]), "bold"), "\n", plain(f"{event['category']}, {event['place']}")
            ),
            f"{event['posts']:,}",
            f"{event['authors']:,}",
            f"{event['confidence']:.2f}",
        )
    return table


def _where_posts_ran_out(summary: dict[str, Any]) -> str:
    if not summary["read"]:
        return "the input holds no posts"
    if not summary["used"]:
        return "every post was rejected"
    finder = next(name for name in summary["stages"] if name not in ("terms", "context"))
    candidates = summary["stages"][finder].get("candidates", 0)
    clusters = summary["stages"]["track"].get("clusters", 0)
    if not candidates:
        return (
            f"the posts ran out at the {finder} stage, where no place had an unusual burst of related posts"
        )
    if not clusters and (dropped := summary["stages"].get("gate", {}).get("fail")):
        return f"the posts ran out at the gate stage: {plural(dropped, 'candidate')} had unrelated photos"
    found = f"the posts ran out at the track stage: the {finder} stage gave {plural(candidates, 'candidate')}"
    if not clusters:
        return f"{found}, but these formed no cluster"
    return f"{found} and these formed {plural(clusters, 'cluster')}, with too little evidence to report"


def _what_became_of_photos(counts: dict[str, int]) -> str:
    reasons = {name.removeprefix(UNUSABLE): n for name, n in counts.items() if name.startswith(UNUSABLE)}
    why = f" ({', '.join(f'{count:,} {reason}' for reason, count in reasons.items())})" if reasons else ""
    line = f"Photos: {counts.get('usable', 0):,} usable, {sum(reasons.values()):,} not{why}."
    if "outside_folder" in reasons:
        line += " Links that are paths are read only inside --photo-folder."
    return line

"""The command `quadwatch alerts`."""

import argparse
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from .feed_options import add_feed_flags, feed_source, open_feed
from .options import run_settings

if TYPE_CHECKING:
    from .settings import RunSettings


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    alerts = add("alerts", _alerts, "follow a run, and send a webhook for each event in a watched area")
    add_feed_flags(alerts)
    flag = alerts.add_argument
    flag(
        "--rules", type=Path, required=True, metavar="YAML", help="receivers and watches; edits apply at once"
    )
    flag(
        "--state",
        type=Path,
        metavar="FILE",
        help="the sender's database (default: the rules' name, with .sqlite)",
    )
    flag("--once", action="store_true", help="deliver what the run holds now, and end")
    flag("--include-old", action="store_true", help="alert on old events too, as for a recorded stream")
    flag("--dry-run", action="store_true", help="print the alerts of the whole run, and send nothing")


def _alerts(options: argparse.Namespace) -> None:
    import asyncio

    from ..formats.alerts.rules import RulesFile
    from ..formats.alerts.store import open_store, stored_position
    from .alerts import Sender, show_alerts

    settings = run_settings(options)
    source = feed_source(options, settings)
    rules = RulesFile(options.rules, _categories(settings))
    # Brokers' addresses change, and a topic's position knows its topic by id.
    name = f"folder {source.resolve()}" if isinstance(source, Path) else f"topic {source}"
    with (
        open_store(
            None if options.dry_run else options.state or options.rules.with_suffix(".sqlite")
        ) as store,
        closing(open_feed(source, settings, stored_position(store, name))) as feed,
    ):
        if options.dry_run:
            show_alerts(store, rules.rules, feed)
        else:
            asyncio.run(Sender(store, rules, feed, name, options.include_old).run(options.once))


def _categories(settings: "RunSettings") -> list[str] | None:
    """A trained classifier gives labels of its own."""
    from ..models.topics.settings import NO_CATEGORY

    if settings.model:
        return None
    return [*(each.name for each in settings.categories.all() if each.kind != "noise"), NO_CATEGORY]

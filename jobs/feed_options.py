"""The flags that name a run's updates, for the commands that follow them."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from ..models.errors import InputError
from .options import add_topic_flags

if TYPE_CHECKING:
    from ..formats.feed import Feed
    from .settings import RunSettings


def add_feed_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", nargs="?", type=Path, metavar="DIR", help="the folder that detect writes to")
    add_topic_flags(parser)
    parser.add_argument("--updates-topic", metavar="T", help="the topic of updates (default: T-updates)")


def feed_source(options: argparse.Namespace, settings: "RunSettings") -> Path | str:
    """A folder, or the topic of updates. Flags come before the settings file."""
    kafka, output = settings.kafka, settings.output
    flagged = options.kafka or options.topic or options.updates_topic
    if options.run and flagged:
        raise InputError("name a run's folder or its Kafka topic, not both")
    if folder := options.run or (not flagged and output.folder):
        return Path(folder)
    if not (kafka.brokers and (kafka.topic or output.updates_topic)):
        raise InputError("name the folder of a run, or give --kafka with --topic or --updates-topic")
    return output.updates_topic or f"{kafka.topic}-updates"


def open_feed(source: Path | str, settings: "RunSettings", position: bytes | None = None) -> "Feed":
    if isinstance(source, Path):
        from ..formats.feed import FolderFeed

        return FolderFeed(source, position)
    from ..formats.feed_kafka import TopicFeed

    return TopicFeed(settings.kafka, source, position)

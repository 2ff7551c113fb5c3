"""The commands `quadwatch replay` and `broker`."""

import argparse
import math
import sys
from collections.abc import Callable
from pathlib import Path

from ..models.errors import InputError
from .input_flags import FILES_HELP, add_input_flags
from .options import add_topic_flags, run_settings


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    replay = add("replay", _replay, "publish recorded posts to a Kafka topic")
    replay.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    add_topic_flags(replay)
    add_input_flags(replay)
    replay.add_argument(
        "--speed", type=float, default=math.inf, metavar="X", help="1 is real time (default: flat out)"
    )
    replay.add_argument("--partitions", type=int, metavar="N", help="for a topic that has to be created")
    replay.add_argument("--shift", action="store_true", help="move the posts' times to now")
    replay.add_argument("--sort", action="store_true", help="sort the posts by time first")

    broker = add("broker", _broker, "run a throw-away Kafka broker on loopback, until Ctrl-C")
    broker.add_argument(
        "--port", type=int, default=9092, metavar="P", help="0 takes a free one (default: 9092)"
    )


def _replay(options: argparse.Namespace) -> None:
    from .progress import Status
    from .replay import replay

    if not options.speed >= 1:
        raise InputError("--speed must be at least 1: a job takes a slower stream's posts for late")
    if options.partitions is not None and options.partitions < 1:
        raise InputError("--partitions must be at least 1")
    settings = run_settings(options)
    how = {name: getattr(options, name) for name in ("speed", "partitions", "shift", "sort")}
    with Status() as status:
        sent = replay(options.files, settings.kafka, status, settings=settings.input, **how)
    print(f"Sent {sent:,} posts to {settings.kafka.topic}")


def _broker(options: argparse.Namespace) -> None:
    from .broker import local_broker

    with local_broker(options.port) as broker:
        print(broker.address, flush=True)
        print("The broker is ready. Ctrl-C stops it and deletes its data.", file=sys.stderr)
        broker.serve()

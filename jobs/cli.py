"""The command line. Each command imports what it needs when it runs, so that --help answers at once."""

import argparse
import io
import math
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

from ..models.errors import InputError, JobError
from . import (
    alerts_command,
    cluster_commands,
    convert_command,
    export_command,
    fit_command,
    groups_command,
    photos_command,
    serve_command,
    state_command,
)
from .input_flags import FILES_HELP, add_input_flags
from .options import add_config_flag, add_run_flags, add_topic_flags, kafka_flags, run_settings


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
    parser.set_defaults(command=lambda _: parser.print_help())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(name: str, run: Callable[[argparse.Namespace], None], summary: str) -> argparse.ArgumentParser:
        command = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        command.set_defaults(command=run)
        return command

    demo = add("demo", _demo, "simulate a city, detect its events and show them")
    demo.add_argument("--out", type=Path, metavar="DIR", help="keep the posts and the results here")
    demo.add_argument("--overwrite", action="store_true", help="replace an earlier demo in DIR")
    demo.add_argument("--kafka", action="store_true", help="send the posts through a local Kafka broker")

    detect = add(
        "detect", _detect, "find the events in files of posts or a Kafka topic, on an embedded Flink"
    )
    detect.add_argument("files", nargs="*", type=Path, metavar="FILE", help=FILES_HELP)
    detect.add_argument("--out", type=Path, metavar="DIR", help="folder for the results")
    detect.add_argument("--overwrite", action="store_true", help="replace earlier results in DIR")
    add_run_flags(detect)
    add_input_flags(detect)
    detect.add_argument("--state", type=Path, metavar="DIR", help="where a continuous run keeps its state")
    detect.add_argument(
        "--resume", type=Path, metavar="SAVEPOINT", help="go on from here, not from the newest"
    )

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

    simulate = add("simulate", _simulate, "write the posts of a synthetic city, and its true events")
    simulate.add_argument("--out", type=Path, required=True, metavar="DIR", help="folder for the two files")
    simulate.add_argument("--overwrite", action="store_true", help="replace an earlier city in DIR")
    simulate.add_argument("--posts", type=int, metavar="N", help="number of posts")
    simulate.add_argument("--hours", type=float, metavar="H", help="length of the stream")
    simulate.add_argument("--events", type=int, metavar="N", help="number of true events")
    simulate.add_argument("--seed", type=int, metavar="S", help="the same seed gives the same city")
    simulate.add_argument("--lat", type=float, help="latitude of the city's centre")
    simulate.add_argument("--lon", type=float, help="longitude of the city's centre")
    simulate.add_argument("--start", metavar="TIME", help="ISO-8601 with an offset")
    simulate.add_argument("--photos", type=float, metavar="SHARE", help="share of posts that carry a photo")
    for flag, meaning in (
        ("--event-photos", "real photos for the events, one event's in each folder"),
        ("--other-photos", "real photos for all other posts"),
    ):
        simulate.add_argument(flag, nargs="+", type=Path, default=[], metavar="DIR", help=meaning)

    evaluate = add("evaluate", _evaluate, "score a run against true events: precision, recall and delay")
    evaluate.add_argument("truth", type=Path, metavar="TRUTH", help="true events, as simulate writes them")
    evaluate.add_argument("posts", nargs="+", type=Path, metavar="POSTS", help="the files that the run read")
    evaluate.add_argument("run", type=Path, metavar="RUN", help="the run's folder, or its updates.jsonl")
    evaluate.add_argument("--list", action="store_true", help="also list each mistake")
    evaluate.add_argument("--json", action="store_true", help="print JSON")
    add_config_flag(evaluate)
    add_input_flags(evaluate)

    convert_command.add_commands(add)
    fit_command.add_commands(add)
    groups_command.add_commands(add)
    photos_command.add_commands(add)
    serve_command.add_commands(add)
    export_command.add_commands(add)
    alerts_command.add_commands(add)
    cluster_commands.add_commands(add)
    state_command.add_commands(add)
    add("setup", _setup, "check Java, download the models and compile the detection code")
    return parser


def _demo(options: argparse.Namespace) -> None:
    from .demo import run_demo

    run_demo(options.out, options.overwrite, options.kafka)


def _detect(options: argparse.Namespace) -> None:
    from msgspec.structs import replace

    from ..formats.kafka_settings import KafkaSettings
    from .detect import detect_into
    from .display import show_results
    from .live import detect_live, detect_until_end

    settings, out = run_settings(options), options.out
    if (options.files or settings.kafka.until_end) and (options.state or options.resume):
        raise InputError("--state and --resume are for a continuous run over Kafka")
    if options.files:
        if flags := kafka_flags(options):
            raise InputError(f"{flags[0]} is for Kafka, and cannot go with files")
        if out is None:
            raise InputError("a run over files needs --out DIR (see `quadwatch detect --help`)")
        settings = replace(settings, kafka=KafkaSettings())
        show_results(detect_into(options.files, out, settings, options.overwrite), out)
        return
    if not (settings.kafka.brokers or settings.kafka.topic):
        raise InputError("name a FILE of posts, or give --kafka and --topic (see `quadwatch detect --help`)")
    if out is not None:
        settings = replace(settings, output=replace(settings.output, folder=str(out.absolute())))
    if settings.kafka.until_end:
        out = Path(folder) if (folder := settings.output.folder) else None
        show_results(detect_until_end(out, settings, options.overwrite), out)
    elif options.overwrite:
        raise InputError("a continuous run only adds to its output: to start afresh, choose another folder")
    else:
        detect_live(settings, options.state, options.resume)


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


def _simulate(options: argparse.Namespace) -> None:
    from dataclasses import fields

    from ..models.simulation import City
    from .progress import Status
    from .simulate import simulate_into

    given = {field.name: getattr(options, field.name, None) for field in fields(City)}
    try:
        city = City(**{name: value for name, value in given.items() if value is not None})
    except ValueError as error:
        raise InputError(f"--{error}") from None
    with Status() as status:
        status.begin(f"Simulating {city.posts:,} posts over {city.hours:g} hours")
        written = simulate_into(
            city, options.out, options.overwrite, options.event_photos, options.other_photos
        )
    print(f"Wrote {', '.join(map(str, written))}")


def _evaluate(options: argparse.Namespace) -> None:
    import json

    from .display import show_report
    from .evaluate import evaluate

    report = evaluate(options.truth, options.posts, options.run, run_settings(options).input)
    if options.json:
        print(json.dumps(report.figures | ({"mistakes": report.mistakes} if options.list else {}), indent=2))
    else:
        show_report(report, options.list)


def _setup(_: argparse.Namespace) -> None:
    from .java import find_java
    from .prepare import set_up
    from .progress import Status

    find_java()
    with Status() as status:
        set_up(status)
    print("Quadwatch is ready.")

"""The commands `quadwatch demo`, `detect` and `setup`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..models.errors import InputError
from .input_flags import FILES_HELP, add_input_flags
from .options import add_run_flags, kafka_flags, run_settings


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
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

    add("setup", _setup, "check Java, download the models and compile the detection code")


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


def _setup(_: argparse.Namespace) -> None:
    from .java import find_java
    from .prepare import set_up
    from .progress import Status

    find_java()
    with Status() as status:
        set_up(status)
    print("Quadwatch is ready.")

"""The commands `quadwatch simulate` and `evaluate`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..models.errors import InputError
from .input_flags import add_input_flags
from .options import add_config_flag, run_settings


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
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

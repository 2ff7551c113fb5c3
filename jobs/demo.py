"""`quadwatch demo`: a day in a simulated city, from posts to scored events."""

import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..formats.folders import files_aside
from ..formats.kafka_settings import KafkaSettings
from ..formats.results import RESULT_FILES, Results
from ..models.simulation import City
from .broker import local_broker
from .detect import detect_into
from .display import format_figure, show_results
from .evaluate import evaluate
from .live import detect_until_end
from .progress import Status
from .replay import replay
from .settings import OutputSettings, RunSettings
from .simulate import POSTS_FILE, TRUTH_FILE, write_city

_PARTITIONS = 4


def run_demo(out: Path | None, overwrite: bool, through_kafka: bool) -> None:
    """Without `out`, nothing is left behind."""
    city = City()
    names = (POSTS_FILE, TRUTH_FILE, *RESULT_FILES)
    scratch = (
        tempfile.TemporaryDirectory(prefix="quadwatch-")
        if out is None
        else files_aside(out, names, overwrite)
    )
    with scratch as name:
        folder = Path(name)
        with Status() as status:
            status.begin(f"Simulating a city: {city.posts:,} posts over {city.hours:g} hours")
            write_city(city, folder)
        if through_kafka:
            results = _detect_through_kafka(folder)
        else:
            results = detect_into([folder / POSTS_FILE], folder, RunSettings(), overwrite=False)
        report = evaluate(folder / TRUTH_FILE, [folder / POSTS_FILE], folder)
    show_results(results, out)
    score = {name: format_figure(figure) for name, figure in report.figures.items()}
    print(
        "The city had {events} true events. Found: {found}. False alarms: {false}. Duplicates: {duplicate}.\n"
        "Precision {precision}, recall {recall}, F1 {f1}, median delay {median_delay_min} min.".format(
            **score
        )
    )


def _detect_through_kafka(folder: Path) -> Results:
    with ExitStack() as stack:
        with Status() as status:
            status.begin("Starting a Kafka broker, which the first run downloads")
            kafka = KafkaSettings(stack.enter_context(local_broker()).address, "posts", end="latest")
            replay([folder / POSTS_FILE], kafka, status, partitions=_PARTITIONS)
        settings = RunSettings(kafka=kafka, output=OutputSettings(folder=str(folder)))
        return detect_until_end(folder, settings, overwrite=False)

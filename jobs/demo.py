"""`quadwatch demo`: a day in a simulated city, from posts to scored events."""

import shlex
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from ..formats.kafka_settings import KafkaSettings
from ..formats.results import RESULT_FILES, Results
from ..models.photos.coherence_settings import CoherenceSettings
from ..models.photos.settings import PhotoSettings
from ..models.simulation import City
from .broker import local_broker
from .detect import detect_into
from .display import format_figure, show_results
from .evaluate import evaluate
from .live import detect_until_end
from .progress import Status
from .replay import replay
from .settings import OutputSettings, RunSettings
from .simulate import PHOTO_FOLDER, PHOTO_SHARE, POSTS_FILE, TRUTH_FILE, city_aside, write_city

_PARTITIONS = 4
_PHOTOS_PER_EVENT = 6
"""A CPU takes a tenth of a second over each."""


def run_demo(out: Path | None, overwrite: bool, through_kafka: bool) -> None:
    """Without `out`, nothing is left behind."""
    city = City(photos=PHOTO_SHARE)
    scratch = (
        tempfile.TemporaryDirectory(prefix="quadwatch-")
        if out is None
        else city_aside(city, out, overwrite, RESULT_FILES)
    )
    with scratch as name:
        folder = Path(name)
        with Status() as status:
            status.begin(f"Simulating a city: {city.posts:,} posts over {city.hours:g} hours")
            write_city(city, folder)
        photos = PhotoSettings(
            folder=str(folder.absolute() / PHOTO_FOLDER),
            per_event=_PHOTOS_PER_EVENT,
            coherence=CoherenceSettings(people="keep"),  # generated photos show nobody
        )
        if through_kafka:
            results = _detect_through_kafka(folder, photos)
        else:
            results = detect_into([folder / POSTS_FILE], folder, RunSettings(photos=photos), overwrite=False)
        report = evaluate(folder / TRUTH_FILE, [folder / POSTS_FILE], folder)
    show_results(results, out)
    score = {name: format_figure(figure) for name, figure in report.figures.items()}
    print(
        "The city had {events} true events. Found: {found}. False alarms: {false}. Duplicates: {duplicate}.\n"
        "Precision {precision}, recall {recall}, F1 {f1}, median delay {median_delay_min} min.".format(
            **score
        )
    )
    if out is None:
        print("For a map, keep the results with --out DIR, then run: quadwatch serve DIR")
    else:
        # `make demo` does not put quadwatch on the PATH.
        serve = [sys.argv[0], "serve", str(out), "--photo-folder", str(out / PHOTO_FOLDER)]
        print(f"See them on a map: {shlex.join(serve)}")


def _detect_through_kafka(folder: Path, photos: PhotoSettings) -> Results:
    with ExitStack() as stack:
        with Status() as status:
            status.begin("Starting a Kafka broker, which the first run downloads")
            kafka = KafkaSettings(stack.enter_context(local_broker()).address, "posts", end="latest")
            replay([folder / POSTS_FILE], kafka, status, partitions=_PARTITIONS)
        settings = RunSettings(photos=photos, kafka=kafka, output=OutputSettings(folder=str(folder)))
        return detect_until_end(folder, settings, overwrite=False)

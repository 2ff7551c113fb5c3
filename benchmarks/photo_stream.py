"""What photos add to detection, on simulated cities whose posts carry real photos.

    python benchmarks/photo_stream.py PHOTOS [--seeds 11 12] [--share 0.6]

Each true event draws on the photos of one real event, and every other post on a pool of unrelated ones.
Events of confidence 0.5 or more are scored by the rules of `quadwatch evaluate`, before and after their
photo updates. Each city takes about a minute of one core.
"""

import argparse
import tempfile
from collections import Counter
from pathlib import Path

import msgspec
from quadwatch import api
from quadwatch.jobs.evaluate import evaluate
from quadwatch.jobs.simulate import PHOTO_FOLDER, POSTS_FILE, TRUTH_FILE, read_library, write_city
from quadwatch.models.simulation import City, Library

EVENT_FOLDERS = [
    "cufed/*",
    *(f"mediaeval/sandy_real_{each}" for each in ("misc", "dark_skyline", "night_flood", "surf")),
]
OTHER_FOLDERS = ["coco/no_person", "everyday/*", "memes/*"]
MIN_CONFIDENCE = 0.5
FIGURES = ("events", "found", "false", "duplicate")


def library_in(photos: Path) -> Library:
    events, others = (
        [folder for pattern in patterns for folder in sorted(photos.glob(pattern))]
        for patterns in (EVENT_FOLDERS, OTHER_FOLDERS)
    )
    if not (events and others):
        raise SystemExit(f"{photos} should hold {', '.join(EVENT_FOLDERS + OTHER_FOLDERS)}")
    return read_library(events, others)


def measure(city: City, library: Library, photo_settings: dict[str, object]) -> dict[str, Counter[str]]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_city(city, folder, library)
        posts = msgspec.json.Decoder().decode_lines((folder / POSTS_FILE).read_bytes())
        results = api.run(posts, {"photos": {"folder": str(folder / PHOTO_FOLDER), **photo_settings}})
        confidences = {
            "text alone": {
                each["id"]: each["confidence"] for each in results.updates if "photos" not in each
            },
            "with photos": {each["id"]: each["confidence"] for each in results.events},
        }
        counts = {}
        for label, confidence in confidences.items():
            kept = [each for each in results.updates if confidence[each["id"]] >= MIN_CONFIDENCE]
            (folder / "updates.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(kept))
            figures = evaluate(folder / TRUTH_FILE, [folder / POSTS_FILE], folder).figures
            counts[label] = Counter({figure: figures[figure] for figure in FIGURES})
        return counts


def describe(counts: Counter[str]) -> str:
    reported = counts["found"] + counts["false"] + counts["duplicate"]
    listed = ", ".join(f"{figure} {counts[figure]}" for figure in FIGURES)
    precision, recall = counts["found"] / reported, counts["found"] / counts["events"]
    return f"precision {precision:.3f}, recall {recall:.3f} ({listed})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("photos", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(11, 17))
    parser.add_argument("--posts", type=int, default=60_000, help="in each city's day")
    parser.add_argument("--share", type=float, default=0.6, help="of the posts that carry a photo")
    parser.add_argument("--min-tagged", type=int, help="overrides photos.min_tagged")
    parser.add_argument("--weight", type=float, help="overrides photos.weight")
    options = parser.parse_args()
    library = library_in(options.photos)
    settings = {
        name: value for name in ("min_tagged", "weight") if (value := getattr(options, name)) is not None
    }
    totals: dict[str, Counter[str]] = {}
    for seed in options.seeds:
        city = City(posts=options.posts, seed=seed, photos=options.share)
        for label, counts in measure(city, library, settings).items():
            totals.setdefault(label, Counter()).update(counts)
    for label, counts in totals.items():
        print(f"{label:12} {describe(counts)}")


if __name__ == "__main__":
    main()

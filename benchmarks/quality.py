"""Scores the default method on labelled streams and on simulated cities, and prints Markdown tables.

    python benchmarks/quality.py [--cities] [NAME POSTS TRUTH ...]

Each stream is scored whole, and in the two parts that benchmarks/labelled.py cuts it into. An event or an
alert belongs to the part that has its first post.
"""

import argparse
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from labelled import Stream, detect, is_held_out, read_stream, score_updates, simulate_stream
from quadwatch.models.scoring import INCIDENT_CATEGORIES
from quadwatch.models.settings import Settings
from quadwatch.models.simulation import City
from quadwatch.models.text.categories import INCIDENTS

CITIES = (
    City(posts=72_000, hours=720, seed=21),
    City(posts=168_000, hours=168, seed=22),
    City(posts=480_000, hours=48, seed=23),
    City(posts=2_000_000, hours=10, seed=24),
    City(posts=72_000, hours=720, seed=25, events=0),
    City(posts=168_000, hours=168, seed=26, events=0),
    City(posts=480_000, hours=48, seed=27, events=0),
    City(posts=2_000_000, hours=10, seed=28, events=0),
)
COLUMNS = {
    "events": "Events",
    "found": "Found",
    "false": "False",
    "duplicate": "Duplicates",
    "precision": "Precision",
    "recall": "Recall",
    "f1": "F1",
    "recall_2_authors": "Recall, 2 authors",
    "recall_5plus_authors": "Recall, 5 or more",
    "recall_incidents": "Recall, incidents",
    "coverage": "Coverage",
    "median_delay_min": "Delay, min",
    "median_delay_from_first_post_min": "From first post",
}
BANDS = (0.5, 0.65, 0.85, 0.95, 1.001)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("streams", nargs="*")
    parser.add_argument("--cities", action="store_true", help="5 million posts in all")
    options = parser.parse_args()
    print_head("Stream", "Part", *COLUMNS.values())
    alerts, incidents = [], []
    for name, posts, truth in zip(*[iter(options.streams)] * 3, strict=True):
        stream = read_stream(Path(posts), Path(truth))
        updates, _ = detect(stream.posts, Settings())
        print_scores(name, "All", stream, updates)
        for part, held_out in (("Fitted", False), ("Held out", True)):
            print_scores(name, part, *part_of(stream, updates, held_out))
        alerts += outcomes(stream, updates)
        incidents.append((name, *found_incidents(stream, updates)))
    for city in CITIES if options.cities else ():
        stream = simulate_stream(city)
        name = f"{city.posts / city.hours:,.0f} posts an hour"
        print_scores(name, f"{city.posts:,} posts", stream, detect(stream.posts, Settings())[0])

    print_head("Confidence", "Alerts, as first reported", "Real", "As last reported", "Real")
    first, last, real = np.array(alerts).reshape(-1, 3).T
    for band in range(1, len(BANDS)):
        inside = [np.digitize(each, BANDS) == band for each in (first, last)]
        cells = (cell for each in inside for cell in (each.sum(), real[each].sum() / max(each.sum(), 1)))
        print_row(f"{BANDS[band - 1]} to {BANDS[band]:.2g}", *cells)
    print_head("Stream", "Incidents found", "With an incident category", "Median delay from first post, min")
    for row in incidents:
        print_row(*row)


def part_of(stream: Stream, updates, held_out: bool):
    number = {post.id: i for i, post in enumerate(stream.posts)}

    def is_in_part(post_ids):
        return is_held_out(min(map(number.get, post_ids)), len(number)) == held_out

    # An alert goes with the event that it matches, so that no event's alerts lie in the other part.
    cited = matches(stream, updates)
    kept = {
        alert
        for alert, (post_ids, known) in cited.items()
        if is_in_part(known.post_ids if known else post_ids)
    }
    truth = [known for known in stream.truth if is_in_part(known.post_ids)]
    return Stream(stream.posts, truth), [update for update in updates if update.id in kept]


def matches(stream: Stream, updates):
    """For each alert, its posts and the entry of the truth that has half of them, if one has."""
    entry_of = {post_id: index for index, known in enumerate(stream.truth) for post_id in known.post_ids}
    cited, found = defaultdict(list), {}
    for update in updates:
        cited[update.id] += update.added_post_ids
    for alert, post_ids in cited.items():
        held = Counter(entry_of[post_id] for post_id in post_ids if post_id in entry_of)
        entries = [entry for entry, posts in held.items() if posts >= max(2, len(post_ids) / 2)]
        found[alert] = post_ids, stream.truth[min(entries)] if entries else None
    return found


def outcomes(stream: Stream, updates):
    """For each alert that counts: its first confidence, its last, and whether it is of a real event."""
    first, last = ({update.id: update.confidence for update in each} for each in (updates[::-1], updates))
    return [
        (first[alert], last[alert], known is not None)
        for alert, (_, known) in matches(stream, updates).items()
        if known is None or known.is_event
    ]


def found_incidents(stream: Stream, updates):
    incidents = [known for known in stream.truth if known.is_event and known.category in INCIDENT_CATEGORIES]
    figures = score_updates(Stream(stream.posts, incidents), updates).figures
    category = {update.id: update.category for update in updates}
    named = {
        id(known)
        for alert, (_, known) in matches(stream, updates).items()
        if known in incidents and category[alert] in INCIDENTS
    }
    return f"{figures['found']} of {len(incidents)}", len(named), figures["median_delay_from_first_post_min"]


def print_scores(name: str, part: str, stream: Stream, updates) -> None:
    figures = score_updates(stream, updates).figures
    print_row(
        name, part, *(figures[each] if figures["events"] or each == "false" else "" for each in COLUMNS)
    )


def print_head(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|---" * len(titles) + "|")


def print_row(*cells) -> None:
    shown = (f"{cell:.{2 if cell <= 1 else 0}f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


if __name__ == "__main__":
    main()

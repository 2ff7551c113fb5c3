"""Whether state and throughput level off over months of a simulated city.

It drives the Flink job's stages in a plain loop, and measures the bytes that the job would store.
Throughput includes encoding all the state for each batch, as the job does.
"""

import argparse
import time
from collections.abc import Iterator
from itertools import groupby

import msgspec
from measuring import MACHINE
from quadwatch.formats.posts import parse_line
from quadwatch.formats.times import parse_time_ms
from quadwatch.jobs.settings import RunSettings
from quadwatch.models.codec import encode
from quadwatch.models.driver import Driver
from quadwatch.models.pipeline import Pipeline, warm_up
from quadwatch.models.post import Post
from quadwatch.models.simulation import City, simulate
from quadwatch.models.units import DAY_MS

DAYS_PER_ROW = 10
SETTINGS = RunSettings()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=90)
    parser.add_argument("--posts-per-day", type=int, default=20_000)
    options = parser.parse_args()
    city = City(posts=options.days * options.posts_per_day, hours=24 * options.days)
    print(f"{MACHINE}; {city.posts:,} posts in {options.days} days")

    warm_up()
    pipeline = Pipeline(SETTINGS)
    driver = Driver(pipeline)
    print(
        "days", *(f"{stage.name} MB".rjust(11) for stage in pipeline.stages), "  all MB  posts per CPU-second"
    )
    for _, days in groupby(daily_posts(city), key=lambda each: each[0] // DAYS_PER_ROW):
        days_done, posts, cpu_s, sizes = 0, 0, 0.0, []
        for day, batch in days:
            started = time.process_time()
            driver.feed(batch)
            sizes = [sum(map(len, map(encode, states.values()))) / 1e6 for states in driver.states.values()]
            cpu_s += time.process_time() - started
            days_done, posts = day + 1, posts + len(batch)
        columns = (f"{size:11.2f}" for size in sizes)
        print(f"{days_done:4}", *columns, f"{sum(sizes):8.2f} {posts / cpu_s:21,.0f}", flush=True)


def daily_posts(city: City) -> Iterator[tuple[int, list[Post]]]:
    start_ms = parse_time_ms(city.start)
    lines = map(msgspec.json.encode, simulate(city).posts())
    parsed = (parse_line(line, "", SETTINGS.job.max_text_chars) for line in lines)
    posts = (post for post in parsed if isinstance(post, Post))
    for day, batch in groupby(posts, key=lambda post: (post.time_ms - start_ms) // DAY_MS):
        yield day, list(batch)


if __name__ == "__main__":
    main()

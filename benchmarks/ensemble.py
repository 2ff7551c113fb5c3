"""How well the fast ensemble follows the three full models, and whether their vote beats each of them.

python benchmarks/ensemble.py agreement POSTS [LABELS]   a fit, as `quadwatch fit` does it
python benchmarks/ensemble.py members GROUPS             fits on the first dates, and votes on the last
python benchmarks/ensemble.py speed POSTS MODEL          the fast form beside the transformer alone
"""

import argparse
import random
import resource
import time
from pathlib import Path

import numpy as np
from quadwatch.formats.groups import read_labelled_posts
from quadwatch.formats.lines import read_lines
from quadwatch.formats.posts import parse_line
from quadwatch.models.parse import Terms
from quadwatch.models.post import Post
from quadwatch.models.settings import Settings
from quadwatch.models.topics import sentences
from quadwatch.models.topics.fit import SAMPLE_POSTS, fit_and_rank, fit_topics, read_labels
from quadwatch.models.topics.members import EVENT, MEMBERS, majority
from quadwatch.models.topics.ranking import load_ranker

MAX_TEXT_CHARS = 10_000
FITTED_SHARE_OF_DATES = 0.7
TRANSFORMER_POSTS = 500


def sample(path, count=SAMPLE_POSTS):
    lines = [line for _, line in read_lines(path)]
    drawn = random.Random(0).sample(lines, min(count, len(lines)))
    return [post for line in drawn if isinstance(post := parse_line(line, "", MAX_TEXT_CHARS), Post)]


def agreement(path, *labels):
    posts, labelled = sample(path), read_labelled_posts(labels, MAX_TEXT_CHARS, print) if labels else []
    start = time.perf_counter()
    _, figures = fit_topics(posts, labelled, Settings(), lambda _: None)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(*figures.lines(), f"Fitted in {time.perf_counter() - start:.0f} s and {peak_mb:,} MB", sep="\n")


def members(path):
    labelled = read_labelled_posts([path], MAX_TEXT_CHARS, print)
    days = np.array([post.time_ms for post, _ in labelled]).astype("datetime64[ms]").astype("datetime64[D]")
    dates = np.unique(days)
    is_early = days < dates[round(FITTED_SHARE_OF_DATES * len(dates))]
    early, late = ([labelled[i] for i in np.flatnonzero(side)] for side in (is_early, ~is_early))
    categories = Settings().categories
    is_event = read_labels(late, categories) == EVENT
    print(f"Fitted on {len(early):,} posts, and tested on {len(late):,}, {is_event.sum():,} of them events")
    for title, fitted in ("With labels", (early, [])), ("Without", ([], [post for post, _ in early])):
        full, _, fast = fit_and_rank(*fitted, [post for post, _ in late], categories, lambda _: None, 0)
        votes = full.votes[:, len(early) :]
        print(f"{title:18}noise caught  events kept")
        for name, vote in zip(
            (*MEMBERS, "Majority", "Fast form"), (*votes, majority(votes), fast), strict=True
        ):
            print(f"  {name:16}{1 - vote[~is_event].mean():12.1%}{vote[is_event].mean():13.1%}")
        agrees, said = fast == majority(votes), majority(votes)
        print(
            f"  The fast form agrees on {agrees.mean():.1%}: "
            f"{agrees[said].mean():.1%} of events, {agrees[~said].mean():.1%} of noise"
        )


def speed(path, model):
    posts = sample(path)
    ((_, batch),) = Terms(Settings())(posts).messages
    texts = [sentences.plain(post.text) for post in posts[:TRANSFORMER_POSTS]]
    sentences.encode_sentences(texts[:1])
    for name, work, given in (
        ("Zero-shot alone", load_ranker(Settings()), batch),
        ("Fast ensemble", load_ranker(Settings(model=str(model))), batch),
        ("The transformer alone", sentences.encode_sentences, texts),
    ):
        start = time.process_time()
        work(given)
        print(f"{name:24}{len(given) / (time.process_time() - start):12,.0f} posts per CPU-second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    runs = {run.__name__: run for run in (agreement, members, speed)}
    parser.add_argument("what", choices=runs)
    parser.add_argument("paths", nargs="+", type=Path)
    options = parser.parse_args()
    runs[options.what](*options.paths)

"""Fits the three models that rank posts, distils their fast form, and measures how well it follows them."""

import random
from collections.abc import Callable, Sequence
from importlib.util import find_spec

import msgspec
import numpy as np

from ..batch import Batch
from ..errors import InputError
from ..parse import Terms
from ..post import Post
from ..settings import Settings
from .distil import distil
from .members import EVENT, MEMBERS, NOISE, UNLABELLED, Members, fit_members, majority
from .ranking import Ensemble, EnsembleRanker
from .sentences import plain
from .settings import NO_EVENT, CategorySettings

SAMPLE_POSTS = 20_000
"""The most posts that the transformer reads, labelled ones included."""
MAX_LABELLED_POSTS = 10_000
HELD_OUT_SHARE = 0.15
MIN_TEXTS = 200
MIN_CLASS_POSTS = 20


class TooFewPostsError(InputError):
    """There is not enough to learn from. Zero-shot ranking needs no fitted model."""


class TopicFigures(msgspec.Struct):
    fitted_posts: int
    labelled_posts: int
    bertopic_topics: int
    artm_topics: int
    unlabelled_topics: int
    event_shares: dict[str, float]
    """Of the fitted posts, by each member and by their vote."""
    held_out: list[list[int]]
    """Counts of posts, by what the full models say (noise, event) and then by what the fast form says."""

    def lines(self) -> list[str]:
        source = f"{self.labelled_posts:,} labelled posts" if self.labelled_posts else "zero-shot"
        lines = [
            f"Topics from {self.fitted_posts:,} posts: {self.bertopic_topics} by BERTopic "
            f"and {self.artm_topics} by TSB-ARTM, labelled by {source}",
            "Posts about events: " + ", ".join(f"{name} {x:.1%}" for name, x in self.event_shares.items()),
        ]
        if self.labelled_posts and self.unlabelled_topics:
            lines.append(f"Topics that hold no labelled post, and count as events: {self.unlabelled_topics}")
        (noise, passed), (lost, events) = self.held_out
        if posts := noise + passed + lost + events:
            lines.append(
                f"The fast form agrees with the full models on {_of(noise + events, posts)} held-out posts: "
                f"{_of(events, events + lost)} about events, {_of(noise, noise + passed)} of noise"
            )
        return lines


def check_installed() -> None:
    if not (find_spec("bertopic") and find_spec("artm")):
        raise InputError(
            "fitting topics needs BERTopic and BigARTM, on Python 3.11: pip install 'quadwatch[topics]'"
        )


def fit_topics(
    posts: Sequence[Post],
    labelled: Sequence[tuple[Post, str]],
    settings: Settings,
    report: Callable[[str], None],
    seed: int = 0,
) -> tuple[Ensemble, TopicFigures]:
    """The same posts and seed give the same model, in whatever order they come."""
    check_installed()
    draw, labelled_ids = random.Random(seed), {post.id for post, _ in labelled}
    labelled = sorted(labelled, key=lambda pair: _order(pair[0]))
    labelled = draw.sample(labelled, min(len(labelled), MAX_LABELLED_POSTS))
    history = sorted((post for post in posts if post.id not in labelled_ids), key=_order)
    history = draw.sample(history, min(len(history), SAMPLE_POSTS - len(labelled)))
    cut = round(HELD_OUT_SHARE * len(history))
    members, ensemble, fast = fit_and_rank(
        labelled, history[cut:], history[:cut], settings.categories, report, seed
    )

    fitted = len(labelled) + len(history) - cut
    votes = np.vstack([members.votes, majority(members.votes)])
    return ensemble, TopicFigures(
        fitted,
        len(labelled),
        len(members.centres.vectors),
        len(members.artm_event_topics),
        members.unlabelled_topics,
        dict(zip((*MEMBERS, "majority"), votes[:, :fitted].mean(axis=1).tolist(), strict=True)),
        np.bincount(2 * votes[-1, fitted:] + fast, minlength=4).reshape(2, 2).tolist(),
    )


def fit_and_rank(
    labelled: Sequence[tuple[Post, str]],
    history: Sequence[Post],
    unseen: Sequence[Post],
    categories: CategorySettings,
    report: Callable[[str], None],
    seed: int,
) -> tuple[Members, Ensemble, np.ndarray]:
    """The full models, whose last votes are on the unseen posts; the fast form; and its own vote on those."""
    labels = np.concatenate([read_labels(labelled, categories), np.full(len(history), UNLABELLED)])
    fitted = [*(post for post, _ in labelled), *history]
    if (texts := len({plain(post.text) for post in fitted})) < MIN_TEXTS:
        raise TooFewPostsError(f"topics need {MIN_TEXTS} different texts to fit on, and there are {texts}")
    batch = _to_batch([*fitted, *unseen])
    members = fit_members(batch, labels, categories, report, seed)

    is_event = majority(members.votes)[: len(fitted)]
    events = np.count_nonzero(is_event)
    if events < MIN_CLASS_POSTS:
        raise TooFewPostsError(
            f"only {events} of {len(fitted):,} posts are about events, and topics need {MIN_CLASS_POSTS}: "
            "give more history"
        )
    if (noise := len(fitted) - events) < MIN_CLASS_POSTS:
        raise TooFewPostsError(
            f"only {noise} of {len(fitted):,} posts are noise, and topics need {MIN_CLASS_POSTS}: "
            f"give history that is not filtered by subject, or label more posts {NO_EVENT}"
        )

    names = [category.name for category in categories.all()]
    for number, (_, label) in enumerate(labelled):
        if label in names:
            members.categories[number] = names.index(label)
    # Labelled posts were picked by somebody, and TSB-ARTM has seen their labels.
    typical = labels == UNLABELLED
    if np.bincount(is_event[typical], minlength=2).min() < MIN_CLASS_POSTS:
        typical[:] = True
    report("Distilling the fast form")
    student, threshold = distil(batch.take(np.arange(len(fitted))), members, len(names), typical)
    ensemble = Ensemble(categories, members.artm, members.artm_event_topics, student, threshold)
    return members, ensemble, EnsembleRanker(ensemble)(batch.tail(len(fitted))).is_event


def read_labels(labelled: Sequence[tuple[Post, str]], categories: CategorySettings) -> np.ndarray:
    """`no_event` and the names of noise categories mean noise. Any other label means an event."""
    noise = {NO_EVENT, *(category.name for category in categories.all() if category.kind == "noise")}
    labels = np.array([NOISE if label in noise else EVENT for _, label in labelled], int)
    if labelled and NOISE not in labels:
        raise InputError(
            f"no post is labelled {NO_EVENT}, so every topic would count as an event: "
            "label some noise too, or leave out --labels"
        )
    return labels


def _to_batch(posts: list[Post]) -> Batch:
    # The default settings have one region, which holds every post.
    ((_, batch),) = Terms(Settings())(posts).messages
    return batch


def _order(post: Post) -> tuple[int, str, str]:
    return post.time_ms, post.id, post.text


def _of(part: int, whole: int) -> str:
    return f"{part / whole:.1%} of {whole:,}" if whole else "none"

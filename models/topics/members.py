"""The three full models that rank posts, and their vote (SemConvTree, sections 3.3 and 4)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..batch import Batch
from ..text.categories import Categories, describe
from . import artm, sentences
from .bertopic_model import fit_bertopic
from .settings import CategorySettings

MEMBERS = ("BERTopic", "TSB-ARTM", "SBERT zero-shot")
MIN_EVENT_SIMILARITY = 0.35
"""A text that is further than this from every kind of event is the paper's `other`, which is noise."""

UNLABELLED, NOISE, EVENT = -1, 0, 1


class Anchors(NamedTuple):
    """A member that gives a text the label of the nearest of some unit vectors."""

    vectors: np.ndarray
    is_event: np.ndarray


class Members(NamedTuple):
    """The fitted models, and what they say of every post that they were given."""

    vectors: np.ndarray
    descriptions: Anchors
    centres: Anchors
    artm: artm.TopicModel
    artm_event_topics: np.ndarray
    votes: np.ndarray
    """A row for each of `MEMBERS`: whether it takes each post for one about an event."""
    categories: np.ndarray
    """For each post, the nearest category of the side that won the vote."""
    unlabelled_topics: int


def majority(votes: np.ndarray) -> np.ndarray:
    return 2 * votes.sum(axis=0) > len(votes)


def zero_shot(similarities: np.ndarray, is_event: np.ndarray) -> np.ndarray:
    """Whether the nearest column of each row is an event's, and is near enough."""
    return is_event[similarities.argmax(axis=1)] & (similarities.max(axis=1) >= MIN_EVENT_SIMILARITY)


def label_topics(topics: np.ndarray, labels: np.ndarray, count: int) -> tuple[np.ndarray, int]:
    """Which topics are events, and how many hold no labelled post.

    A topic is noise only if most of its labelled posts are, so one with none counts as an event.
    """
    noise, events = (np.bincount(topics[labels == label], minlength=count) for label in (NOISE, EVENT))
    return events >= noise, int(np.count_nonzero(events + noise == 0))


def fit_members(
    batch: Batch, labels: np.ndarray, settings: CategorySettings, report: Callable[[str], None], seed: int
) -> Members:
    """Fit on the first posts, as many as there are labels, and vote on all of them."""
    fitted, categories = len(labels), Categories(settings)
    texts = [sentences.plain(post.text) for post in batch.originals()]

    report(f"Reading {len(texts):,} posts with SBERT")
    vectors = sentences.encode_sentences(texts)
    owners, described = zip(*describe(settings), strict=True)
    descriptions = Anchors(sentences.encode_sentences(described), categories.is_event.take(owners))
    similarities = vectors @ descriptions.vectors.T
    sbert_vote = zero_shot(similarities, descriptions.is_event)
    if (labels == UNLABELLED).all():
        labels = np.where(sbert_vote[:fitted], EVENT, NOISE)

    report("Fitting BERTopic")
    topics, centres = fit_bertopic(texts, vectors, fitted, seed)
    event_topics, unlabelled = label_topics(topics[:fitted], labels, len(centres))

    report("Fitting TSB-ARTM")
    model, shares = artm.fit_artm(artm.documents(batch), labels, seed)
    artm_events, artm_unlabelled = label_topics(shares[:fitted].argmax(axis=1), labels, shares.shape[1])

    votes = np.array([event_topics[topics], artm.vote(artm_events, shares), sbert_vote])
    winning_side = descriptions.is_event == majority(votes)[:, None]
    nearest = np.take(owners, np.where(winning_side, similarities, -np.inf).argmax(axis=1))
    return Members(
        vectors,
        descriptions,
        Anchors(centres, event_topics),
        model,
        artm_events,
        votes,
        nearest,
        unlabelled + artm_unlabelled,
    )

"""TSB-ARTM: a regularised topic model of words, with the month and the sector as further modalities.

BigARTM fits it (Vorontsov and Potapenko, 2015). `infer` repeats its inference in NumPy, for the stream.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

from ..batch import Batch
from ..errors import JobError
from ..hashing import bounds_of
from ..space import cell_codes
from ..text.lexicon import common, look_up
from ..text.terms import MENTION

MAX_TOPICS = 64
POSTS_PER_TOPIC = 50
"""A small history gets fewer topics."""
MODALITIES = {"word": 1.0, "month": 0.25, "sector": 0.25}
"""The weight of one token of each."""
LABEL_WEIGHT = 50.0
"""Of a post's label, a modality in training only. Without it, short posts give no topic of events."""
SECTOR_LEVEL = 13
"""Of the quadtree: 4.9 km at the equator."""
MIN_TOKEN_POSTS = 3
MAX_TOKENS = 30_000
MAX_WORD_SHARE = 0.02
"""Of the posts. Commoner words are the language's stop words."""
STOP_WORD_POSTS = 100
"""A word in fewer posts than this is kept, whatever its share."""
DOCUMENT_PASSES = 5
COLLECTION_PASSES = 20
DECORRELATION = 100.0
"""Pushes the topics' words apart."""
WORD_SMOOTHING = 0.001
SETTING_SMOOTHING = 0.1
"""In posts: no topic is impossible in any month or sector."""

_WORD = list(MODALITIES).index("word")
_MODALITY_BITS = np.uint64(2)
_WEIGHTS = np.array(list(MODALITIES.values()), np.float32)


class TopicModel(msgspec.Struct):
    tokens: np.ndarray
    """Sorted. The lowest bits of each give its modality."""
    phi: np.ndarray
    """The probability of each token (row) in each topic."""


class Documents(NamedTuple):
    """The tokens of some posts, in order of post."""

    size: int
    posts: np.ndarray
    tokens: np.ndarray


def documents(batch: Batch) -> Documents:
    rows, numbers = batch.posts, np.arange(len(batch))
    words = batch.terms["kind"] != MENTION
    months = rows["time_ms"].astype("datetime64[ms]").astype("datetime64[M]").astype(np.int64) % 12
    values = (batch.terms["hash"][words], months, cell_codes(rows["x"], rows["y"], SECTOR_LEVEL))
    tokens = np.concatenate(
        [each.astype(np.uint64) << _MODALITY_BITS | np.uint64(kind) for kind, each in enumerate(values)]
    )
    posts = np.concatenate([np.repeat(numbers, rows["term_count"])[words], numbers, numbers])
    order = np.argsort(posts, kind="stable")
    return Documents(len(batch), posts[order], tokens[order])


def infer(model: TopicModel, docs: Documents) -> np.ndarray:
    """Each post's shares of the topics. No sum mixes posts, so a batch changes no bit of a result."""
    known, rows = look_up(model.tokens, docs.tokens)
    lengths = np.bincount(docs.posts[known], minlength=docs.size)
    starts, topics = bounds_of(lengths), model.phi.shape[1]
    shares = np.full((docs.size, topics), 1 / topics, np.float32)
    for length in np.unique(lengths[lengths > 0]).tolist():
        posts = np.flatnonzero(lengths == length)
        held = rows[starts[posts] + np.arange(length)[:, None]]
        phi, weights = model.phi[held], _WEIGHTS[_modality(model.tokens[held])]
        theta = shares[posts]
        for _ in range(DOCUMENT_PASSES):
            joint = phi * theta
            joint *= (weights / np.maximum(joint.sum(axis=2), np.float32(1e-30)))[:, :, None]
            theta = joint.sum(axis=0)
        shares[posts] = theta / np.maximum(theta.sum(axis=1, keepdims=True), np.float32(1e-30))
    return shares


def vote(event_topics: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The label of each post's largest topic. A post with no known token has equal shares, and is noise."""
    return event_topics[shares.argmax(axis=1)] & (np.ptp(shares, axis=1) > 0)


def fit_artm(docs: Documents, labels: np.ndarray, seed: int) -> tuple[TopicModel, np.ndarray]:
    """A model, and BigARTM's own shares of its topics for every post, inferred with no label.

    It is fitted on the first posts, as many as there are labels. A label is a number, or -1 for none.
    """
    fitted = len(labels)
    tokens, counts = common(docs.tokens[docs.posts < fitted], MIN_TOKEN_POSTS, MAX_TOKENS)
    tokens = tokens[(_modality(tokens) != _WORD) | (counts < max(MAX_WORD_SHARE * fitted, STOP_WORD_POSTS))]
    lines = _vowpal_wabbit(docs, tokens)
    plan = {
        "topics": min(max(fitted // POSTS_PER_TOPIC, 2), MAX_TOPICS),
        "modalities": MODALITIES | {"label": LABEL_WEIGHT},
        "document_passes": DOCUMENT_PASSES,
        "collection_passes": COLLECTION_PASSES,
        "decorrelation": DECORRELATION,
        "word_smoothing": WORD_SMOOTHING,
        "setting_smoothing": SETTING_SMOOTHING,
        "seed": seed,
    }
    with tempfile.TemporaryDirectory(prefix="quadwatch-") as folder:
        marks = [f" |label {label}" if label >= 0 else "" for label in labels.tolist()]
        Path(folder, "fitted.vw").write_text("".join(map("{}{}\n".format, lines, marks)))
        Path(folder, "all.vw").write_text("".join(map("{}\n".format, lines)))
        # -P keeps this folder, which has an artm.py of its own, off the program's path.
        process = subprocess.run(
            [sys.executable, "-P", Path(__file__).with_name("artm_process.py"), json.dumps(plan)],
            cwd=folder,
            env=os.environ | {"PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION": "python"},
            capture_output=True,
            text=True,
        )
        if process.returncode:
            cause = process.stderr.strip().rpartition("\n")[2]
            raise JobError(f"BigARTM failed with status {process.returncode}: {cause}")
        with np.load(Path(folder, "model.npz")) as result:
            return TopicModel(tokens, result["phi"][np.argsort(result["tokens"])]), result["theta"]


def _vowpal_wabbit(docs: Documents, tokens: np.ndarray) -> list[str]:
    """A line for each post, with its tokens as their rows: no user's text reaches BigARTM's parser."""
    known, rows = look_up(tokens, docs.tokens)
    names = list(MODALITIES)
    spelt = [f" |{names[kind]} {row}" for row, kind in enumerate(_modality(tokens).tolist())]
    lines = [f"post{number}" for number in range(docs.size)]
    for post, row in zip(docs.posts[known].tolist(), rows.tolist(), strict=True):
        lines[post] += spelt[row]
    # BigARTM refuses an empty document, but ignores a modality that the model lacks.
    return [f"{line} |unused 0" for line in lines]


def _modality(tokens: np.ndarray) -> np.ndarray:
    return (tokens % (np.uint64(1) << _MODALITY_BITS)).astype(np.intp)

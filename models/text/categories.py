"""Zero-shot categories: how near a vector lies to a few English descriptions of each kind of event.

The embeddings are multilingual, so the same descriptions serve posts in other languages.
"""

from functools import cache

import numpy as np

from .embedding import VECTOR_LENGTH, embed
from .terms import tokenise

# Every word here is one piece of the token table: fragments of words resemble any other fragments.
DESCRIPTIONS = {
    "fire": ("fire flames burn", "explosion bomb"),
    "accident": ("accident crash collision", "ambulance injury emergency", "police shooting victim"),
    "outage": ("outage blackout", "electricity power failure dark"),
    "transport": ("train delay cancel", "traffic stuck road closed"),
    "weather": ("storm hurricane wind", "flood rain", "earthquake", "snow storm"),
    "protest": ("protest demonstrators", "strike riot"),
    "crowd": ("festival parade celebration", "crowd audience event", "opening ceremony award", "exhibition"),
    "concert": ("concert band live music stage", "theatre performance show"),
    "sport": ("match stadium team fans", "race marathon championship"),
    "conference": (
        "conference congress seminar",
        "presentation speaker lecture workshop",
        "meeting debate council",
    ),
}
EVERYDAY = (
    "tired sleep bed",
    "love you miss you",
    "haha lol funny",
    "food dinner coffee",
    "beer wine drink",
    "watching television",
    "job work career",
    "sale discount buy",
    "school exam",
    "station airport",
    "sunny temperature",
    "gym workout",
)
AREA_HAZARDS = ("outage", "weather")
"""The categories that can strike a whole city at once."""
NO_CATEGORY = "other"
MIN_SIMILARITY = 0.25

_NAMES = [name for name, descriptions in DESCRIPTIONS.items() for _ in descriptions]
_IS_HAZARD = np.isin(_NAMES, AREA_HAZARDS)


def read_meaning(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each vector, its greatest similarity to an event, to an area hazard, and to everyday talk."""
    similarity = _similarity(vectors)
    events, everyday = similarity[: len(_NAMES)], similarity[len(_NAMES) :]
    return events.max(axis=0), events[_IS_HAZARD].max(axis=0), everyday.max(axis=0)


def categorise(total: np.ndarray) -> str:
    """The category of a group of posts, from the sum of their vectors."""
    direction = np.rint(total * (VECTOR_LENGTH / max(float(np.linalg.norm(total)), 1)))
    events, everyday = np.split(_similarity(direction[None])[:, 0], [len(_NAMES)])
    return _NAMES[events.argmax()] if events.max() >= max(MIN_SIMILARITY, everyday.max()) else NO_CATEGORY


def _similarity(vectors: np.ndarray) -> np.ndarray:
    # Sums of products of such small whole numbers are exact in float32, in any order.
    return _described() @ vectors.astype(np.float32).T / VECTOR_LENGTH**2


@cache
def _described() -> np.ndarray:
    texts = [text for descriptions in DESCRIPTIONS.values() for text in descriptions]
    return embed(tokenise([*texts, *EVERYDAY])).astype(np.float32)

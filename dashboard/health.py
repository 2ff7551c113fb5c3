"""Whether a live feed has gone silent. Hours without an event are normal, so other signs count first."""

from dataclasses import dataclass
from typing import Literal

State = Literal["finished", "live", "no_updates", "no_posts", "job_stalled", "broker_down", "unreadable"]

BROKER_GRACE_S = 30.0
"""A broker's restart takes less."""


@dataclass(frozen=True)
class Signs:
    """The wall-clock times at which each part was last known to work. None where that cannot be seen."""

    broker_s: float | None = None
    posts_s: float | None = None
    job_s: float | None = None


def judge(signs: Signs, update_s: float, now_s: float, silence_s: float) -> tuple[State, float | None]:
    """The state of a live feed, and since when it has been so. A cause comes before its effects."""
    suspects: list[tuple[State, float | None, float]] = [
        ("broker_down", signs.broker_s, min(BROKER_GRACE_S, silence_s)),
        ("no_posts", signs.posts_s, silence_s),
        # An update shows that the job works, whatever its other signs say.
        ("job_stalled", signs.job_s and max(signs.job_s, update_s), silence_s),
        ("no_updates", update_s if None in (signs.posts_s, signs.job_s) else None, silence_s),
    ]
    for state, since_s, patience_s in suspects:
        if since_s is not None and now_s - since_s >= patience_s:
            return state, since_s
    return "live", None

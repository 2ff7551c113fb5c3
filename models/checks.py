"""Making a piece of evidence."""

import math
from typing import SupportsFloat

from .event import Check


def judged(passed: object, **figures: SupportsFloat) -> Check:
    return Check(
        "pass" if passed else "fail", {name: round(float(value), 3) for name, value in figures.items()}
    )


def with_log_odds(confidence: float, log_odds: float) -> float:
    weight = confidence * math.exp(log_odds)
    return weight / (weight + 1 - confidence)

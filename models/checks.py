"""Making a piece of evidence."""

from typing import SupportsFloat

from .event import Check


def judged(passed: object, **figures: SupportsFloat) -> Check:
    return Check(
        "pass" if passed else "fail", {name: round(float(value), 3) for name, value in figures.items()}
    )

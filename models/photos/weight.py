"""What the coherence of its photos adds to an event's confidence."""

from ..event import Check


def log_odds_of(check: Check) -> float:
    return {"pass": 1.0, "fail": -1.0, "abstain": 0.0}[check.verdict]

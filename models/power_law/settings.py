"""The settings of the power-law methods. Where the paper gives a value, it is the default."""

from typing import Annotated, Literal

from msgspec import Meta

from ..section import Section


class PowerLawSettings(Section, frozen=True):
    """The settings of the power-law methods."""

    query_minutes: Annotated[int, Meta(ge=5, le=360, multiple_of=5)] = 30
    query_windows: Annotated[int, Meta(ge=1, le=24)] = 6
    node_posts: Annotated[int, Meta(ge=10)] = 50
    max_depth: Annotated[int, Meta(ge=0, le=30)] = 30
    min_posts: Annotated[int, Meta(ge=2)] = 10
    """The smallest group that is tested. Below ten, the paper calls a cluster small."""
    on_abstain: Literal["p_value", "pass", "fail"] = "p_value"
    """Where the test has no power. The paper goes by the p-value alone, and a group with no fit has none."""
    excluded: tuple[str, ...] = ()
    """Hashtags and mentions that say nothing of an event, with or without their sign."""
    sample_posts: Annotated[int, Meta(ge=10, le=10_000)] = 1000
    """Of each five minutes of a region, at most this many posts are looked at."""
    word_vectors: str | None = None
    """A fastText .bin or .vec file to start from, in place of the model folder's words."""
    retrain_hours: Annotated[int, Meta(ge=1, le=168)] = 24
    retrain_lag_minutes: Annotated[int, Meta(ge=0)] = 60

    def __post_init__(self) -> None:
        if self.retrain_lag_minutes > 60 * self.retrain_hours:
            raise ValueError("retrain_lag_minutes must not be longer than retrain_hours")

"""The settings for photos."""

from ipaddress import ip_network
from typing import Annotated

from msgspec import Meta

from ..section import Section
from .coherence_settings import CoherenceSettings


class PhotoSettings(Section, frozen=True):
    """Where photos may come from, how much of them is read, and how they are scored."""

    enabled: bool = True
    folder: str | None = None
    """Links that are paths are read from inside this folder, and with none they are refused."""
    allow_networks: tuple[str, ...] = ()
    """Networks that are not public and may be fetched from all the same, such as 10.1.2.0/24."""
    timeout_s: Annotated[float, Meta(gt=0, le=60)] = 10.0
    """For one link, from the name lookup to the last byte, redirects included."""
    max_mb: Annotated[float, Meta(gt=0, le=100)] = 10.0
    max_megapixels: Annotated[float, Meta(gt=0, le=150)] = 64.0
    max_redirects: Annotated[int, Meta(ge=0, le=20)] = 3
    connections: Annotated[int, Meta(ge=1, le=256)] = 16
    cache_mb: Annotated[int, Meta(ge=1)] = 128
    per_event: Annotated[int, Meta(ge=3, le=100)] = 24
    """Links that one scoring of an event fetches."""
    max_scorings: Annotated[int, Meta(ge=1, le=100)] = 10
    """How often a live event's photos are scored, the last time when it closes."""
    min_tagged: Annotated[int, Meta(ge=0, le=100)] = 6
    """With fewer photos than this under an event's top five hashtags and mentions, all its photos count."""
    weight: Annotated[float, Meta(ge=0, le=10)] = 0.5
    """The log-odds that coherent photos add to the confidence, and unrelated ones take from it.

    The verdicts' measured likelihood ratios would give 1.8, at which some true events fall below 0.5.
    """
    coherence: CoherenceSettings = CoherenceSettings()
    batch_events: Annotated[int, Meta(ge=1, le=256)] = 32
    """Events are scored together once this many wait..."""
    batch_wait_s: Annotated[float, Meta(ge=0, le=3600)] = 2.0
    """...or, in a live run, once the first has waited this long."""
    parallelism: Annotated[int, Meta(ge=1, le=128)] = 1
    """Subtasks of the photo job that fetch and score. Each loads the models."""

    @property
    def max_pixels(self) -> int:
        return round(self.max_megapixels * 1e6)

    def __post_init__(self) -> None:
        for network in self.allow_networks:
            ip_network(network)

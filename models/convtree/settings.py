"""The settings of the grids, and of the semantic threshold."""

from typing import Annotated

from msgspec import Meta

from ..section import Section

Exponent = Annotated[float, Meta(ge=0, le=8)]


class TreeSettings(Section, frozen=True):
    """The shape of a convolutional quadtree. The defaults are those of the paper's benchmark."""

    leaf_posts: Annotated[float, Meta(ge=1)] | None = None
    """A cell is split if it usually has more posts an hour: 12 for `convtree`, and 3 for `semconvtree`."""
    tau: Annotated[float, Meta(gt=0, le=1)] = 0.8
    matrix_side: Annotated[int, Meta(ge=4, le=100)] = 25
    convolutions: Annotated[int, Meta(ge=0, le=20)] = 4
    max_depth: Annotated[int, Meta(ge=0, le=100)] = 50
    min_side_degrees: Annotated[float, Meta(ge=1e-5)] = 0.001


class ConvTreeSettings(Section, frozen=True):
    """The methods `convtree` and `semconvtree`."""

    tree: TreeSettings = TreeSettings()
    min_authors: Annotated[int, Meta(ge=2)] = 3
    history_posts: Annotated[int, Meta(ge=1000, le=10_000_000)] = 300_000
    """The most posts that a tile remembers to build its own grids from."""


class SemanticSettings(Section, frozen=True):
    """Equation 8."""

    alpha: Annotated[float, Meta(ge=0.01, le=1)] = 1.0
    beta: Exponent = 0.5
    betas: dict[str, Exponent] = {}  # noqa: RUF012  (msgspec copies it)
    """By category. They weigh new posts only, so that turning one up cannot raise the baseline."""

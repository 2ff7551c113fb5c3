"""The methods, and the stages that each runs after parsing."""

from typing import Literal

Method = Literal["default", "convtree", "semconvtree", "power-law", "power-law-images"]

METHOD_STAGES: dict[Method, tuple[str, ...]] = {
    "default": ("context", "cells", "track"),
    "convtree": ("context", "grids", "track"),
    "semconvtree": ("context", "grids", "track"),
    "power-law": ("context", "verify", "track"),
    "power-law-images": ("context", "verify", "gate", "track"),
}

"""Baselines that `fit` learnt from past posts, for a job to start from."""

import copy
from typing import Generic, TypeVar

import msgspec
import numpy as np

from .fitted import Shaping, check_fitted_with, read_part, spelt_out
from .memory import Memory
from .settings import Settings

State = TypeVar("State", bound=msgspec.Struct)


class Learnt(msgspec.Struct, Generic[State]):
    """The part of a model that is named after a stage: its state at the end of the history, by key."""

    settings: Shaping
    states: dict[str, State]


def keying_settings(settings: Settings) -> Shaping:
    return spelt_out({"regions": settings.regions, "cells.tile_level": settings.cells.tile_level})


def read_learnt(settings: Settings, stage: str, kind: type[State]) -> dict[str, State]:
    if (learnt := read_part(settings.model, stage, Learnt[kind])) is None:
        return {}
    check_fitted_with(settings.model, learnt.settings, keying_settings(settings))
    return learnt.states


def resume(state: State, learnt: State, shift_ms: int) -> None:
    """Make `state` a copy of a learnt one, as if the history had happened this much later.

    What is learnt fades with time, so last year's history would otherwise be worth nothing.
    """
    for name, value in msgspec.structs.asdict(copy.deepcopy(learnt)).items():
        rows = value.rows if isinstance(value, Memory) else value
        for field in (rows.dtype.names or ()) if isinstance(rows, np.ndarray) else ():
            if field.endswith("_ms"):
                rows[field] += shift_ms
        setattr(state, name, value + shift_ms if isinstance(value, int) and name.endswith("_ms") else value)

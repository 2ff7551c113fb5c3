"""Sentence templates: `(a|b)` is a choice of wording and `{name}` a slot to fill."""

import re
from functools import cached_property
from itertools import product

import numpy as np

from .draws import Rng, Texts, Weighted, texts

CHOICE = re.compile(r"\(([^()]*)\)")
SLOT = re.compile(r"\{\w+\}")


class Phrases:
    """Templates, one a line, each as likely as the next however many wordings it has."""

    def __init__(self, templates: str) -> None:
        self._templates = [line.strip() for line in templates.strip().splitlines()]

    @cached_property
    def _wordings(self) -> tuple[Texts, Weighted]:
        groups = [_expand(template) for template in self._templates]
        weights = [1 / len(group) for group in groups for _ in group]
        return texts(wording for group in groups for wording in group), Weighted(weights)

    def words(self) -> set[str]:
        return set(re.findall(r"[a-z']{3,}", SLOT.sub(" ", " ".join(self._templates)).lower()))

    def draw(self, rng: Rng, count: int, **slots: Texts | str) -> Texts:
        """A slot takes one value for all the sentences, or an array with a value for each."""
        wordings, weights = self._wordings
        lines = wordings[weights.draw(rng, count)]
        if not slots:
            return lines
        columns = [np.broadcast_to(np.asarray(values, dtype=object), count) for values in slots.values()]
        rows = zip(lines, *columns, strict=True)
        return texts(line.format_map(dict(zip(slots, values, strict=True))) for line, *values in rows)


def _expand(template: str) -> list[str]:
    choices = [part.split("|") for part in CHOICE.split(template)]
    return [" ".join("".join(parts).split()) for parts in product(*choices)]

"""Array types, and the random draws that the rest of the simulator shares."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import ArrayLike, NDArray

Rng = np.random.Generator
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
# Arrays of Python strings, on which `+` joins element by element.
Texts = NDArray[np.object_]
# Metres from the centre of the city: east is the real part and north the imaginary part.
Points = NDArray[np.complex128]

MAX_RANK = 2**50


class Weighted:
    """Draws indexes in proportion to fixed weights."""

    def __init__(self, weights: ArrayLike) -> None:
        self._edges = np.cumsum(weights, dtype=np.float64)

    def draw(self, rng: Rng, count: int) -> Ints:
        return np.searchsorted(self._edges[:-1], rng.random(count) * self._edges[-1], side="right")


def zipf_weights(count: int, flat_ranks: float) -> Floats:
    """Zipf's law, levelled off over the first `flat_ranks` (Mandelbrot's form)."""
    return 1 / (np.arange(count) + flat_ranks)


def zipf_ranks(rng: Rng, count: int, flat_ranks: float, exponent: float) -> Ints:
    """Ranks from the same law with no last rank, so that new ones never stop coming."""
    return np.minimum(flat_ranks * rng.pareto(exponent - 1, count), MAX_RANK).astype(np.int64)


def log_uniform(rng: Rng, bounds: tuple[float, float], count: int) -> Floats:
    return np.exp(rng.uniform(np.log(bounds[0]), np.log(bounds[1]), count))


def scatter(rng: Rng, count: int, sigma_m: float | Floats) -> Points:
    return (rng.standard_normal(count) + 1j * rng.standard_normal(count)) * sigma_m


def any_bearing(rng: Rng, distances_m: Floats) -> Points:
    return distances_m.astype(np.complex128) * np.exp(2j * np.pi * rng.random(len(distances_m)))


def scramble(numbers: Ints, key: int, bits: int) -> NDArray[np.uint64]:
    """Maps numbers below 2**bits one to one onto others that show no order (SplitMix64's mixer)."""
    mask, shift = np.uint64(2**bits - 1), np.uint64(bits // 2)
    mixed = (numbers.astype(np.uint64) + np.uint64(key)) & mask
    for odd in (0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed = ((mixed ^ (mixed >> shift)) * np.uint64(odd)) & mask
    return mixed ^ (mixed >> shift)


def texts(strings: Iterable[str]) -> Texts:
    return np.array(list(strings), dtype=object)


def append_to_some(rng: Rng, lines: Texts, share: float, words: Callable[[Ints], Texts | str]) -> None:
    """Ends a random share of the lines with `words(rows)`, in place."""
    rows = np.flatnonzero(rng.random(len(lines)) < share)
    lines[rows] = lines[rows] + " " + words(rows)

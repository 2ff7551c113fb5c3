"""The discrete power-law test of Clauset, Shalizi and Newman (SIAM Review 51, 2009), on posts per minute.

P(x) = x^-exponent / zeta(exponent, x_min) for whole x >= x_min. Every candidate x_min gets its exponent by
maximum likelihood, and the one with the least Kolmogorov-Smirnov distance wins. The p-value is the share of
synthetic samples, each fitted afresh, that lie at least as far from their own law.

>>> fit_power_law(np.repeat([1, 2, 3, 4, 9], [60, 15, 7, 4, 2])).x_min
1
"""

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln, hyp1f1

from ..compiled import compiled
from ..event import Check
from ..hashing import EMPTY_HASH, extend, mix

BIN_MS = 60_000
"""The long end of the usual 10 to 60 s. Shorter bins leave all but the largest events with counts of one."""
SIGNIFICANCE = 0.1
"""The law is rejected below this p-value, as Clauset, Shalizi and Newman advise."""
RESAMPLES = 200
"""At the cut-off, the p-value then has a standard error of 0.02."""
MIN_BINS = 10
"""With fewer occupied bins than this, there is no verdict."""
MIN_LOG_RATIO = math.log(20)
"""The law is told apart from Poisson noise if it makes the tail twenty times as likely."""

_TABULATED_VALUES = 256
_DRAWS_PER_RESAMPLE = 20


class PowerLaw(NamedTuple):
    x_min: int
    exponent: float
    distance: float
    """Kolmogorov-Smirnov, over every whole number from `x_min` up."""


def check_power_law(times_ms: np.ndarray) -> Check:
    """Whether the posts per bin follow a power law. Empty bins are no part of the sample.

    It fails if the law is rejected, and passes if the law stands *and* fits better than Poisson noise does.
    Otherwise it abstains: "not rejected" says nothing of a sample that noise explains as well.
    Counts that are all the same have no fit, and so no p-value.
    """
    _, counts = np.unique(np.asarray(times_ms, np.int64) // BIN_MS, return_counts=True)
    figures = {"bins": float(len(counts))}
    if not len(counts) or counts.min() == counts.max():
        return Check("abstain", figures)
    figures |= _measure(np.sort(counts).astype(np.float64).tobytes())
    if len(counts) < MIN_BINS:
        return Check("abstain", figures)
    if figures["p_value"] < SIGNIFICANCE:
        return Check("fail", figures)
    return Check("pass" if figures["log_ratio"] >= MIN_LOG_RATIO else "abstain", figures)


def fit_power_law(sample: np.ndarray) -> PowerLaw:
    """Of positive whole numbers, which must not all be the same."""
    x_min, exponent, distance = _fit(np.sort(sample).astype(np.float64))
    return PowerLaw(int(x_min), exponent, distance)


def bootstrap_p_value(sample: np.ndarray, law: PowerLaw, resamples: int = RESAMPLES) -> float:
    """The draws are seeded from the sample."""
    ordered = np.sort(sample).astype(np.float64)
    return _bootstrap(ordered, float(law.x_min), law.exponent, law.distance, resamples)


def log_ratio(sample: np.ndarray, law: PowerLaw) -> float:
    """The log-likelihood ratio of the tail, under the law and under the best Poisson cut off at `x_min`."""
    tail = sample[sample >= law.x_min].astype(np.float64)

    def scaled_mass(rate: float) -> float:  # P(X >= x_min) / P(X = x_min)
        return float(hyp1f1(1, law.x_min + 1, rate))

    low, high = 0.0, float(tail.mean())
    mean = high
    for _ in range(40):
        rate = (low + high) / 2
        low, high = (rate, high) if rate + law.x_min / scaled_mass(rate) < mean else (low, rate)
    log_mass = math.log(scaled_mass(high))
    if math.isinf(log_mass):  # it overflows only where the cut removes nothing
        log_mass = high - law.x_min * math.log(high) + math.lgamma(law.x_min + 1)
    poisson = (tail - law.x_min) * math.log(high) - gammaln(tail + 1) + math.lgamma(law.x_min + 1) - log_mass
    power = -law.exponent * np.log(tail / law.x_min) - math.log(_zeta(law.exponent, float(law.x_min))[0])
    return float((power - poisson).sum())


@lru_cache(maxsize=16_384)
def _measure(ordered: bytes) -> dict[str, float]:
    """Small samples recur, between nodes and between rounds."""
    sample = np.frombuffer(ordered, np.float64)
    law = fit_power_law(sample)
    return {
        "p_value": round(bootstrap_p_value(sample, law), 4),
        "exponent": round(law.exponent, 3),
        "x_min": float(law.x_min),
        "log_ratio": round(log_ratio(sample, law), 3),
    }


@compiled
def _zeta(exponent: float, start: float) -> tuple[float, float, float]:
    """Sums over whole x >= start of (x / start)^-exponent times log(x / start) to the power 0, 1 and 2.

    The first is Hurwitz's zeta, scaled so that it cannot underflow. Euler-Maclaurin gives the far terms.
    """
    total = first = second = 0.0
    x, log, weight = start, 0.0, 1.0
    while x < 2 * exponent + 6 and weight > 1e-13:
        total, first, second = total + weight, first + weight * log, second + weight * log * log
        x += 1
        log = math.log(x / start)
        weight = math.exp(-exponent * log)
    above, cubic = exponent - 1, 1 / (720 * x**3)
    rest = x / above + 0.5 + exponent / (12 * x) - exponent * (exponent + 1) * (exponent + 2) * cubic
    slope = -x / above**2 + 1 / (12 * x) - (3 * exponent**2 + 6 * exponent + 2) * cubic
    bend = 2 * x / above**3 - (6 * exponent + 6) * cubic
    return (
        total + weight * rest,
        first + weight * (log * rest - slope),
        second + weight * (log * log * rest - 2 * log * slope + bend),
    )


@compiled
def _likeliest_exponent(x_min: float, mean_log: float) -> float:
    """Newton's method, until the law's mean of log(x / x_min) is the sample's."""
    exponent = 1 + 1 / (mean_log + math.log(x_min / (x_min - 0.5)))
    for _ in range(50):
        total, first, second = _zeta(exponent, x_min)
        mean = first / total
        step = math.log(mean / mean_log) * mean / (second / total - mean * mean)
        exponent = max(exponent + step, (exponent + 1) / 2)
        if abs(step) < 1e-4:
            break
    return exponent


@compiled
def _distance(values: np.ndarray, at_least: np.ndarray, exponent: float, enough: float) -> float:
    """For distinct values, with how many are at least each. It gives up once it reaches `enough`."""
    x_min, total = values[0], _zeta(exponent, values[0])[0]
    distance, survival = 0.0, 1.0
    for i, value in enumerate(values):
        mass = (value / x_min) ** -exponent / total
        if i and value > values[i - 1] + 1:
            survival = mass * _zeta(exponent, value)[0]
        distance = max(distance, abs(survival - at_least[i] / at_least[0]))
        survival -= mass
        distance = max(distance, abs(survival - at_least[i + 1] / at_least[0]))
        if distance >= enough:
            break
    return distance


@compiled
def _fit(ordered: np.ndarray) -> tuple[float, float, float]:
    values, at_least = np.empty(len(ordered)), np.zeros(len(ordered) + 1)
    distinct = 0
    for i, value in enumerate(ordered):
        if i == 0 or value > ordered[i - 1]:
            values[distinct], at_least[distinct] = value, len(ordered) - i
            distinct += 1
    log_sums = np.zeros(distinct + 1)
    for i in range(distinct - 1, -1, -1):
        log_sums[i] = log_sums[i + 1] + (at_least[i] - at_least[i + 1]) * math.log(values[i])

    best = (values[0], math.inf, math.inf)
    # Any two values fit some law, so a raised x_min must leave three, as in the `powerlaw` package.
    for i in range(max(distinct - 2, 1)):
        exponent = _likeliest_exponent(values[i], log_sums[i] / at_least[i] - math.log(values[i]))
        distance = _distance(values[i:distinct], at_least[i:], exponent, best[2])
        if distance < best[2]:
            best = (values[i], exponent, distance)
    return best


@compiled
def _uniform(seed: Any, draw: int) -> float:
    """SplitMix64, in (0, 1]."""
    return ((mix(seed + np.uint64(draw) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(11)) + 1) * 2.0**-53


@compiled
def _bootstrap(ordered: np.ndarray, x_min: float, exponent: float, distance: float, resamples: int) -> float:
    """Below `x_min` a synthetic value is one of the sample's, and from there up the law's."""
    seed = EMPTY_HASH
    for value in ordered:
        seed = extend(seed, value)
    below = np.searchsorted(ordered, x_min)
    tail_share, total = 1 - below / len(ordered), _zeta(exponent, x_min)[0]
    beyond = np.empty(_TABULATED_VALUES)
    survival = 1.0
    for i in range(_TABULATED_VALUES):
        survival -= (1 + i / x_min) ** -exponent / total
        beyond[i] = survival

    synthetic = np.empty(len(ordered))
    draws = fitted = farther = 0
    for _ in range(resamples * _DRAWS_PER_RESAMPLE):
        for i in range(len(synthetic)):
            draws += 1
            chance = _uniform(seed, draws)
            if chance > tail_share:
                synthetic[i] = ordered[min(int((chance - tail_share) * len(ordered)), max(below - 1, 0))]
                continue
            chance /= tail_share
            if chance > beyond[-1]:
                step = 0
                while chance <= beyond[step]:
                    step += 1
                synthetic[i] = x_min + step
            else:  # The continuous law, rounded, is all but exact this far out
                far = (x_min + _TABULATED_VALUES - 0.5) * (chance / beyond[-1]) ** (-1 / (exponent - 1))
                synthetic[i] = np.floor(min(far, 1e15) + 0.5)
        synthetic.sort()
        # A sample of one value has no fit, and would not have been tested.
        if synthetic[0] < synthetic[-1]:
            fitted += 1
            farther += _fit(synthetic)[2] >= distance - 1e-9
            if fitted == resamples:
                break
    return farther / max(fitted, 1)

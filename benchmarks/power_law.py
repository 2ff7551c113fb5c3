"""The power-law test: its speed beside a loop over `powerlaw.Fit`, their agreement, and its error rates."""

import argparse
import platform
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import powerlaw
from quadwatch.models.power_law.clauset import (
    BIN_MS,
    RESAMPLES,
    SIGNIFICANCE,
    bootstrap_p_value,
    check_power_law,
    fit_power_law,
)

MINUTES = (15, 30, 60, 180, 720)
REPEATS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=int, default=400, help="for each cell of the table of error rates")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    draw = np.random.default_rng(0)
    print(platform.platform())
    compare_speed(draw)
    compare_fits(draw)
    print("% not rejected (% that pass), by minutes:", *MINUTES)
    laws = {f"Power law, exponent {each}": partial(draw.zipf, each) for each in (2.0, 2.5, 3.5)}
    noise = {f"Poisson, {each} a minute": partial(draw.poisson, each) for each in (0.1, 0.3, 1, 5, 50)}
    for name, counts in (laws | noise).items():
        print(f"| {name} |", *(f"{error_rates(counts, size, options.samples)} |" for size in MINUTES))


def compare_speed(draw: np.random.Generator) -> None:
    """The package runs with its defaults, which are its fastest, and its samples are drawn by NumPy."""
    for size in (30, 180):
        sample = draw.zipf(2.2, size)
        bootstrap_p_value(sample, fit_power_law(sample))
        start = time.process_time()
        for _ in range(REPEATS):
            bootstrap_p_value(sample, fit_power_law(sample))
        ours_s = (time.process_time() - start) / REPEATS
        resamples = [sample, *draw.zipf(2.2, (RESAMPLES, size))]
        start = time.process_time()
        for each in resamples:
            powerlaw.Fit(each, discrete=True, verbose=0)
        theirs_s = time.process_time() - start
        print(
            f"{size} bins, {RESAMPLES} resamples: {ours_s * 1000:.2f} ms of CPU, "
            f"powerlaw.Fit {theirs_s * 1000:.0f} ms: {theirs_s / ours_s:.0f} times as fast"
        )


def compare_fits(draw: np.random.Generator) -> None:
    """The package is asked for the exact likelihood, and its limit of 3 on the exponent is lifted."""
    gaps = []
    for i in range(REPEATS):
        sample = draw.zipf(draw.uniform(1.8, 2.8), 180) + i % 2 * draw.poisson(1, 180)
        theirs = powerlaw.Fit(
            sample, discrete=True, estimate_discrete=False, parameter_ranges={"alpha": [1, 50]}, verbose=0
        )
        ours = fit_power_law(sample)
        if ours.x_min == theirs.xmin:
            gaps.append(abs(ours.exponent - theirs.alpha))
    print(f"The same x_min in {len(gaps)} of {REPEATS} samples, with exponents within {max(gaps):.5f}")


def error_rates(counts: Callable[[int], np.ndarray], minutes: int, samples: int) -> str:
    checks = [
        check_power_law(np.repeat(np.arange(minutes) * BIN_MS, counts(minutes))) for _ in range(samples)
    ]
    standing = np.mean([check.figures.get("p_value", 0) >= SIGNIFICANCE for check in checks])
    return f"{standing * 100:.0f} ({np.mean([check.verdict == 'pass' for check in checks]) * 100:.0f})"


if __name__ == "__main__":
    main()

"""The power-law test, against SciPy, the `powerlaw` package and samples whose law is known."""

import math
from collections import Counter

import numpy as np
import powerlaw
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quadwatch.models.power_law.clauset import (
    PowerLaw,
    bootstrap_p_value,
    check_power_law,
    fit_power_law,
    log_ratio,
)
from scipy import optimize, special, stats


def times_of(counts):
    return np.repeat(np.arange(len(counts)) * 60_000, counts)


def plain_fit(sample):
    """Clauset, Shalizi and Newman, section 3, word for word."""
    values, fits = np.unique(sample), []
    for x_min in values[: max(len(values) - 2, 1)]:
        tail = np.sort(sample[sample >= x_min])

        def cost(exponent, tail=tail):
            return len(tail) * math.log(special.zeta(exponent, tail[0])) + exponent * np.log(tail).sum()

        exponent = optimize.minimize_scalar(cost, bounds=(1.01, 150), options={"xatol": 1e-7}).x
        every = np.arange(x_min, tail[-1] + 1)
        law = 1 - special.zeta(exponent, every + 1) / special.zeta(exponent, x_min)
        seen = np.searchsorted(tail, every, side="right") / len(tail)
        fits.append(PowerLaw(x_min, exponent, np.abs(law - seen).max()))
    return min(fits, key=lambda fit: fit.distance)


@settings(max_examples=60)
@given(st.lists(st.integers(1, 30), min_size=2, max_size=40).filter(lambda each: len(set(each)) > 1))
def test_the_fit_is_the_likeliest_exponent_at_the_x_min_of_least_distance(values):
    sample = np.array(values)
    assert fit_power_law(sample) == pytest.approx(plain_fit(sample), rel=1e-3, abs=1e-5)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("seed", range(8))
def test_the_fit_agrees_with_the_powerlaw_package(seed):
    draw = np.random.default_rng(seed)
    sample = draw.zipf(2 + seed / 10, 300) + seed % 2 * draw.poisson(1, 300)
    theirs = powerlaw.Fit(
        sample, discrete=True, estimate_discrete=False, parameter_ranges={"alpha": [1, 50]}, verbose=0
    )
    ours = fit_power_law(sample)
    assert (ours.x_min, ours.exponent) == pytest.approx((theirs.xmin, theirs.alpha), abs=1e-3)


def test_the_p_value_is_that_of_a_plain_bootstrap_which_refits_both_parameters():
    sample = np.repeat([1, 2, 3, 4, 5, 7, 12], [6, 9, 12, 5, 3, 3, 2])
    law, draw = fit_power_law(sample), np.random.default_rng(0)
    assert law.x_min > 1
    below, support = sample[sample < law.x_min], np.arange(law.x_min, 20_000)
    chances = support**-law.exponent
    shape = (4000, len(sample))
    tails = draw.choice(support, shape, p=chances / chances.sum())
    synthetic = np.where(draw.random(shape) < len(below) / len(sample), draw.choice(below, shape), tails)
    expected = np.mean([fit_power_law(each).distance >= law.distance for each in synthetic])
    assert 0.1 < expected < 0.9
    assert bootstrap_p_value(sample, law, 4000) == pytest.approx(expected, abs=0.035)


def test_the_log_ratio_is_against_the_likeliest_poisson_that_is_cut_off_at_x_min():
    tail = np.array([2, 2, 2, 3, 3, 5, 9])
    power = (-2.5 * np.log(tail) - math.log(special.zeta(2.5, 2))).sum()
    rates = np.linspace(1, 6, 2001)[:, None]
    poisson = (stats.poisson.logpmf(tail, rates) - stats.poisson.logsf(1, rates)).sum(axis=1).max()
    assert log_ratio(np.r_[1, 1, tail], PowerLaw(2, 2.5, 0)) == pytest.approx(power - poisson, abs=1e-4)


def test_true_power_laws_are_rejected_one_time_in_ten_and_mostly_pass():
    draw = np.random.default_rng(0)
    verdicts = Counter(check_power_law(times_of(draw.zipf(2.5, 100))).verdict for _ in range(500))
    assert verdicts["fail"] / 500 == pytest.approx(0.1, abs=0.035)
    assert verdicts["pass"] > 400


@pytest.mark.parametrize("rate", [0.3, 1, 8])
def test_poisson_noise_is_often_not_rejected_and_yet_hardly_ever_passes(rate):
    draw = np.random.default_rng(0)
    verdicts = Counter(check_power_law(times_of(draw.poisson(rate, 60))).verdict for _ in range(100))
    assert verdicts["abstain"] > 40
    assert verdicts["pass"] <= 3


def test_a_sample_far_from_any_power_law_fails():
    assert check_power_law(times_of([1] * 30 + [8] * 30)).verdict == "fail"


@pytest.mark.parametrize("counts", [[], [1], [1] * 50, [4] * 50])
def test_counts_that_are_all_the_same_have_no_fit(counts):
    check = check_power_law(times_of(np.array(counts, int)))
    assert (check.verdict, check.figures) == ("abstain", {"bins": len(counts)})


def test_nine_occupied_minutes_give_figures_but_no_verdict():
    check = check_power_law(times_of([1, 0, 1, 1, 40, 0, 0, 1, 2, 1, 6, 1]))
    assert (check.verdict, check.figures["bins"]) == ("abstain", 9)
    assert check.figures["log_ratio"] > 3


@pytest.mark.parametrize("counts", [[1] * 20 + [90_000], [3000] * 20 + [3001], [1, 2, *range(5000, 5050)]])
def test_extreme_counts_give_finite_figures(counts):
    assert np.isfinite(list(check_power_law(times_of(counts)).figures.values())).all()

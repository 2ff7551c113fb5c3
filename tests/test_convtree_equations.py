"""Each equation and rule of the ConvTree papers, against values worked out on paper."""

import math
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quadwatch.models.convtree.grid import build_grid, in_cell, ordinary_hours, topic_vectors
from quadwatch.models.convtree.history import SIGHTING, TAG, Frame, History
from quadwatch.models.convtree.periods import PERIODS, Calendar, alike
from quadwatch.models.convtree.semantic import MAX_WEIGHT, semantic_weights
from quadwatch.models.convtree.settings import TreeSettings
from quadwatch.models.convtree.tree import KERNEL, NODE, Box, blur, build_tree, split_point
from quadwatch.models.settings import Settings
from quadwatch.models.space import enclosing_quadkey, to_grid
from scipy.ndimage import convolve

SIDE = 25 * 400_000
ROOT = Box(0, 0, SIDE, SIDE)


def rows(kind, *records):
    return np.array(list(records), kind)


def points(xy):
    return rows(SIGHTING, *((0, x, y, True) for x, y in xy))


def weight(shares, usual, alpha=1.0, betas=(1.0, 1.0)):
    arrays = np.array([shares], np.float32), np.zeros(1, np.int64), np.array([usual], np.float32)
    return semantic_weights(*arrays, alpha, np.array(betas))[0]


def test_one_convolution_spreads_half_to_each_neighbour_and_nothing_past_the_edge():
    matrix = np.array([[4.0, 0, 0], [0, 0, 0], [0, 0, 2]])
    assert blur(matrix, 1) * 4 == pytest.approx(np.array([[4, 2, 0], [2, 3, 1], [0, 1, 2]]))
    # Again: the middle gets 3 + (4 + 2 + 2 + 1 + 1 + 2) / 2 = 9, and a corner 4 + (2 + 2 + 3) / 2 = 7.5.
    assert blur(matrix, 2)[0, 0] == pytest.approx(7.5 / 9)


def test_blurring_gives_what_scipy_does():
    matrix = np.random.default_rng(0).random((25, 25))
    expected = convolve(convolve(matrix, KERNEL, mode="constant"), KERNEL, mode="constant")
    assert blur(matrix, 2) == pytest.approx(expected / expected.max())


@pytest.mark.parametrize(
    ("first_ring", "second_ring", "edge"),
    [
        ((0.79, 0.5), 0.78, 3),  # X1 is empty, as S0 = 0.8: the square is the peak alone
        ((0.9, 0.8), 0.67, 4),  # S1 = 0.8 * 0.85 = 0.68
        ((0.9, 0.8), 0.69, 5),
        ((0.9, 0.7), 0.69, 4),  # 0.7 is not in X1, so S1 = 0.72
    ],
)
def test_equations_1_and_2_walk_down_from_the_peak(first_ring, second_ring, edge):
    blurred = np.zeros((12, 12))
    blurred[2, 2], (blurred[1, 2], blurred[3, 3]), blurred[2, 4] = 1, first_ring, second_ring
    assert split_point(blurred, 0.8) == (edge, edge)


def test_the_split_is_the_corner_nearest_the_centre_or_the_middle_if_that_is_on_the_border():
    blurred = np.zeros((12, 12))
    blurred[2, 9] = 1
    assert split_point(blurred, 0.8) == (3, 9)
    assert split_point(np.ones((12, 12)), 0.8) == (6, 6)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.integers(0, 49), st.integers(0, 49)), max_size=150), st.integers(1, 12))
def test_each_point_lies_in_one_leaf_and_no_leaf_that_could_split_is_too_heavy(lattice, limit):
    xy = [(x * SIDE // 50, y * SIDE // 50) for x, y in lattice]  # many fall on split lines
    tree = build_tree(points(xy), np.ones(len(xy)), ROOT, limit, TreeSettings(min_side_degrees=1e-5))
    boxes = {i: box for i, box in enumerate(tree.boxes(ROOT)) if not tree.nodes[i]["children"]}
    assert sum((box.east - box.west) * (box.south - box.north) for box in boxes.values()) == SIDE**2
    leaves = tree.leaves_of(points(xy)).tolist()
    for (x, y), leaf in zip(xy, leaves, strict=True):
        assert [i for i, b in boxes.items() if b.west <= x < b.east and b.north <= y < b.south] == [leaf]
    for leaf in set(leaves):
        inside = [point for point, each in zip(xy, leaves, strict=True) if each == leaf]
        assert len(inside) <= limit or len(set(inside)) == 1


def test_splitting_follows_weights_and_stops_at_one_point_the_depth_and_the_smallest_side():
    def nodes(xy, each=1.0, **shape):
        return len(build_tree(points(xy), np.full(len(xy), each), ROOT, 3, TreeSettings(**shape)).nodes)

    line = [(i * 200_000, 5) for i in range(20)]
    assert nodes(line, each=0.1) == nodes([(7, 7)] * 1000) == nodes(line, min_side_degrees=0.5) == 1
    assert nodes(line, max_depth=1) == 5 < nodes(line)


def test_a_hot_spot_in_the_middle_is_not_cut_in_four():
    spot = np.random.default_rng(0).normal(SIDE / 2, SIDE / 200, (200, 2)).astype(int)
    tree = build_tree(points(spot), np.ones(200), ROOT, 3, TreeSettings(max_depth=1))
    assert len(set(tree.leaves_of(points(spot)))) == 1


def periods_at(zone, utc, count):
    calendar = Calendar(ZoneInfo(zone))
    [hour] = calendar.hours_of(np.array([int(datetime(*utc, tzinfo=UTC).timestamp()) * 1000])).tolist()
    return [(p // 48 + 1, p // 24 % 2, p % 24) for p in calendar.periods(hour, hour + count).tolist()]


def test_a_period_is_a_local_month_kind_of_day_and_hour():
    # Friday 31 January 2025, 23:00 in New York.
    assert periods_at("America/New_York", (2025, 2, 1, 4), 2) == [(1, 0, 23), (2, 1, 0)]
    assert periods_at("Asia/Kolkata", (2025, 6, 2, 3, 29), 1) == [(6, 0, 8)]
    assert periods_at("Asia/Kolkata", (2025, 6, 2, 3, 30), 1) == [(6, 0, 9)]
    assert len(set(periods_at("Europe/Berlin", (2025, 1, 1), 365 * 24))) == PERIODS == 576


def test_daylight_saving_skips_an_hour_and_repeats_one():
    assert [hour for *_, hour in periods_at("Europe/Berlin", (2025, 3, 30, 0), 3)] == [1, 3, 4]
    assert [hour for *_, hour in periods_at("Europe/Berlin", (2025, 10, 26, 0), 3)] == [2, 2, 3]


@pytest.mark.parametrize(
    ("days", "level", "hours"), [(400, 0, 23), (31, 1, 23), (7, 2, 7), (2, 3, 48), (0.2, None, 0)]
)
def test_with_less_history_a_period_borrows_from_coarser_ones(days, level, hours):
    new_year = int(datetime(2025, 1, 1, tzinfo=UTC).timestamp()) // 3600
    periods = Calendar(ZoneInfo("UTC")).periods(new_year, new_year + int(24 * days))
    found = alike(periods, 6 * 48 + 9)  # a weekday in July, at nine; January and July 2025 have 23 each
    assert (found and found[0], len(found[1]) if found else 0) == (level, hours)


def test_equation_6_is_a_mean_drawn_towards_the_parent():
    nodes = rows(NODE, (5, 5, 1), *[(0, 0, 0)] * 4)
    shares = np.array([[1.0, 0]] * 10 + [[0, 1.0]] * 20, np.float32)
    means = topic_vectors(nodes, np.array([1] * 10 + [2] * 20), shares)
    root = (10 + 10 * 0.5) / (30 + 10)
    assert means[:, 0] == pytest.approx([root, (10 + 10 * root) / 20, 10 * root / 30, root, root])
    assert means.sum(1) == pytest.approx(1)


def test_equation_8():
    assert weight([0.25, 0.75], [0.25, 0.75]) == 1
    assert weight([0.5, 0.5], [0.25, 0.75]) == pytest.approx((math.exp(2 / 4) + math.exp(-2 / 3 / 4)) / 2)
    assert weight([0.5, 0.5], [0.25, 0.75], 0.5) == pytest.approx((math.e + math.exp(-1 / 3)) / 2)
    assert weight([0.5, 0.5], [0.25, 0.75], 1, (2, 0)) == pytest.approx((math.e + math.exp(-1 / 4)) / 2)
    assert weight([1, 0], [0.25, 0.75], 1, (0.5, 0.5)) == pytest.approx((math.exp(2 * 0.75) + 1) / 2)


def test_a_topic_never_seen_in_a_cell_gives_the_greatest_weight_and_no_overflow():
    assert weight([1, 0], [0, 1], 0.01, (8, 8)) == MAX_WEIGHT


@given(st.floats(0, 1), st.floats(0, 1), st.floats(0, 4), st.floats(0, 4))
def test_turning_a_topic_up_never_lowers_a_weight(share, usual, beta, more):
    given_shares = [share, 1 - share], [usual, 1 - usual], 1
    assert weight(*given_shares, (beta + more, 1)) >= weight(*given_shares, (beta, 1)) - 1e-6


def test_an_hour_above_the_mean_and_two_sigma_is_left_out():
    # The means are 4 and 3, and the deviations sqrt(20) and sqrt(5).
    kept = ordinary_hours(np.array([[2.0, 2, 2, 2, 2, 14], [0, 2, 2, 4, 3, 7], [0.1] * 6]))
    assert kept.tolist() == [[True] * 5 + [False], [True] * 6, [True] * 6]


def test_a_baseline_counts_empty_hours_and_leaves_out_an_event_with_its_hashtag():
    counts = [2, 0, 2, 4, 2, 2, 2, 2, 2, 50]
    posts = rows(SIGHTING, *((24 * day, 9, 9, True) for day, n in enumerate(counts) for _ in range(n)))
    uses = [(day, tag) for tag, days in {1: (0, 2, 3), 2: (4, 4, 4), 3: (5, 6, 9)}.items() for day in days]
    tags = rows(TAG, *((24 * day, 9, 9, tag) for day, tag in sorted(uses)))
    history = History(posts, np.empty((len(posts), 0), np.uint8), tags)
    grid = build_grid(history, 24 * np.arange(10), 2, ROOT, Settings(method="convtree"))
    assert grid.baselines.tolist() == [pytest.approx((2, math.sqrt(8 / 9)))]
    assert grid.thresholds()[0] == pytest.approx(2 + 2 * math.sqrt(8 / 9))
    assert grid.usual_tags.tolist() == in_cell(np.zeros(1, np.int64), np.ones(1, np.uint64)).tolist()


def test_equation_7_sums_semantic_weights_and_noise_counts_a_tenth():
    posts = rows(SIGHTING, *((hour, 9, 9, is_event) for hour in range(6) for is_event in (True, False)))
    history = History(posts, np.array([[255, 0], [0, 255]] * 6, np.uint8), rows(TAG))
    grid = build_grid(history, np.arange(6), 3, ROOT, Settings(method="semconvtree"))
    each = (math.exp(math.sqrt(2) / 2) + 1) / 2  # the usual shares are a half each, and beta is 0.5
    assert grid.baselines.tolist() == [pytest.approx((1.1 * each, 0), abs=1e-6)]
    assert grid.outstanding == pytest.approx(each)


def test_a_coastal_tile_keeps_the_hours_of_its_town_and_not_those_of_the_sea():
    assert Frame(enclosing_quadkey([to_grid(40.3, -73.7)])[:9]).calendar.zone.key == "America/New_York"

"""The paper's rules, one by one: BIRCH and its threshold, the quadtree, pruning, verification, merging."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.event import Check
from quadwatch.models.power_law.birch import birch, is_coarse_enough, search_threshold
from quadwatch.models.power_law.detection import Candidate, merge_levels, verify
from quadwatch.models.power_law.places import place_tags
from quadwatch.models.power_law.pruning import as_tags, may_pass, prune, tags_of, top_tags
from quadwatch.models.power_law.quadtree import Group, groups_at_all_levels, nodes
from quadwatch.models.power_law.sampling import sample
from sklearn.cluster import Birch

HALF = 1 << 31


def blobs(count, centres, seed, spread=0.3):
    draw = np.random.default_rng(seed)
    middles = draw.normal(size=(centres, 8))[draw.integers(centres, size=count)]
    return (middles + draw.normal(scale=spread, size=(count, 8))).astype(np.float32)


@pytest.mark.parametrize(("count", "threshold"), [(3000, 0.4), (1500, 0.8), (1500, 1.6)])
def test_birch_finds_the_clusters_that_scikit_learn_does(count, threshold):
    vectors = blobs(count, 40, seed=count)
    theirs = Birch(threshold=threshold, n_clusters=None, compute_labels=False).fit(vectors.astype(float))
    labels = birch(vectors, threshold)
    ours = np.array([vectors[labels == label].mean(axis=0, dtype=float) for label in range(labels.max() + 1)])
    centres = theirs.subcluster_centers_
    assert ours[ours[:, 0].argsort()] == pytest.approx(centres[centres[:, 0].argsort()], abs=1e-6)


def test_a_cluster_takes_a_vector_only_while_its_radius_stays_within_the_threshold():
    line = np.array([[0, 0], [2, 0], [4, 0]])  # the first two have radius 1, and all three sqrt(8/3) = 1.63
    assert [birch(line, each).tolist() for each in (0.99, 1.01, 1.64)] == [[0, 1, 2], [0, 0, 1], [0, 0, 0]]


@pytest.mark.parametrize(
    ("sizes", "stops"),
    [
        ([48, 48, 4], True),
        ([48, 47, 5], False),
        ([45, 45, 10], True),
        ([46, 45, 9], False),
        ([51, *[1] * 49], True),
        ([50, *[1] * 50], False),
    ],
)
def test_the_search_stops_under_five_percent_in_small_clusters_or_over_half_in_one(sizes, stops):
    assert is_coarse_enough(np.array(sizes)) == stops


@pytest.mark.parametrize("centres", [1, 12, 200])
def test_the_search_takes_the_first_step_at_which_it_may_stop(centres):
    vectors = blobs(500, centres, seed=1)
    step = 0.04 * float(((vectors - vectors.mean(axis=0)) ** 2).sum(axis=1).mean()) ** 0.5
    steps = next(i for i in range(1, 99) if is_coarse_enough(np.bincount(birch(vectors, i * step))))
    labels, threshold = search_threshold(vectors)
    assert threshold == pytest.approx(steps * step, rel=1e-4)
    assert labels.tolist() == birch(vectors, threshold).tolist()


def test_identical_vectors_are_one_cluster():
    assert not search_threshold(np.ones((200, 8)))[0].any()


def plain_nodes(points, posts, level, limit, depth):
    yield level, posts
    if len(posts) > limit and level < depth:
        quarters = {}
        for post in posts:
            quarters.setdefault(tuple(each >> 31 - level for each in points[post]), []).append(post)
        for quarter in quarters.values():
            yield from plain_nodes(points, tuple(quarter), level + 1, limit, depth)


COORDINATE = st.integers(0, 2 * HALF - 1) | st.integers(HALF - 40, HALF + 40)


@given(st.lists(st.tuples(COORDINATE, COORDINATE), min_size=1), st.integers(1, 5), st.integers(0, 30))
def test_the_tree_holds_the_nodes_of_one_that_is_split_level_by_level(points, limit, depth):
    plain = plain_nodes(points, tuple(range(len(points))), 0, limit, depth)
    found = [(tuple(posts.tolist()), level) for level, posts in nodes(*np.array(points).T, limit, depth)]
    assert sorted(found) == sorted({posts: level for level, posts in plain}.items())


def test_a_node_holds_fifty_posts_and_identical_points_are_never_parted():
    apart, same = np.arange(51) << 26, np.full(500, 12345)
    assert [len(node.posts) for node in nodes(apart[:50], apart[:50], 50, 30)] == [50]
    assert sorted(len(node.posts) for node in nodes(apart, apart, 50, 30)) == [19, 32, 51]
    assert [(node.level, len(node.posts)) for node in nodes(same, same, 50, 30)] == [(30, 500)]


def test_a_cluster_of_the_root_is_cut_along_every_level():
    x, labels = np.array([0, 0, 0, 0, HALF, HALF, HALF, HALF]), np.array([0, 0, 1, 1, 0, -1, -1, 2])
    groups = groups_at_all_levels(nodes(x, np.zeros(8, int), 4, 30), labels, 2)
    assert [(each.level, each.posts.tolist()) for each in groups] == [
        (0, [0, 1, 4]),
        (1, [2, 3]),
        (1, [0, 1]),
    ]


def pruned(*texts, excluded=frozenset()):
    tags = tags_of(texts)
    return prune([bool(each) for each in tags], [each - excluded for each in tags])


def test_a_post_goes_if_all_its_tags_are_lone_or_excluded():
    texts = ["#fire #lone", "@fire", "#once", "#twice #twice", "#city", "#city #fire", "no tag"]
    result = pruned(*texts, excluded={"city"})
    assert result == (["fire"], [0, 1, 5, 6], [0, 1, 5])
    assert result.check() == Check("pass", {"kept_posts": 4, "tagged_share": 0.75})


@pytest.mark.parametrize(("untagged", "verdict"), [(2, "pass"), (3, "fail")])
def test_half_of_the_remaining_posts_must_have_a_top_tag(untagged, verdict):
    assert pruned("#fire", "#fire", "#lone", *["plain"] * untagged).check().verdict == verdict


def test_only_five_tags_count_and_ties_go_by_spelling():
    texts = [f"#{tag}x" for tag in "kkkjjiihhggffeeddccbbaa"]
    assert top_tags(texts) == ["kx", "ax", "bx", "cx", "dx"]
    assert top_tags(texts, ["#KX"]) == ["ax", "bx", "cx", "dx", "ex"]
    assert pruned(*texts).check() == Check("fail", {"kept_posts": 23, "tagged_share": round(11 / 23, 3)})


@given(st.lists(st.tuples(st.booleans(), st.sets(st.sampled_from("abcdefg"), max_size=2)), min_size=1))
def test_the_quick_look_turns_away_no_group_that_pruning_would_pass(posts):
    has_tags, telling = [other or bool(tags) for other, tags in posts], [tags for _, tags in posts]
    if prune(has_tags, telling).check().verdict == "pass":
        assert may_pass(np.array(has_tags), np.array(list(map(bool, telling))))


def test_posts_with_no_tags_are_rejected():
    assert pruned("fire", "fire").check().verdict == pruned().check().verdict == "fail"


def test_a_place_is_known_by_its_city_in_any_language_its_state_and_its_country():
    assert {"munich", "münchen", "germany"} <= place_tags(48.14, 11.58)
    assert {"losangeles", "california", "ca", "unitedstates"} <= place_tags(34.05, -118.24)
    assert "berlin" not in place_tags(48.14, 11.58)
    assert place_tags(-40, -120) == set()
    assert {"newyork", "new_york"} <= as_tags(["New York"])


def group(*span, level=0):
    return Group(0, level, np.arange(*span))


def candidate(first, end, tagged=None):
    posts, check = np.arange(first, end), Check("pass", {})
    return Candidate(group(first, end), posts, posts if tagged is None else np.arange(*tagged), check, check)


@pytest.mark.parametrize(
    ("other", "matches"),
    [((4, 14), [(0.6,)]), ((5, 15), []), ((0, 19), [(10 / 19,)]), ((0, 20), []), ((0, 5), [])],
)
def test_a_match_shares_over_half_of_the_posts_of_both(other, matches):
    assert [each.matches for each in verify([candidate(0, 10)], [group(*other)], lambda _: True)] == matches


def test_a_match_must_itself_pass_the_power_law_test():
    groups = [group(0, 12, level=1), group(0, 8, level=2)]
    assert verify([candidate(0, 10)], groups, lambda each: each.level == 2)[0].matches == (0.8,)
    assert verify([candidate(0, 10)], groups, lambda _: False) == []
    assert verify([candidate(0, 10)], [], lambda _: True) == []


def test_nested_candidates_are_one_event_at_the_smallest_that_holds_most_of_its_tagged_posts():
    nested = [candidate(0, 40, tagged=(0, 20)), candidate(0, 30), candidate(0, 11), candidate(0, 10)]
    halves = [candidate(50, 70), candidate(50, 60), candidate(60, 70)]
    merged = merge_levels([*nested, candidate(30, 40), *halves])
    assert [(each.kept[0], len(each.kept)) for each in merged] == [(0, 11), (50, 20)]


def test_sampling_keeps_the_lowest_ids_of_each_five_minutes():
    times_ms, ids = np.array([0, 1, 299_999, 300_000, 300_001]), np.array([7, 9, 2, 8, 9])
    assert sample(times_ms, ids, 2).tolist() == [True, False, True, True, True]

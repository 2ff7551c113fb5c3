from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.dashboard import views
from quadwatch.dashboard.board import Board
from quadwatch.dashboard.queries import MapQuery
from updates import NOON, cited, update

LATER_MS = 2**41


def board_of(updates, **limits):
    board = Board(**limits)
    for each in updates:
        board.add([each])
    return board


def placed(points):
    return board_of(update(str(n), lat=lat, lon=lon) for n, (lat, lon) in enumerate(points))


@given(
    st.lists(st.tuples(st.floats(-90, 90), st.floats(-180, 180)), max_size=20),
    st.integers(0, 19),
)
def test_every_event_is_in_exactly_one_marker(points, zoom):
    markers = views.markers(placed(points), MapQuery(zoom=zoom), LATER_MS, {})["markers"]
    assert sum(marker["count"] for marker in markers) == len(points)
    boxes = [marker.get("bbox", [marker["lon"], marker["lat"]] * 2) for marker in markers]
    assert all(any(w <= lon <= e and s <= lat <= n for w, s, e, n in boxes) for lat, lon in points)


@pytest.mark.parametrize(("zoom", "counts"), [(10, [2]), (16, [1, 1])])
def test_neighbours_share_a_marker_until_the_map_is_close(zoom, counts):
    board = placed([(0.001, 0.001), (-0.001, -0.001)])
    assert [m["count"] for m in views.markers(board, MapQuery(zoom=zoom), LATER_MS, {})["markers"]] == counts


def test_the_antimeridian_splits_no_city():
    board = placed([(-16.8, 179.5), (-16.8, -179.5)])
    assert views.overview(board)["bbox"] == [179.5, -16.8, 180.5, -16.8]
    markers = views.markers(board, MapQuery(zoom=10, bbox="179,-17,181,-16"), LATER_MS, {})["markers"]
    assert [marker["lon"] for marker in markers] == [179.5, 180.5]


@given(
    st.permutations(
        [
            update("a", added=[cited("1")]),
            update("a", 2, added=[], status="merged", merged_into="b"),
            update("b", added=[cited("2")]),
            update("b", 2, added=[], status="merged", merged_into="c"),
            update("c", added=[cited("3")]),
            update("c", added=[cited("3")]),
        ]
    )
)
def test_merges_gather_posts_in_any_order_of_arrival(updates):
    board = board_of(updates)
    assert [post.id for post in board.posts(board.event("a"))] == ["1", "2", "3"]
    assert views.overview(board)["events"] == 1


def test_past_its_limit_the_board_forgets_the_oldest_closed_events():
    closed = [update(str(n), at=NOON + timedelta(hours=n), status="closed") for n in range(1, 11)]
    board = board_of([update("open"), *closed], max_events=10)
    assert [each.id for each in closed if board.event(each.id) is None] == ["1", "2"]
    assert (board.event("open").id, board.forgotten, board.holding("depot").sum()) == ("open", 2, 9)

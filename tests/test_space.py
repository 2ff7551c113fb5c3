import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.gazetteer import place_name, time_zone
from quadwatch.models.space import (
    cell_codes,
    distance_km,
    enclosing_quadkey,
    lat_lon,
    level_for,
    locate,
    quadkey,
    tiles_within,
    to_grid,
)
from streams import post

POSITIONS = st.tuples(st.floats(-90, 90), st.floats(-180, 180))


def grid(*positions):
    return np.array([to_grid(*position) for position in positions]).T


def test_quadkeys_are_those_of_map_tiles():
    # Tile x=3, y=5 at level 3, worked by hand: x=011 and y=101 interleave to 2, 1, 3.
    assert quadkey(int(cell_codes(*grid((-50.0, -20.0)), 3)[0])) == "213"


def test_distances():
    def km(one, other):
        return distance_km(np.array(locate(*one)), np.array(locate(*other)))

    assert km((0.0, 179.995), (0.0, -179.995)) == pytest.approx(1.112, abs=0.001)
    assert km((60.0, 10.0), (60.0, 10.02)) == pytest.approx(1.112, abs=0.001)
    assert km((90.0, 0.0), (90.0, 120.0)) == pytest.approx(0, abs=1e-9)


@given(POSITIONS)
def test_a_point_gives_its_position_back(position):
    assert math.dist(locate(*lat_lon(locate(*position))), locate(*position)) < 1e-6


@given(
    st.floats(-84, 84), st.sampled_from([0, 11.25, 179.99, 180]), st.floats(-1.3, 1.3), st.floats(-1.3, 1.3)
)
def test_a_tile_gets_every_post_within_reach_of_one_of_its_own(lat, lon, north_km, east_km):
    near = post("", 0, "", (lat, lon), north_km, east_km)
    x, y = grid((lat, float(lon)), (near["lat"], near["lon"]))
    indices, tiles = tiles_within(x, y, 9, 2.0)
    own = cell_codes(x, y, 9)
    assert {(index, own[other]) for index in (0, 1) for other in (0, 1)} <= set(
        zip(indices, tiles, strict=True)
    )


@given(st.lists(POSITIONS, min_size=1, max_size=4))
def test_the_enclosing_cell_is_the_longest_common_quadkey(positions):
    keys = [quadkey(int(code)) for code in cell_codes(*grid(*positions), 20)]
    common = max(
        (keys[0][:n] for n in range(21) if all(key.startswith(keys[0][:n]) for key in keys)), key=len
    )
    assert enclosing_quadkey([to_grid(*position) for position in positions]) == common


@given(st.floats(-80, 80))
def test_cells_have_about_the_same_size_at_any_latitude(lat):
    level = level_for(0.15, cell_codes(*grid((lat, 0.0)), 9))[0]
    assert 0.1 < 40_030 * math.cos(math.radians(lat)) / 2**level < 0.22


def test_places_are_named_offline():
    assert place_name(35.01, 135.77, 0) == "Kyoto"
    assert place_name(-40.0, -120.0, 0) == "-40.00, -120.00"
    assert time_zone(35.01, 135.77).key == "Asia/Tokyo"


@given(POSITIONS)
def test_every_position_has_a_name_and_a_zone(position):
    assert place_name(*position, 0)
    assert time_zone(*position).key

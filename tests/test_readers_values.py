"""Times, positions and ids: read rightly, or with a message that names the flag."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import msgspec
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from quadwatch.formats.readers.gcj02 import to_wgs84
from quadwatch.models.errors import InputError
from reading import NOON_MS, POSTS, ROWS, changed, json_lines, read, reasons, table

HOUR_MS = 3_600_000


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def times(*values, **given):
    posts, rejections = read(changed("time", *values), **given)
    return [post.time_ms for post in posts] + reasons(rejections)


def utc_ms(*parts):
    return int(datetime(*parts, tzinfo=UTC).timestamp()) * 1000


@pytest.mark.parametrize(
    "text",
    [
        "2015-03-27 17:30+0530",
        "2015-03-27T12:00:00+00:00Z",
        "2015-03-27 12:00:00.000 UTC",
        "Fri Mar 27 12:00:00 +0000 2015",
        "Fri, 27 Mar 2015 07:00:00 -0500",
        "March 27th, 2015 at 1:00 p.m. GMT+1",
        "2015年3月27日 20:00 +08:00",
        "1427457600",
        "1427457600.0",
        "1427457600000",
        "1427457600000000",
        "1427457600000000000",
        "1.427457600E+09",
    ],
)
def test_a_time_that_names_its_instant_needs_no_flag(text):
    assert times(text) == [NOON_MS]


@pytest.mark.parametrize(
    "text",
    [
        "2015-03-27T13:00:00",
        "2015/3/27 13:00",
        "27.03.2015 13:00",
        "3/27/15 1:00 PM",
        "27 Mar 2015 13:00:00 CET",
        "20150327130000",
        "201503271300",
        "42090.541666667",
    ],
)
def test_a_time_with_no_offset_needs_its_zone(text):
    with pytest.raises(InputError, match=r"input, line 2: .*--timezone"):
        times(text)
    assert times(text, timezone="Europe/Amsterdam") == [NOON_MS]


@pytest.mark.parametrize(
    "text",
    [
        *[
            "2015-03-27",
            "2015-03-27+01:00",
            "2015-03-27-05:00",
            "20150327",
            "42090",
            "13:00",
            "Mar 27 13:00",
            "yesterday",
            "0",
        ],
        *[
            "1.42746E+12",
            "2015-02-30 13:00",
            "2015-03-27 13:00 PM",
            "2015-03-27 13:00 EST",
            "1863-01-01 0:00",
        ],
    ],
)
def test_what_is_no_whole_time_is_rejected(text):
    assert times(text, timezone="Europe/Amsterdam") == ["impossible_time"]


def test_a_stray_time_with_no_zone_loses_only_its_post():
    assert times("2015-03-27T12:00Z", "2015-03-27T12:00") == [NOON_MS, "no_time_zone"]


def test_a_zone_can_come_from_the_position_or_the_columns_name():
    text = table([row | {"time": "2015-03-27 12:00"} for row in ROWS])
    assert [(NOON_MS - post.time_ms) / HOUR_MS for post in read(text, timezone="local")[0]] == [1, 11]
    assert [post.time_ms for post in read(text.replace("time", "Time (UTC)"))[0]] == [NOON_MS] * 2


def test_the_hours_that_clocks_skip_and_repeat_are_not_guessed():
    zone, twice = {"timezone": "Europe/Amsterdam"}, "2015-10-25 02:30"
    assert times("2015-03-29 02:30", twice, **zone) == ["impossible_time", "ambiguous_time"]
    assert times(twice, **zone, repeated_hour="first") == [utc_ms(2015, 10, 25, 0, 30)]
    assert times(twice, **zone, repeated_hour="second") == [utc_ms(2015, 10, 25, 1, 30)]
    assert times(f"{twice} CET", **zone) == [utc_ms(2015, 10, 25, 1, 30)]


def test_day_and_month_are_settled_by_another_date_or_a_flag():
    with pytest.raises(InputError, match=r"line 2: .*4 March 2015 or 3 April 2015.*--date-order"):
        times("03/04/2015 0:00Z", "05/05/2015 0:00Z")
    assert times("03/04/2015 0:00Z", date_order="month-first") == [utc_ms(2015, 3, 4)]
    assert times("03/04/2015 0:00Z", "13/04/2015 0:00Z") == [utc_ms(2015, 4, 3), utc_ms(2015, 4, 13)]
    with pytest.raises(InputError, match=r"line 3: .*unlike others"):
        times("13/04/2015 0:00Z", "04/14/2015 0:00Z")
    with pytest.raises(InputError, match="day-first or year-first"):
        times("15/03/27 0:00Z")


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.integers(5_300_000, 35_000_000), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y", "%y.%m.%d", "%d-%b-%y", "%B %d, %Y"]),
    st.sampled_from(["%H:%M", "%I:%M:%S %p"]),
    st.sampled_from(["UTC", "America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "Europe/Dublin"]),
)
def test_local_times_are_read_rightly_or_not_at_all(minutes, date_form, clock_form, zone):
    moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(minutes=minute) for minute in minutes]
    texts = [moment.astimezone(ZoneInfo(zone)).strftime(f"{date_form} {clock_form}") for moment in moments]
    try:
        posts, rejections = read(changed("time", *texts), timezone=zone)
    except InputError as error:
        assert "no other date settles it" in str(error)
    else:
        assert all(post.time_ms == minutes[int(post.id[1:])] * 60_000 for post in posts)
        assert set(reasons(rejections)) <= {"ambiguous_time"}


@pytest.mark.parametrize("write", [table, json_lines])
@pytest.mark.parametrize(("lat", "lon"), [(52.37, 4.89), (40.71, -74.0), (35.68, 139.69), (41.9, 12.5)])
def test_swapped_axes_are_noticed_whether_or_not_they_are_in_range(write, lat, lon):
    text = write([ROWS[0] | {"lat": lon, "lon": lat}])
    with pytest.raises(InputError, match="--axes swapped"):
        read(text)
    assert read(text, axes="swapped")[0] == [msgspec.structs.replace(POSTS[0], lat=lat, lon=lon)]
    assert read(write([ROWS[0] | {"lat": lat, "lon": lon}]))[1] == []


def test_posts_from_the_sea_and_one_swapped_row_do_not_stop_a_file():
    assert read(table([ROWS[0] | {"lat": 4.89, "lon": 52.37}]), axes="as-named")[0][0].lat == 4.89
    assert read(table([ROWS[0] | {"lat": 45.0, "lon": -30.0}]))[0][0].lat == 45
    posts, [rejection] = read(table([*ROWS, ROWS[0] | {"lat": 139.69, "lon": 35.68}]))
    assert posts == POSTS
    assert "--axes swapped" in rejection["detail"]


@pytest.mark.parametrize(
    "cell",
    [
        "52.37, 4.89",
        "[4.89, 52.37]",
        "POINT (4.89 52.37)",
        "{'type': 'Point', 'coordinates': [4.89, 52.37, 9]}",
    ],
)
def test_a_position_can_be_in_one_column(cell):
    row = {name: value for name, value in ROWS[0].items() if name not in ("lat", "lon")}
    assert read(table([row | {"coordinates": cell}])) == (POSTS[:1], [])


def test_no_position_is_told_from_a_wrong_one():
    _, rejections = read(changed("lat", "", "NaN", "N/A", "north", "91", "1.234,5"))
    assert reasons(rejections) == ["missing_position"] * 3 + ["impossible_position"] * 3


def test_a_small_place_gives_its_centre_and_radius_even_across_the_antimeridian():
    boxes = [[179.996, -0.003, -179.996, 0.003], [4.7, 52.3, 5.0, 52.4]]
    rows = [ROWS[0] | {"lat": None, "bbox": box} for box in boxes] + [ROWS[0] | {"bbox": boxes[1]}]
    (small, exact), rejections = read(table(rows))
    assert (small.lat, abs(small.lon), small.accuracy_m) == (0, 180, 556)  # 0.005 degrees
    assert (exact, reasons(rejections)) == (POSTS[0], ["vague_position"])


def test_gcj02_is_undone_inside_china_only():
    # The example in the README of the library coordtransform.
    assert to_wgs84(39.91640428150164, 116.41024449916938) == pytest.approx((39.915, 116.404), abs=1e-6)
    assert to_wgs84(52.37, 4.89) == (52.37, 4.89)


@pytest.mark.parametrize(
    "content",
    [
        changed("id", "5.81235E+17"),
        changed("id", "5,81235E+17"),
        changed("id", "581234567890123000", "581234567890124000"),
        json_lines([ROWS[0] | {"id": 5.812345678901235e17}]),
        json_lines([ROWS[0] | {"id": 581234567890123460 + 70 * n} for n in range(6)]),
    ],
    ids=["exponent", "with a comma", "fifteen digits", "float", "float printed whole"],
)
def test_rounded_ids_stop_the_run_until_a_flag_settles_it(content):
    with pytest.raises(InputError, match=r"rounded.*--derive-ids.*--keep-rounded"):
        read(content)
    assert len(read(content, derive_ids=True)[0][0].id) == 20
    assert read(content, keep_rounded=True)[0][0].id.startswith("5")


def test_rounded_users_are_noticed_and_ids_that_only_resemble_them_are_kept():
    with pytest.raises(InputError, match="--field user="):
        read(changed("user", "1.1038E+18"), derive_ids=True)
    ids = ["12345e67", "1000000", "581234567890123000", "581234567890123457", "1.5"]
    assert [post.id for post in read(changed("id", *ids))[0]] == ids


def test_a_derived_id_depends_on_the_post_and_not_on_the_file():
    rows = [{name: value for name, value in row.items() if name != "id"} for row in ROWS]
    rows.append(rows[0] | {"text": "other"})
    ids = [post.id for post in read(table(rows))[0]]
    assert ids == [post.id for post in read(json_lines(rows[::-1]))[0]][::-1]
    assert len(set(ids)) == 3

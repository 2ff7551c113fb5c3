"""`quadwatch state` and `read_state` as a user meets them, on the kept savepoint."""

import json
import pickle
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from make_kept_savepoint import CITY, KEPT, RECORDS
from quadwatch.api import InputError, read_state
from quadwatch.formats.savepoint import read_keyed_state, read_savepoint
from quadwatch.jobs import cli
from quadwatch.models.codec import STATE_VERSION

PLACE = ["--lat", str(CITY.lat), "--lon", str(CITY.lon)]
NOON = "2031-02-03T12:00:00+01:00"
QUERIES = [["contents"], ["regions"], ["baseline", *PLACE], ["cells"], ["cells", "--time", NOON], ["events"]]


@pytest.fixture
def state(capsys):
    """Returns stdout, or for a refusal its one line."""

    def run(*arguments, status=0):
        assert cli.main(["state", *map(str, arguments)]) == status
        out, err = capsys.readouterr()
        if status:
            assert not out and len(err.splitlines()) == 1
        return err if status else out

    return run


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(KEPT, tmp_path / "my savepoint")


def file_of(folder, stage):
    [operator] = [each for each in read_savepoint(folder).operators if each.uid == stage]
    return operator.keyed[0].data.source


def stored_state(stage):
    [operator] = [each for each in read_savepoint(KEPT).operators if each.uid == stage]
    return bytes(read_keyed_state(operator)["state"]["world"][0])


def replace_in(file, old, new):
    data = file.read_bytes()
    assert old in data and len(old) == len(new)
    file.write_bytes(data.replace(old, new))


def test_the_contents_account_for_the_whole_folder(state):
    contents = read_state(KEPT).contents()
    in_files = sum(file.stat().st_size for file in KEPT.iterdir() if file.name != "_metadata")
    assert 0 <= contents[contents.item == "all"].bytes.sum() - in_files < (KEPT / "_metadata").stat().st_size
    [region] = read_state(KEPT).regions().itertuples()
    assert RECORDS - 5 < region.posts < RECORDS
    assert region.open_events == len(read_state(KEPT).events()) > 1
    assert state(KEPT).startswith("A savepoint with ")
    assert state(KEPT / "_metadata") == state(KEPT)


@pytest.mark.parametrize("query", QUERIES, ids=" ".join)
def test_every_form_gives_the_same_rows(query, state, tmp_path):
    rows = json.loads(state(KEPT, *query, "--format", "json"))
    state(KEPT, *query, "--out", tmp_path / "rows.parquet")
    written = pd.read_parquet(tmp_path / "rows.parquet")
    arguments = [CITY.lat, CITY.lon] if query[0] == "baseline" else query[2:]
    frame = getattr(read_state(KEPT), query[0])(*arguments)

    assert len(rows) == len(written) == len(frame) > 0
    assert list(rows[0]) == list(written) == list(frame)
    for name in frame:
        if isinstance(rows[0][name], list | dict):
            assert frame[name].tolist() == [row[name] for row in rows]
        else:
            pd.testing.assert_series_equal(frame[name], written[name])
            pd.testing.assert_series_equal(
                frame[name], pd.Series([row[name] for row in rows], name=name).astype(frame[name].dtype)
            )
    assert "─" in state(KEPT, *query)


def test_cells_are_geojson_squares_around_their_baselines(state, tmp_path):
    state(KEPT, "cells", "--out", tmp_path / "new" / "cells.geojson")
    collection = json.loads((tmp_path / "new" / "cells.geojson").read_text())
    assert collection["type"] == "FeatureCollection"
    busiest = max(collection["features"], key=lambda feature: feature["properties"]["baseline"])
    cell, [ring] = busiest["properties"], busiest["geometry"]["coordinates"]
    (west, south), _, (east, north), _, last = ring
    assert last == ring[0] and west < cell["lon"] < east and south < cell["lat"] < north

    there = read_state(KEPT).baseline(cell["lat"], cell["lon"]).set_index("size").loc[cell["size"]]
    assert (there.cell, there.baseline) == (cell["cell"], pytest.approx(cell["baseline"], rel=0.01))


def test_the_city_is_busier_in_the_evening_than_before_dawn():
    def district(time):
        return read_state(KEPT).baseline(CITY.lat, CITY.lon, time).baseline.iloc[-1]

    assert district(pd.Timestamp("2025-07-01 20:00", tz="Europe/London")) > 2 * district(
        "2025-07-01T04:30+01:00"
    )
    with pytest.raises(InputError, match="no time zone"):
        district(pd.Timestamp("2025-07-01 20:00"))


@pytest.mark.parametrize("form", ["table", "json", "geojson"])
def test_a_posts_text_stays_text(form, state, copy):
    text = read_state(KEPT).events().samples[0][0]["text"].partition("@")[0].encode()  # mentions are renamed
    hostile = "\x9b2J\u202e[b]x\x1b[0m".encode()
    replace_in(file_of(copy, "track"), text, hostile + text[len(hostile) :])
    shown = state(copy, "events", "--format", form)
    assert "[b]x" in shown
    assert not {"\x9b", "\u202e", "\x1b"} & set(shown)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["baseline"], "give --lat and --lon"),
        (["baseline", "--lat", "91", "--lon", "0"], "lat goes from -90 to 90"),
        (["baseline", "--lat", "nan", "--lon", "0"], "lat goes from -90 to 90"),
        (["baseline", "--lat", "-33.9", "--lon", "151.2"], "no posts from that tile"),
        (["cells", *PLACE], "go with the query baseline"),
        (["cells", "--time", "2025-06-14 12:00"], "no time zone"),
        (["events", "--time", NOON], "--time goes with"),
        (["events", "--format", "parquet"], "needs --out"),
        (["events", "--out", "events.xlsx"], "json, geojson or parquet"),
        (["regions", "--format", "geojson"], "queries that give places"),
    ],
)
def test_a_mistake_in_the_command_gives_one_line(arguments, message, state):
    assert message in state(KEPT, *arguments, status=2)


def test_a_file_is_replaced_only_when_asked(state, tmp_path):
    out = tmp_path / "events.json"
    out.write_text("mine")
    assert "--overwrite" in state(KEPT, "events", "--out", out, status=2)
    assert "not a plain file" in state(KEPT, "--out", tmp_path, "--format", "json", "--overwrite", status=2)
    assert out.read_text() == "mine"
    state(KEPT, "events", "--out", out, "--overwrite")
    assert json.loads(out.read_text())


def test_what_is_no_savepoint_is_named_as_such(state, copy, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "does not exist" in state(tmp_path / "nothing", status=2)
    assert "on this machine" in state("s3://bucket/savepoint-1", status=2)
    assert "is not a savepoint" in state(tmp_path / "empty", status=2)
    assert f"the newest inside it is {copy}" in state(tmp_path, status=2)
    (copy / "_metadata").write_bytes(b"PAR1")
    assert "Flink did not write" in state(copy, status=2)


def test_a_file_that_is_short_or_missing_is_named(state, copy):
    file = file_of(copy, "cells")
    file.write_bytes(file.read_bytes()[:-1])
    assert f"{file.name}' has" in state(copy, status=2)
    file.unlink()
    assert f"{file.name}' is missing" in state(copy, status=2)


def test_metadata_that_is_cut_anywhere_is_refused(copy):
    whole = (KEPT / "_metadata").read_bytes()
    for size in [*range(0, len(whole), 97), len(whole) - 1]:
        (copy / "_metadata").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cut short"):
            read_state(copy)


def test_another_jobs_savepoint_is_refused(state, copy):
    replace_in(copy / "_metadata", b"\x00\x05cells", b"\x00\x05sales")
    assert "not saved by Quadwatch" in state(copy, status=2)


def test_newer_versions_are_refused(state, copy):
    stored = stored_state("track")
    replace_in(file_of(copy, "track"), stored, bytes([STATE_VERSION + 1]) + stored[1:])
    assert f"format version {STATE_VERSION + 1}" in state(copy, status=2)
    metadata = (copy / "_metadata").read_bytes()
    (copy / "_metadata").write_bytes(metadata[:7] + b"\x07" + metadata[8:])
    assert "metadata version 7" in state(copy, status=2)


def test_a_pickle_is_not_loaded(state, copy, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    stored = stored_state("track")
    replace_in(file_of(copy, "track"), stored, stored[:1] + pickle.dumps(Touch()).ljust(len(stored) - 1))
    assert "is damaged" in state(copy, status=2)
    assert not (tmp_path / "ran").exists()


def test_a_class_that_the_savepoint_names_is_not_looked_for(state, copy):
    replace_in(file_of(copy, "track"), b"StringSerializerSnapshot", b"LaunchSerializerSnapshot")
    assert "LaunchSerializerSnapshot" in state(copy, status=2)


def test_arrays_of_another_shape_do_not_reach_compiled_code(state, copy):
    replace_in(file_of(copy, "cells"), b'["history","<f4",[6]]', b'["history","<f8",[3]]')
    assert "is damaged" in state(copy, "cells", status=2)


def test_state_that_is_well_formed_but_absurd_gives_one_line(state, copy):
    stored = stored_state("track")
    at = stored.index(b"detected_ms\xcf") + len(b"detected_ms\xcf")  # the top byte of a 64-bit time
    replace_in(file_of(copy, "track"), stored, stored[:at] + b"\x7f" + stored[at + 1 :])
    assert "is damaged: its state makes no sense" in state(copy, "events", status=2)


def test_no_file_is_read_from_outside_the_folder(state, copy, tmp_path):
    file = file_of(copy, "track")
    replace_in(copy / "_metadata", file.name.encode(), b"../" + file.name[3:].encode())
    file.rename(tmp_path / file.name[3:])
    assert "is missing" in state(copy, status=2)


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(["_metadata", "track"]), st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_a_wrong_byte_gives_an_answer_or_one_line(copy, part, where, byte):
    file = copy / part if part == "_metadata" else file_of(copy, part)
    sound = file.read_bytes()
    at = int(where * len(sound))
    file.write_bytes(sound[:at] + bytes([byte]) + sound[at + 1 :])
    try:
        read_state(copy).contents()
        read_state(copy).events()
    except InputError as error:
        assert str(error).isprintable()
    finally:
        file.write_bytes(sound)


def test_it_needs_neither_java_nor_pyflink():
    code = (
        "import sys; sys.modules['pyflink'] = sys.modules['py4j'] = None\n"
        "from quadwatch.jobs.cli import main; sys.exit(main(sys.argv[1:]))"
    )
    subprocess.run([sys.executable, "-c", code, "state", KEPT], check=True, capture_output=True)


def test_a_query_for_another_methods_state_names_the_methods_that_have_it(state):
    assert "keeps no grids: only convtree and semconvtree do" in state(KEPT, "grid", status=2)

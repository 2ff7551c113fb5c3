"""Containers, tables and limits."""

import bz2
import csv
import gzip
import io
import json
import lzma
import os
import struct
import zipfile
from datetime import UTC, date, datetime, time
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from quadwatch.formats.lines import MAX_LINE_BYTES
from quadwatch.formats.posts import encode_post
from quadwatch.formats.readers import documents, order, streams, tables
from quadwatch.formats.readers.reader import Reader
from quadwatch.formats.readers.settings import DEFAULT_INPUT
from quadwatch.models.errors import InputError
from quadwatch.models.post import Post
from reading import NOON_MS, POSTS, ROWS, json_lines, read, reasons, table

IN_ONE_FOLDER = [HealthCheck.function_scoped_fixture, HealthCheck.too_slow]
HEADER = "id,time,lat,lon,user,text\n"
START = "2015-03-27T12:00:00Z,52.37,4.89,anna"


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def zipped(**members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def workbook(**sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def parquet(rows):
    file = io.BytesIO()
    pq.write_table(pa.Table.from_pylist(rows), file)
    return file.getvalue()


def features(rows):
    listed = [
        {
            "type": "Feature",
            "geometry": {"type": "Point", "coordinates": [row["lon"], row["lat"]]},
            "properties": {name: value for name, value in row.items() if name not in ("lat", "lon")},
        }
        for row in rows
    ]
    return '{"type": "FeatureCollection", "features": [\n' + ",\n".join(map(json.dumps, listed)) + "\n]}"


FORMATS = {
    "csv": lambda rows: table(rows).encode(),
    "tsv": lambda rows: table(rows, delimiter="\t").encode(),
    "semicolons": lambda rows: table(rows, delimiter=";", quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "utf-16": lambda rows: table(rows).encode("utf-16"),
    "lines": lambda rows: json_lines(rows).encode(),
    "array": lambda rows: json.dumps(rows).encode(),
    "wrapped": lambda rows: json.dumps({"count": 2, "results": rows}, indent=1).encode(),
    "as jq prints": lambda rows: "\n".join(json.dumps(row, indent=2) for row in rows).encode(),
    "geojson": lambda rows: features(rows).encode(),
    "parquet": parquet,
    "xlsx": lambda rows: workbook(posts=[list(rows[0]), *(list(row.values()) for row in rows)]),
}
PACKINGS = {
    "plain": bytes,
    "gz": lambda data: gzip.compress(data, mtime=0),
    "bz2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": lambda data: zipped(export=data),
}


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_in_every_packing_gives_the_same_posts(form):
    for pack in PACKINGS.values():
        assert read(pack(FORMATS[form](ROWS))) == (POSTS, [])


TEXTS = st.text(st.sampled_from("a \"',;\t|\n\\{}[]é火😀"), max_size=12).map(str.strip)


@settings(max_examples=150, suppress_health_check=IN_ONE_FOLDER)
@given(
    st.lists(st.tuples(st.integers(0, 7 * 10**9), st.floats(1, 90), st.floats(-180, 180), TEXTS), min_size=1),
    st.sampled_from([form for form in FORMATS if form != "xlsx"]),
)
def test_any_posts_come_back_from_any_format(drawn, form):
    posts = [Post(f"p{n}", s * 1000, lat, lon, "anna", text) for n, (s, lat, lon, text) in enumerate(drawn)]
    rows = [json.loads(encode_post(post)) for post in posts]
    assert read(FORMATS[form](rows), axes="as-named") == (posts, [])


@pytest.mark.parametrize("form", FORMATS)
@settings(max_examples=40, suppress_health_check=IN_ONE_FOLDER)
@given(st.sampled_from(["plain", "plain", *PACKINGS]), st.integers(0, 999), st.integers(0, 9), st.binary())
def test_a_damaged_file_gives_posts_rejections_or_a_message(form, packing, permille, length, damage):
    data = PACKINGS[packing](FORMATS[form](ROWS))
    start = len(data) * permille // 1000
    try:
        posts, rejections = read(data[:start] + damage + data[start + length :])
    except InputError as error:
        assert str(error).startswith("input")
    else:
        assert all(json.loads(encode_post(post))["id"] == post.id for post in posts)
        assert all(rejection["file"].startswith("input") for rejection in rejections)


@pytest.mark.parametrize("packing", list(PACKINGS)[1:])
def test_a_truncated_download_is_refused(packing):
    with pytest.raises(InputError, match="truncated"):
        read(PACKINGS[packing](table().encode())[:-9])


@pytest.mark.parametrize(
    "text",
    [
        "Posts of March\n\nExported by,someone\n" + table(),
        "[Export] of March\n" + table(),
        "sep=;\n" + table(delimiter=";").replace("52.37;4.89", "52,37;4,89").replace("-33.87", "−33,87"),
        table().replace(HEADER[:-1], "Post ID, Created_At ,LATITUDE,lng,Screen Name,caption"),
        table().replace("\r\n", "\r\n\r\n,,,,,\r\n  \r\n"),
        table().replace("\r\n", ",\r\n"),
        table().replace("text\r\n", "text,,\r\n"),
        table(lineterminator="\r", quoting=csv.QUOTE_ALL),
        table(ROWS[:1]) + "\ufeff" + table(ROWS[1:]),
        table().replace("581234567890123457", "581234567890123457.0"),
    ],
)
def test_a_table_as_people_save_it_reads_like_the_clean_one(text):
    assert read(text) == (POSTS, [])


@pytest.mark.parametrize("chunk_bytes", [7, 1 << 18])
def test_a_broken_row_names_its_line_and_spares_the_others(monkeypatch, chunk_bytes):
    monkeypatch.setattr(tables, "CHUNK_BYTES", chunk_bytes)
    rows = ['"two\nlines"', '"never closed', "fine", "one,too many", '"quoted"', '"cut off']
    posts, rejections = read("title\n" + HEADER + "\n".join(f"{n},{START},{t}" for n, t in enumerate(rows)))
    assert [post.text for post in posts] == ["two\nlines", "fine", "quoted"]
    assert [(each["line"], each["reason"]) for each in rejections] == [(n, "broken_row") for n in (5, 7, 9)]


def test_quotes_in_a_tsv_that_has_no_quoting_are_text():
    texts = ['"Fire" she said', '"opens', 'closes"']
    text = HEADER + "".join(f"{n},{START},{text}\n" for n, text in enumerate(texts))
    assert [post.text for post in read(text.replace(",", "\t"))[0]] == texts


def test_a_bare_carriage_return_stays_in_its_text():
    assert read(f"{HEADER}1,{START},a\rb\n")[0][0].text == "a\rb"


def test_another_encoding_has_to_be_named():
    data = f"{HEADER}1,{START},tea\n2,{START},café\n".encode("cp1252")
    with pytest.raises(InputError, match=r"line 3.*--encoding"):
        read(data)
    assert read(data, encoding="cp1252")[0][1].text == "café"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("time,lat,lon,who,text\n", "no column for user.*'who'.*--field user="),
        ("time,lat,lon,user,text,Lat\n", "two columns are named Lat"),
        (f"1,{START},hi\n", "none of the first 50 rows is a header"),
        ('[\n{"id": 1},\n]', "not valid JSON.*line 3"),
        (b"\xd0\xcf\x11\xe0" + bytes(20), "old or password-protected Excel"),
        (zipped(**{"a.zip": zipped(b=b"")}), "archive inside an archive"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "none of the first"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_no_file_of_posts_names_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


def test_optional_columns_are_read_from_text():
    extra = {"image_urls": "['https://x/a,b', 'https://x/c']", "is_retweet": "TRUE", "accuracy_m": "1,500 m"}
    [post], _ = read(table([ROWS[0] | extra | {"place": "NA", "urls": "https://x/article"}]))
    assert post.images == ("https://x/a,b", "https://x/c")
    assert (post.repost, post.accuracy_m, post.place) == (True, 1500, None)


def test_a_workbook_gives_its_sheets_of_posts_with_typed_cells():
    header = ["id", "Date", "Time", "lat", "lon", "user", "text"]
    data = workbook(
        notes=[["About this export"]],
        march=[["March"], [], header, [1.0, date(2015, 3, 27), time(12), 52.37, 4.89, 5, 112]],
        april=[header, [2, None, datetime(2015, 4, 1), 52.37, 4.89, 5], [3, None, date(2015, 4, 1), 1, 2, 5]],
    )
    posts, [bare_date] = read(data, timezone="UTC")
    assert posts == [
        Post("1", NOON_MS, 52.37, 4.89, "5", "112"),
        Post("2", NOON_MS + 108 * 3_600_000, 52.37, 4.89, "5", ""),
    ]
    assert (bare_date["file"], bare_date["row"], bare_date["reason"]) == ("input/april", 3, "impossible_time")
    assert read(data, timezone="UTC", sheet="march") == (posts[:1], [])


def test_parquet_gives_typed_times_nested_fields_and_geoparquet_points():
    row = {"id": 7, "time": datetime(2015, 3, 27, 12, tzinfo=UTC), "user": {"username": "anna"}, "text": None}
    point = struct.pack("<BIdd", 1, 1, 4.89, 52.37)
    posts, [rejection] = read(parquet([row | {"geometry": point}, row | {"geometry": None}]))
    assert posts == [Post("7", NOON_MS, 52.37, 4.89, "anna", "")]
    assert (rejection["row"], rejection["reason"]) == (2, "missing_position")


def test_a_folder_and_an_archive_give_their_files_of_posts():
    files = {
        "a.csv": table(ROWS[:1]),
        "b/c.JSONL": json_lines(ROWS[1:]),
        "notes.txt": "x",
        ".hidden.csv": "x",
    }
    Path("export/b").mkdir(parents=True)
    for name, content in files.items():
        Path("export", name).write_bytes(content.encode())
    assert read(Path("export")) == read(zipped(**files)) == (POSTS, [])
    assert "export/notes.txt" in Reader([Path("export")], DEFAULT_INPUT, 100).report()[-1]
    Path("empty").mkdir()
    with pytest.raises(InputError, match="holds no file"):
        read(Path("empty"))


@pytest.mark.parametrize(
    "text", [json_lines(ROWS[:1]), table(ROWS[:1]), json_lines([ROWS[0] | {"id": None}])]
)
def test_a_live_pipe_gives_a_post_before_the_next_is_written(text):
    reading, writing = os.pipe()
    os.write(writing, text.encode())
    post = next(Reader([Path(f"/dev/fd/{reading}")], DEFAULT_INPUT, 100, live=True).posts())
    os.close(reading)
    os.close(writing)
    assert post.text == POSTS[0].text


def test_a_large_document_is_read_a_member_at_a_time(monkeypatch):
    monkeypatch.setattr(documents, "MAX_RECORD_BYTES", 400)
    rows = [*ROWS, ROWS[0] | {"text": "x" * 400}]
    for text in (features(rows), json.dumps(rows), json.dumps({"photos": {"photo": rows}}, indent=1)):
        posts, [rejection] = read(text)
        assert (posts, rejection["record"], rejection["reason"]) == (POSTS, 3, "oversized")
    with pytest.raises(InputError, match="--records"):
        read(json.dumps({"mine": rows}, indent=1))
    monkeypatch.setattr(documents, "MAX_DOCUMENT_BYTES", 500)
    with pytest.raises(InputError, match="write it as JSON Lines"):
        read(features(rows))


@pytest.mark.parametrize("packing", list(PACKINGS)[1:])
def test_data_that_unpacks_past_a_limit_is_refused(monkeypatch, packing):
    monkeypatch.setattr(streams, "FREE_UNPACKED_BYTES", 1000)
    data = PACKINGS[packing](b" " * 500_000)
    with pytest.raises(InputError, match=r"input\.max_expansion"):
        read(data)
    with pytest.raises(InputError, match=r"input\.max_unpacked_gb"):
        read(data, max_expansion=10**9, max_unpacked_gb=0.0001)
    assert read(data, max_expansion=10**9) == ([], [])


@pytest.mark.parametrize("packing", ["gz", "zip"])
def test_a_flood_of_empty_lines_is_refused_long_before_it_is_large(packing):
    with pytest.raises(InputError, match=r"input\.max_expansion"):
        read(PACKINGS[packing](table().encode() + b"\n" * 10_000_000))


def test_long_lines_and_deep_nesting_are_refused():
    with pytest.raises(InputError, match="line 2: it is longer than the limit"):
        read(HEADER + "x" * 2 * MAX_LINE_BYTES)
    with pytest.raises(InputError, match="nested too deeply"):
        read("[" * 100_000)
    lines = [f'{{"lat": 1, "lng": 2, "time": {"[" * depth}{"]" * depth}}}' for depth in range(800, 1100, 2)]
    assert set(reasons(read("\n".join(lines))[1])) == {"impossible_time", "too_deep"}


@pytest.mark.parametrize("run_bytes", [2000, order.RUN_BYTES])
def test_posts_come_in_order_of_time_and_ties_in_order_of_input(monkeypatch, run_bytes):
    monkeypatch.setattr(order, "RUN_BYTES", run_bytes)
    seconds = [n * 37 % 50 for n in range(200)]
    rows = [ROWS[0] | {"id": n, "time": NOON_MS // 1000 + second} for n, second in enumerate(seconds)]
    Path("posts.csv").write_bytes(table(rows).encode())
    chunks = list(Reader([Path("posts.csv")], DEFAULT_INPUT, 100).sorted_chunks(150))
    assert [len(chunk) for chunk in chunks] == [150, 50]
    assert [int(post.id) for chunk in chunks for post in chunk] == sorted(range(200), key=seconds.__getitem__)

"""Each format, read back by another library."""

import csv
import io
import json
from datetime import UTC, datetime
from html.parser import HTMLParser

import msgspec
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.export.csv import to_csv
from quadwatch.formats.tables import Table
from quadwatch.formats.totals import total_records
from quadwatch.jobs.cli import main
from quadwatch.models.event import Check
from quadwatch.models.space import to_grid
from quadwatch.models.totals import total_counts
from updates import NOON, cited, commit, finished_run, update

MARKUP = '"><script>alert(1)</script><img src=//evil.example>'
APRIL = datetime.fromisoformat("2025-05-01T01:00:00+02:00")
MUNICH, SYDNEY = "120230", "311230"
"""Tiles 34/22 and 58/38 at level 6."""
POSTS = [(NOON, 48.1, 11.6)] * 500 + [(APRIL, 48.1, 11.6)] * 8 + [(NOON, -33.9, 151.2)] * 3
UPDATES = [
    update("fire", title="=1+1 火事"),
    update("lost"),
    update("lost", 2, [], status="merged", merged_into="fire"),
    update("fire", 2, [], added_post_ids=["lost-1-0", "lost-1-1"], posts=4, title="=1+1 火事"),
    update("party", title="SECRET", added=[cited("p", text="SECRET")]),
    update("party", 2, [], private=True, title="", category="birthday", posts=3, place="SECRET"),
    update(
        MARKUP,
        added=[cited("1", text=MARKUP, url="javascript:alert(1)"), cited("2", url=f"https://a.b/{MARKUP}")],
        at=APRIL,
        evidence={MARKUP: Check("pass", {MARKUP: 1.0})},
        **dict.fromkeys(("title", "place", "category"), MARKUP),
    ),
]


@pytest.fixture
def export(tmp_path):
    run = finished_run(tmp_path / "run", UPDATES)
    rows = np.array([(int(1000 * time.timestamp()), *to_grid(lat, lon)) for time, lat, lon in POSTS])
    (run / "totals.jsonl").write_bytes(
        msgspec.json.Encoder().encode_lines(total_records(total_counts(*rows.T)))
    )

    def export(name, *flags, run=run):
        assert main(["export", str(run), "--out", str(tmp_path / name), *flags]) == 0
        return tmp_path / name

    return export


def test_tables_hold_the_final_form_of_public_events_only(export):
    features = json.loads(export("a.geojson").read_bytes())["features"]
    assert features[0]["geometry"] == {"type": "Point", "coordinates": [11.6, 48.1]}
    assert features[0]["properties"]["post_ids"] == ["fire-1-0", "fire-1-1", "lost-1-0", "lost-1-1"]
    frames = [pd.DataFrame(each["properties"] for each in features), pd.read_parquet(export("a.parquet"))]
    frames.append(pd.read_csv(export("a.csv")))
    frames.append(pd.read_csv(export("b.csv", "--semicolons"), sep=";", decimal=","))
    for frame in frames:
        assert frame[["id", "posts", "lat"]].values.tolist() == [["fire", 4, 48.1], [MARKUP, 2, 48.1]]
    assert frames[1].start[1] == datetime(2025, 4, 30, 23, tzinfo=UTC)
    assert frames[2].local_start[1] == "2025-05-01 01:00:00"
    assert (frames[2].title[0], frames[2].cell[0]) == ("'=1+1 火事", "'1202300020113")


@given(st.text('=+-@＝1a ,;"\t\r\n', max_size=8), st.booleans(), st.sampled_from(",;\t"))
def test_no_cell_starts_a_formula_whichever_delimiter_the_spreadsheet_expects(text, semicolons, expected):
    data = to_csv(Table({"id": str, "text": str}, [{"id": "x", "text": text}]), semicolons)
    assert data.startswith(b"\xef\xbb\xbf")
    _, row = csv.reader(io.StringIO(data.decode(), newline=""), delimiter=expected)
    assert not any(cell.startswith(tuple("=+-@＝")) for cell in row)


def test_counts_include_private_occasions_and_cells_with_no_event(export, tmp_path):
    columns = ["cell", "month", "category", "events", "event_posts", "all_posts", "events_per_1000_posts"]
    expected = [
        [MUNICH, "2025-03", "birthday", 1, 3, 500, 2.0],
        [MUNICH, "2025-03", "fire", 1, 4, 500, 2.0],
        [MUNICH, "2025-04", MARKUP, 1, 2, 8, 125.0],
        [SYDNEY, "2025-03", None, 0, 0, 3, 0.0],
    ]
    flags = "--format", "counts", "--level", "6"
    assert pd.read_parquet(export("a.parquet", *flags))[columns].values.tolist() == expected

    commit(tmp_path / "live", UPDATES)
    posts = [
        {"id": str(n), "time": time.isoformat(), "lat": lat, "lon": lon, "user": "u", "text": ""}
        for n, (time, lat, lon) in enumerate(POSTS)
    ]
    (tmp_path / "posts.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(posts))
    squares = export("a.geojson", *flags, "--posts", str(tmp_path / "posts.jsonl"), run=tmp_path / "live")
    features = json.loads(squares.read_bytes())["features"]
    assert [[each["properties"][name] for name in columns] for each in features] == expected
    assert features[0]["geometry"]["coordinates"][0][0][0] == 34 * 360 / 64 - 180


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.texts = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_markup_stays_text_in_a_report_that_loads_nothing(export):
    text = export("report.html").read_text()
    page = Page(text)
    assert not page.tags & {"script", "img", "link", "iframe"}
    assert page.texts.count(MARKUP) >= 5
    links = {value for name, value in page.attributes if name in ("href", "src")}
    assert links == {"#e-fire", f"#e-{MARKUP}", f"https://a.b/{MARKUP}"}
    assert "birthday" in page.texts
    assert "SECRET" not in text


def test_a_run_with_no_event_gives_empty_files_with_their_columns(export, tmp_path):
    run = finished_run(tmp_path / "empty", [])
    assert json.loads(export("a.geojson", run=run).read_bytes())["features"] == []
    assert "title" in pd.read_csv(export("a.csv", run=run))
    assert "title" in pd.read_parquet(export("a.parquet", run=run))
    assert "No public event" in export("a.html", run=run).read_text()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("", "give --format"),
        ("--format parquet", "needs --out"),
        ("--format csv --out a.xlsx", "end the name with .csv"),
        ("--format csv --out updates.jsonl", "already exists"),
        ("--format counts", "give --posts"),
        ("--format html --level 17", "from 1 to 16"),
        ("--format csv --kafka a:1", "not both"),
    ],
)
def test_a_mistake_gets_one_line(tmp_path, monkeypatch, capsys, flags, message):
    monkeypatch.chdir(finished_run(tmp_path, UPDATES))
    assert main(["export", ".", *flags.split()]) == 2
    assert message in capsys.readouterr().err

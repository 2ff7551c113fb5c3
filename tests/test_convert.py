import json
import os
import subprocess
from pathlib import Path

import pytest
from commands import QUADWATCH
from reading import ROWS, changed, json_lines, table


@pytest.fixture
def convert(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda line, text="": subprocess.run(
        [QUADWATCH, "convert", *line.split()],
        input=text,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C", "TZ": "America/New_York"},
    )


def test_files_and_stdin_come_out_sorted_with_every_record_accounted_for(convert):
    Path("late.jsonl").write_text(json_lines([ROWS[1] | {"repost": True}]))
    result = convert("late.jsonl - --rejected out", table([ROWS[0], ROWS[1] | {"lat": ""}]))
    assert list(map(json.loads, result.stdout.splitlines())) == [
        ROWS[0] | {"time": "2015-03-27T12:00:00Z"},
        ROWS[1] | {"repost": True},
    ]
    assert "Read 3 records: 2 used, 1 rejected, 1 of them for want of a location" in result.stderr
    rejection = json.loads(Path("out").read_text())
    assert (rejection["id"], rejection["file"], rejection["line"]) == ("007", "/dev/stdin", 3)


def test_the_flag_that_a_message_names_settles_it(convert):
    text = changed("time", "03/04/2015 12:00").replace("user", "who")
    line = "- --rejected out"
    for flag in ("--field user=who", "--date-order day-first", "--timezone Europe/Amsterdam"):
        result = convert(line, text)
        assert (result.returncode, result.stdout, result.stderr.count("\n")) == (2, "", 1)
        assert flag.partition("=")[0] in result.stderr
        line += f" {flag}"
    assert json.loads(convert(line, text).stdout)["time"] == "2015-04-03T10:00:00Z"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("- --timezone Mars/Olympus", "no time zone"),
        ("- --encoding rot13", "no encoding"),
        ("- --field colour=red", "NAME=COLUMN"),
        ("-", "no post could be read"),
    ],
)
def test_a_mistake_gives_its_cause(convert, line, cause):
    result = convert(line, changed("time", "never"))
    assert (result.returncode, result.stdout) == (2, "")
    assert cause in result.stderr.splitlines()[-1]


def test_a_file_of_posts_without_locations_is_no_mistake(convert):
    result = convert("-", changed("lat", ""))
    assert (result.returncode, result.stdout) == (0, "")

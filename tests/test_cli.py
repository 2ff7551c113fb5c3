"""The command line, as far as it goes without starting Flink."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
from commands import QUADWATCH
from quadwatch.formats.results import Results
from quadwatch.formats.settings_file import read_settings
from quadwatch.jobs.display import MAX_TABLE_ROWS, show_results
from quadwatch.jobs.settings import RunSettings

EVENT = {
    **{"status": "closed", "start": "2015-03-27T09:38:52+01:00", "title": "Fire", "place": "Dam"},
    **{"category": "fire", "posts": 3, "authors": 2, "confidence": 0.9},
}


@pytest.fixture
def quadwatch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("empty.jsonl").touch()
    return lambda line, **how: subprocess.run(
        [QUADWATCH, *line.split()], capture_output=True, text=True, **how
    )


def refusal(result):
    assert (result.returncode, result.stdout) == (2, "")
    assert "Traceback" not in result.stderr
    return result.stderr.splitlines()[-1]


def shown(capsys, events, used=10, cells=None, track=None):
    stages = {"cells": cells or {}, "track": track or {}}
    summary = {"read": 10, "used": used, "rejected": 10 - used, "rejected_by_reason": {}, "stages": stages}
    show_results(Results(events, [], [], summary), None)
    return capsys.readouterr().out


def test_help_loads_no_heavy_library():
    code = (
        "import sys, quadwatch.jobs.cli as c; c.main([]); sys.exit(bool({'numpy', 'rich'} & {*sys.modules}))"
    )
    assert "detect" in subprocess.check_output([sys.executable, "-c", code], text=True)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("detect empty.jsonl", "--out"),
        ("detect nothing.jsonl --out run", "nothing.jsonl: No such file"),
        ("detect empty.jsonl --out empty.jsonl/run", "is a file"),
        ("detect empty.jsonl --out run --method magic", "default"),
        ("detect empty.jsonl --out run --parallelism 0", ">= 1"),
        ("detect empty.jsonl --out run --config nothing.yaml", "nothing.yaml: No such file"),
        ("simulate --out run --posts 1", "--posts must be"),
        ("evaluate empty.jsonl empty.jsonl .", "not the folder of a run"),
    ],
)
def test_a_mistake_gives_one_line_and_writes_nothing(quadwatch, line, cause):
    assert cause in refusal(quadwatch(line))
    assert not Path("run").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("job:\n  paralelism: 2", "no setting job.paralelism (did you mean job.parallelism?)"),
        ("parallelism: 2", "did you mean job.parallelism?"),
        ("job:\n  heap_mb: lots", "job.heap_mb: Expected `int`"),
        ("job:\n\theap_mb: 1", "not valid YAML: line 2"),
        ("- job", "expected sections"),
    ],
)
def test_a_bad_setting_is_named(quadwatch, text, cause):
    Path("settings.yaml").write_text(text)
    assert cause in refusal(quadwatch("detect empty.jsonl --out run --config settings.yaml"))


@pytest.mark.parametrize("text", ["", "job:\n  # parallelism: 2\n", "\ufeffkafka:\r\n  lateness_s: 3e1\r\n"])
def test_what_a_settings_file_leaves_out_keeps_its_default(tmp_path, text):
    (tmp_path / "settings.yaml").write_bytes(text.encode())
    assert read_settings(tmp_path / "settings.yaml", RunSettings) == RunSettings()


def test_without_java_one_line_says_what_to_install(tmp_path):
    code = f"import sys, quadwatch.jobs.cli as c; sys.prefix = {str(tmp_path)!r}; sys.exit(c.main(['setup']))"
    result = subprocess.run([sys.executable, "-c", code], env={"PATH": ""}, capture_output=True, text=True)
    assert "openjdk-17" in refusal(result)


@pytest.mark.parametrize("line", ["detect empty.jsonl --out run", "simulate --posts 200 --out run"])
def test_results_are_replaced_only_on_request(quadwatch, line):
    assert quadwatch(line).returncode == 0
    assert "--overwrite" in refusal(quadwatch(line))
    assert quadwatch(f"{line} --overwrite").returncode == 0


def test_a_pipe_of_undatable_posts_gives_rejections_and_says_so(quadwatch):
    result = quadwatch("detect /dev/stdin --out run", input='{"id": 1}\n{"id": 2}\n')
    assert "every post was rejected" in result.stdout
    assert "2 missing_time" in result.stdout
    assert json.loads(Path("run/summary.json").read_text())["rejected"] == 2


def test_evaluate_prints_a_table_or_json(quadwatch):
    quadwatch("simulate --out city --posts 500 --events 2 --seed 1")
    line = "evaluate city/truth.jsonl city/posts.jsonl empty.jsonl --list"
    assert quadwatch(line).stdout.count("missed: ") == 2
    assert len(json.loads(quadwatch(f"{line} --json").stdout)["mistakes"]) == 2


def test_text_from_posts_cannot_steer_the_terminal(capsys):
    output = shown(capsys, [EVENT | {"title": "[red]a[/b] :fire: \x1b[2J\x9b1m\u202e\r\nb", "place": "\x07"}])
    assert "[red]a[/b] :fire: [2J 1m b" in output
    assert not set(output) & set("\x1b\x9b\u202e\r\x07")


def test_a_long_table_keeps_the_surest_events(capsys):
    events = [EVENT | {"title": "Doubtful", "confidence": 0.5}, EVENT | {"status": "merged"}]
    output = shown(capsys, events + [EVENT] * MAX_TABLE_ROWS)
    assert "Doubtful" not in output
    assert f"Found {MAX_TABLE_ROWS + 1} events, and 1 more" in output


def test_no_events_comes_with_the_stage_where_the_posts_ran_out(capsys):
    assert "at the cells stage" in shown(capsys, [])
    assert "no cluster" in shown(capsys, [], cells={"candidates": 4})
    assert "2 clusters" in shown(capsys, [], cells={"candidates": 4}, track={"clusters": 2})

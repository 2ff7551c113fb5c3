import gzip
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from quadwatch.jobs.evaluate import evaluate
from quadwatch.jobs.simulate import write_city
from quadwatch.models.errors import InputError
from quadwatch.models.scoring import MINUTE_MS, Known, Revision, Sighting, score
from quadwatch.models.simulation import City

# A post's id is one letter. Post `a` is from minute 0, `b` from minute 1, and so on, each by its own author.
POSTS = {letter: Sighting(minute * MINUTE_MS, letter) for minute, letter in enumerate("abcdefghijwxyz")}
TRUTH = [
    Known("Fire", True, "fire", "abcdef"),
    Known("Talk", True, "conference", "gh"),
    Known("Pagers", False, "incident", "ij"),
]


def scored(*revisions, posts=POSTS):
    return score(TRUTH, posts, [Revision(name, minute * MINUTE_MS, ids) for name, minute, ids in revisions])


def tally(report):
    return {name: n for name in ("found", "false", "duplicate", "ignored") if (n := report.figures[name])}


@pytest.mark.parametrize(
    ("post_ids", "outcome"),
    [
        ("ab", "found"),
        ("abxy", "found"),
        ("abxyz", "false"),
        ("a", "false"),
        ("", "false"),
        ("ij", "ignored"),
    ],
)
def test_a_match_needs_two_posts_and_half_of_the_detection(post_ids, outcome):
    assert tally(scored(("e", 20, post_ids))) == {outcome: 1}


def test_a_detection_that_drifts_is_judged_by_its_final_form():
    assert tally(scored(("e", 5, "ab"), ("e", 20, "xyz"))) == {"false": 1}


def test_an_even_split_goes_to_the_earlier_entry():
    assert scored(("e", 20, "ghab")).mistakes == ["missed: Talk (2 authors)"]


def test_duplicates_and_false_alarms_cost_precision_and_are_listed():
    report = scored(("e2", 9, "def"), ("e1", 5, "ab"), ("e3", 20, "xy"), ("e4", 20, "ij"))
    assert report.figures == {
        "events": 2,
        "found": 1,
        "false": 1,
        "duplicate": 1,
        "ignored": 1,
        "precision": 0.333,
        "recall": 0.5,
        "f1": 0.4,
        "recall_2_authors": 0,
        "recall_5plus_authors": 1,
        "recall_incidents": 1,
        "coverage": 0.5,
        "median_delay_min": 3,
        "median_delay_from_first_post_min": 5,
    }
    assert report.mistakes == [
        "missed: Talk (2 authors)",
        "duplicate: e2 repeats Fire",
        "false: e3 (2 posts)",
    ]


def test_delay_ends_at_the_first_revision_that_matches():
    assert scored(("e", 3, "a"), ("e", 12, "b"), ("e", 30, "cd")).figures["median_delay_min"] == 10


def test_delay_counts_authors_rather_than_posts():
    posts = POSTS | {"b": Sighting(MINUTE_MS, "a")}
    assert scored(("e", 10, "abcd"), posts=posts).figures["median_delay_min"] == 7


def test_a_report_before_the_third_author_has_no_delay():
    assert scored(("e", 1, "ab")).figures["median_delay_min"] == 0


def test_no_detections_score_zero_with_no_delay():
    figures = scored().figures
    assert (figures["f1"], figures["coverage"], figures["median_delay_min"]) == (0, 0, None)


@settings(derandomize=True)
@given(
    st.lists(st.tuples(st.sampled_from("123"), st.text(list(POSTS), max_size=5)), max_size=8), st.randoms()
)
def test_every_detection_counts_once_whatever_the_order_of_lines(additions, random):
    revisions = [(name, minute, ids) for minute, (name, ids) in enumerate(additions)]
    report = scored(*revisions)
    assert sum(tally(report).values()) == len({name for name, _ in additions})
    assert scored(*random.sample(revisions, len(revisions))) == report


def at(minute):
    return f"2025-06-13T10:{minute:02}:00+01:00"


def write(path, *lines):
    path.write_text("".join((line if isinstance(line, str) else json.dumps(line)) + "\n" for line in lines))


@pytest.fixture
def run(tmp_path):
    posts = [
        {"id": x, "time": at(i), "lat": 1, "lon": 2, "user": x, "text": "hi"} for i, x in enumerate("abc")
    ]
    write(tmp_path / "posts.jsonl", *posts)
    write(tmp_path / "truth.jsonl", {"name": "Fire", "kind": "event", "post_ids": ["a", "b"]})
    write(tmp_path / "events.jsonl", {"id": "e", "detected_at": at(2), "post_ids": ["a", "b"]})
    write(
        tmp_path / "updates.jsonl",
        {"id": "e", "updated_at": at(2), "added_post_ids": ["a"]},
        {"id": "e", "updated_at": at(6), "added_post_ids": ["b"]},
    )
    return tmp_path


def evaluated(run, detections="", posts=("posts.jsonl",)):
    return evaluate(run / "truth.jsonl", [run / name for name in posts], run / detections)


@pytest.mark.parametrize(("detections", "delay_min"), [("", 5), ("updates.jsonl", 5), ("events.jsonl", 1)])
def test_a_folder_is_scored_by_its_updates(run, detections, delay_min):
    assert evaluated(run, detections).figures["median_delay_min"] == delay_min


def test_a_folder_with_no_results_is_refused(run):
    (run / "empty").mkdir()
    with pytest.raises(InputError, match="not the folder of a run"):
        evaluated(run, "empty")


def test_posts_may_be_split_gzipped_repeated_and_broken(run):
    expected = evaluated(run)
    first, *rest = (run / "posts.jsonl").read_bytes().splitlines()
    broken = [b"{", b"[1]", b'{"id": "\xff", "time": "", "user": ""}', first.replace(b"10:00", b"25:00")]
    repeat = first.replace(b"10:00", b"10:59")
    (run / "one.gz").write_bytes(gzip.compress(b"\n".join([*broken, repeat, *rest])))
    (run / "two").write_bytes(b"\n".join([first, repeat]))
    assert evaluated(run, posts=["one.gz", "two"]) == expected


def test_a_post_that_only_the_runs_own_parser_can_read_is_found(run):
    expected = evaluated(run)
    posts = (run / "posts.jsonl").read_text()
    (run / "posts.jsonl").write_text(posts.replace('"hi"', r'"half an emoji \ud83d", "accuracy_m": NaN'))
    assert evaluated(run) == expected


def test_a_known_post_on_a_broken_line_only_lowers_coverage(run):
    write(run / "truth.jsonl", {"name": "Fire", "post_ids": ["a", "b", "c"]})
    (run / "posts.jsonl").write_bytes((run / "posts.jsonl").read_bytes()[:-5])
    figures = evaluated(run).figures
    assert (figures["f1"], figures["coverage"]) == (1, 0.667)


@pytest.mark.parametrize(
    ("file", "line", "message"),
    [
        ("truth.jsonl", "{", "not a known event"),
        ("truth.jsonl", {"name": "Fire"}, "post_ids"),
        ("truth.jsonl", {"name": "Fire", "post_ids": ["z"]}, "none of this event"),
        ("truth.jsonl", {"name": "Fire", "post_ids": ["a"] * 300_000}, "over the limit"),
        ("updates.jsonl", [1], "not an update or an event"),
        ("updates.jsonl", {"id": "e", "added_post_ids": []}, "updated_at"),
        ("updates.jsonl", {"id": "e", "updated_at": "noon", "added_post_ids": []}, "'noon'"),
        ("updates.jsonl", {"id": "e", "updated_at": at(9), "added_post_ids": ["z"]}, "post z is in none"),
        ("updates.jsonl", {"id": "e", "updated_at": at(1), "added_post_ids": ["c"]}, "written after"),
    ],
)
def test_a_bad_line_is_named_by_file_and_number(run, file, line, message):
    write(run / file, "", line)
    with pytest.raises(InputError, match=f"{file}:2: .*{message}"):
        evaluated(run)


def test_the_truth_of_a_simulated_city_scores_perfectly_against_itself(tmp_path):
    write_city(City(posts=2000, events=6), tmp_path)
    truth = map(json.loads, (tmp_path / "truth.jsonl").read_text().splitlines())
    write(tmp_path / "events.jsonl", *(e | {"id": i, "detected_at": e["end"]} for i, e in enumerate(truth)))
    report = evaluated(tmp_path)
    assert (report.figures["found"], report.figures["f1"], report.figures["coverage"]) == (6, 1, 1)
    assert report.mistakes == []

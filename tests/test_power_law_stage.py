"""The verify stage on small streams: what it finds, when, and what it promises its driver."""

import random
from itertools import groupby

import numpy as np
import pytest
from quadwatch.api import detect
from quadwatch.models.codec import decode, encode
from quadwatch.models.context.stage import Context
from quadwatch.models.parse import Terms
from quadwatch.models.power_law import detection
from quadwatch.models.power_law.embedding import Embedding, Words
from quadwatch.models.power_law.keywords import Lexicon, WindowTerms
from quadwatch.models.power_law.retraining import Retrainer
from quadwatch.models.power_law.settings import PowerLawSettings
from quadwatch.models.power_law.stage import Verify, VerifyState
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS, step_end_ms
from streams import START, everyday, filler, holding, parsed, post

START_MS = int(START.timestamp() * 1000)
BURSTY = [1, 1, 2, 1, 9, 1, 3, 1, 1, 2, 1, 17, 1, 4, 1, 1, 2, 1, 1, 5]
"""Posts in each minute."""


def burst(minute, counts=BURSTY, text="warehouse blaze at kelder #kelderfire", name="fire", **fields):
    draw = random.Random(name)
    minutes = np.repeat(minute + np.arange(len(counts)), counts).tolist()
    return [
        post(f"{name}{i}", at + 0.5, f"{text} {filler(draw, 1)}", north_km=draw.uniform(0, 0.2), **fields)
        for i, at in enumerate(minutes)
    ]


def annotated(posts):
    """As the context stage sends them to the root."""
    context = Context(Settings())
    [(region, batch)] = Terms(Settings())(parsed(posts)).messages
    return dict(context.process(context.start(region), [batch], 0).messages)["world/"]


class Run:
    """Calls the stage as Flink does, also at each wake time. `restart` moves it to a new stage every call."""

    def __init__(self, posts, batch_minutes=10**9, restart=False, **chosen):
        self.settings, self.restart = Settings(power_law=PowerLawSettings(**chosen)), restart
        self.stage, self.state, self.wake_ms, self.findings = Verify(self.settings), None, None, []
        batch = annotated(posts)
        times_ms = batch.posts["time_ms"].tolist()
        for _, part in groupby(range(len(batch)), lambda i: times_ms[i] // (batch_minutes * STEP_MS)):
            indices = np.array(list(part))
            now_ms = step_end_ms(times_ms[indices[0]])
            self.wait_until(now_ms - 1)
            self.call([batch.take(indices)], now_ms)

    def wait_until(self, time_ms):
        while self.wake_ms is not None and self.wake_ms <= time_ms:
            self.call([], self.wake_ms)
        return self

    def finish(self):
        return self.wait_until(2**62).findings

    def call(self, messages, now_ms):
        if self.restart:
            self.stage = Verify(self.settings)
        state = self.stage.start("world/") if self.state is None else decode(self.state, VerifyState)
        output = self.stage.process(state, messages, now_ms)
        assert output.finished or output.wake_ms > now_ms
        self.state, self.wake_ms = None if output.finished else encode(state), output.wake_ms
        for _, found in output.messages:
            ids = [each.id for each in found.batch.originals()]
            for finding in found.findings:
                assert found.batch.posts["time_ms"].max() < finding.step_ms
                minute = (finding.step_ms - START_MS) // STEP_MS
                self.findings.append((minute, {ids[i] for i in finding.posts}, finding.evidence))


@pytest.fixture(scope="module")
def town():
    return everyday(600, 8) + burst(245)


def test_a_burst_is_found_ten_minutes_after_each_query_window_for_as_long_as_six_of_them_hold_it(town):
    findings = Run(town).finish()
    assert [minute for minute, _, _ in findings] == [280, 310, 340, 370, 400, 430]
    _, ids, evidence = findings[0]
    assert len([each for each in ids if each.startswith("fire")]) > 0.8 * max(len(ids), sum(BURSTY))
    assert {name: check.verdict for name, check in evidence.items()} == dict.fromkeys(
        ("power_law", "verification", "pruning"), "pass"
    )


def test_the_findings_of_every_round_are_one_event(town):
    [event] = holding(detect(town, {"method": "power-law"}), burst(245))
    assert event["detected_at"] == "2025-03-03T05:40:00+01:00"
    assert event["evidence"].keys() == {"power_law", "verification", "pruning"}


def test_clustering_is_done_once_on_keywords_and_then_on_each_longer_window(monkeypatch):
    sizes, search = [], detection.search_threshold
    monkeypatch.setattr(detection, "search_threshold", lambda each: sizes.append(len(each)) or search(each))
    later = [post(f"later{minute}", minute, f"word{minute}") for minute in (30, 34.9, 35, 39.9, 40)]
    Run(burst(5) + later).wait_until(START_MS + 41 * STEP_MS)
    assert sizes == [sum(BURSTY), sum(BURSTY) + 2, sum(BURSTY) + 4]


@pytest.mark.parametrize("minute", [31, 36])
def test_a_candidate_that_either_verification_window_swamps_is_removed(minute):
    flood = burst(minute, [70], name="flood")
    assert Run(burst(5), max_depth=0).wait_until(START_MS + 40 * STEP_MS).findings != []
    assert Run(burst(5) + flood, max_depth=0).wait_until(START_MS + 40 * STEP_MS).findings == []


@pytest.mark.parametrize(
    ("counts", "found_by"),
    [
        (BURSTY, ["p_value", "pass", "fail"]),
        ([1] * 14 + [2, 2], ["p_value", "pass"]),
        ([1] * 20, ["pass"]),
        ([1, 6] * 10, []),
    ],
)
def test_the_setting_decides_where_the_test_abstains(monkeypatch, counts, found_by):
    monkeypatch.setattr(detection, "search_threshold", lambda each: (np.zeros(len(each), int), 1.0))
    posts = burst(5, counts)
    found = [
        each for each in ("p_value", "pass", "fail") if Run(posts, on_abstain=each, max_depth=0).finish()
    ]
    assert found == found_by


def test_posts_on_one_point_are_one_finding():
    findings = Run([each | {"lat": 48.1, "lon": 11.6} for each in burst(5)]).finish()
    assert [minute for minute, _, _ in findings] == [40, 70, 100, 130, 160, 190]


@pytest.mark.parametrize(
    ("posts", "chosen"),
    [
        (burst(5, user="one author"), {}),
        (burst(5, text="warehouse blaze at kelder"), {}),
        (burst(5, text="warehouse blaze at kelder #München"), {}),
        (burst(5), {"excluded": ("#KelderFire",)}),
        ([each | {"text": "🔥"} for each in burst(5)], {}),
        (burst(5, [1]), {}),
    ],
    ids=["one author", "no tags", "the city's name", "listed", "no terms", "one post"],
)
def test_these_are_no_event(posts, chosen):
    assert Run(posts, **chosen).finish() == []


def test_what_was_common_before_the_window_is_no_keyword_and_no_telling_tag():
    usual = [post(f"usual{i}", i, f"the #daily word{i}") for i in range(20)]
    batch = annotated(usual + [post(f"new{i}", 300 + i, "the blaze #daily #fire") for i in range(8)])
    terms, embedding = WindowTerms(batch.tail(20), set(), Lexicon()), Embedding(Words.empty())
    assert terms.telling_tags == [{"fire"}] * 8
    vectors = terms.vectors(embedding)
    assert vectors.keywords[7] == pytest.approx(embedding(["blaze", "daily", "fire"]).mean(axis=0), abs=1e-6)
    whole = embedding(["the", "blaze", "daily", "fire"]).mean(axis=0)
    assert vectors.texts[7] == pytest.approx(whole, abs=1e-6)


def test_batches_restarts_and_a_cut_change_nothing_across_a_retraining():
    posts = everyday(500, 5) + burst(125) + burst(215, text="the derby has begun #derby", name="match")
    chosen = {"retrain_hours": 3, "retrain_lag_minutes": 45, "sample_posts": 25}
    whole = Run(posts, **chosen).finish()
    assert whole != Run(posts, sample_posts=25).finish()
    assert Run(posts, 1, **chosen).finish() == whole
    assert Run(posts, 47, restart=True, **chosen).finish() == whole
    cut = Run([each for each in posts if each["time"] < post("", 250, "")["time"]], **chosen)
    assert cut.wait_until(START_MS + 250 * STEP_MS).findings == [each for each in whole if each[0] <= 250]


def test_a_training_takes_the_24_hours_before_it_and_has_effect_after_the_lag():
    def day(number, text):
        return [post(f"{number}-{i}", number * 1440 + i * 14, text) for i in range(100)]

    retrainer = Retrainer(Settings())
    state, midnight_ms = retrainer.start(), START_MS + 2880 * STEP_MS
    retrainer.add(state, annotated(day(0, "old news") + day(1, "fresh talk") + day(2, "yet unsaid")))
    retrainer.advance("world", state, midnight_ms - 1, midnight_ms)
    retrainer.embedding("world", state, midnight_ms + 59 * STEP_MS)
    assert state.learnt.words == []
    retrainer.embedding("world", state, midnight_ms + 60 * STEP_MS)
    assert state.learnt.words == ["fresh", "talk"]


def test_a_dense_stream_is_sampled_and_all_state_is_freed_in_time():
    run = Run(everyday(3000, 1), sample_posts=20)
    state = decode(run.state, VerifyState)
    assert (len(state.window), len(state.words.lines)) == (12 * 20, 12 * 100)
    assert len(decode(run.wait_until(START_MS + 220 * STEP_MS).state, VerifyState).window) == 0
    assert decode(run.wait_until(START_MS + 1501 * STEP_MS).state, VerifyState).words.lines == []
    assert run.wait_until(START_MS + 61 * 1440 * STEP_MS).state is None


def test_months_of_silence_have_the_same_effect_inside_a_batch_as_between_two():
    posts = everyday(200, 2) + burst(70 * 1440 + 5)
    together, apart = Run(posts), Run(posts, 1440)
    assert together.state == apart.state
    assert together.finish() == apart.finish() != []


def test_what_was_learnt_is_dropped_when_the_starting_model_changes(tmp_path):
    (tmp_path / "words.vec").write_text("2 3\nfire 1 0 0\nblaze 0 1 0\n")
    run = Run(burst(5))
    run.stage = Verify(Settings(power_law=PowerLawSettings(word_vectors=str(tmp_path / "words.vec"))))
    assert run.wait_until(START_MS + 40 * STEP_MS).findings != []
    assert decode(run.state, VerifyState).words.learnt.vectors.shape == (0, 3)


def test_a_training_must_take_effect_before_the_next_begins():
    with pytest.raises(ValueError, match="retrain_lag_minutes"):
        PowerLawSettings(retrain_hours=1, retrain_lag_minutes=61)


def test_posts_from_bots_are_left_out():
    batch, stage = annotated(burst(5)), Verify(Settings())
    batch.posts["bot"] = True
    output = stage.process(stage.start("world/"), [batch], START_MS + 6 * STEP_MS)
    assert (output.finished, output.messages) == (True, [])

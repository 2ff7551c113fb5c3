"""What the tracker makes of findings, trusted accounts and a trained classifier."""

import json

from quadwatch.api import detect, run
from quadwatch.jobs.cli import main
from quadwatch.models.candidates import Candidates, Finding
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS, step_end_ms
from streams import FIRE, everyday, group, holding, parsed, post

TRUSTING = {"events": {"trusted_accounts": ["@Fire_Service"]}}
CONCERT = [
    "the band is on stage #velvetowls",
    "live music tonight #velvetowls",
    "#velvetowls concert, encore",
]


def tracked(*groups):
    """The final posts of each event that stays, when findings name these posts, one finding a step."""
    pipeline = Pipeline(Settings())
    context, _, track = pipeline.stages
    posts = parsed([post(str(i), 0, f"word{i}", north_km=i**2) for i in range(12)])
    batch = dict(context.process(context.start("world"), [pipeline.terms(posts).messages[0][1]], 0).messages)[
        "world/"
    ]
    place = {int(each.id): i for i, each in enumerate(batch.originals())}
    now_ms, state = step_end_ms(posts[0].time_ms), track.start("world")
    findings = [
        Finding(now_ms + i * STEP_MS, [place[n] for n in each], 0.4, {}) for i, each in enumerate(groups)
    ]
    track.process(state, [Candidates.found(batch, findings)], now_ms)
    return sorted(sorted(map(int, state.clusters[key].post_ids)) for key in state.reports)


def test_a_finding_continues_the_events_with_which_it_shares_half_its_posts():
    assert tracked([0, 1, 2], [1, 2, 3]) == [[0, 1, 2, 3]]
    assert tracked([0, 1], [10, 11], [0, 1, 10, 11]) == [[0, 1, 10, 11]]
    assert tracked([0, 1, 2], [2, 10, 11]) == [[0, 1, 2], [10, 11]]


def test_a_trusted_post_opens_an_unconfirmed_event_which_witnesses_confirm():
    call = post("call", 595, "Crews are at a fire at the Kelder warehouse #kelderfire", user="fire_service")
    assert not any("call" in event["post_ids"] for event in detect([*everyday(), call]))
    [alone] = [event for event in detect([*everyday(), call], TRUSTING) if "call" in event["post_ids"]]
    assert (alone["unconfirmed"], alone["category"], alone["posts"]) == (True, "fire", 1)

    updates = run([*everyday(), call, *group("fire", FIRE, 600)], TRUSTING).updates
    own = [update for update in updates if update["id"] == alone["id"]]
    assert (own[0]["unconfirmed"], own[-1]["unconfirmed"], own[-1]["authors"]) == (True, False, 7)


def test_a_trusted_account_is_not_taken_for_a_bot_and_its_replies_open_nothing():
    calls = [
        post(f"call{i}", 60 * i, "Units sent to a fire, keep clear", north_km=5 * i, user="fire_service")
        for i in range(8)
    ]
    reply = post("reply", 500, "@someone thank you", north_km=-20, user="fire_service")
    results = run([*calls, reply], TRUSTING)
    assert [event["post_ids"] for event in results.events] == [[call["id"]] for call in calls]
    assert "from_bots" not in results.summary["stages"]["context"]


def test_a_large_event_has_its_timing_tested_and_a_small_one_abstains():
    small, large = group("small", FIRE, 300), group("large", CONCERT, 600, 80, north_km=5, every_minutes=0.7)
    events = detect(everyday() + small + large)
    assert holding(events, small)[0]["evidence"]["power_law"] == {"verdict": "abstain", "figures": {}}
    assert "p_value" in holding(events, large)[0]["evidence"]["power_law"]["figures"]


def test_a_trained_classifier_names_events_and_weighs_against_the_kind_marked_wrong(tmp_path):
    groups = [
        {"id": f"{label}{i}", "label": label, "posts": group(f"{label}{i}-", texts, i * 1440, 4)}
        for label, texts in (("blaze", FIRE), ("no_event", CONCERT))
        for i in range(20)
    ]
    (tmp_path / "groups.jsonl").write_text("".join(json.dumps(each) + "\n" for each in groups))
    assert main(["train", str(tmp_path / "groups.jsonl"), "--out", str(tmp_path / "model")]) == 0
    fire, concert = group("fire", FIRE, 300), group("concert", CONCERT, 600, north_km=5)
    plain, trained = (
        detect(everyday() + fire + concert, {"model": each}) for each in (None, str(tmp_path / "model"))
    )
    [named] = holding(trained, fire)
    assert (named["category"], named["evidence"]["classifier"]["verdict"]) == ("blaze", "pass")
    doubted = max((event["confidence"] for event in holding(trained, concert)), default=0)
    assert doubted < holding(plain, concert)[0]["confidence"]

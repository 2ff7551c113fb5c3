"""The methods `convtree` and `semconvtree` on small streams."""

import pytest
from quadwatch.api import InputError, detect
from quadwatch.models.convtree.lookup import grid_cells
from quadwatch.models.convtree.settings import ConvTreeSettings
from quadwatch.models.driver import Driver
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.settings import Settings
from quadwatch.models.stage import STEP_MS
from quadwatch.models.units import DAY_MS
from streams import FIRE, TOWN, everyday, group, holding, ids, parsed, post, updates_of

METHODS = ["convtree", "semconvtree"]
BACKGROUND = everyday(1200, 12, spread_km=4)
TAGGED = [f"{text} #kelderfire" for text in FIRE]
CRASH = ["terrible accident, crash collision #ringroad", "#ringroad crash, a collision and an accident"]


def found(method, posts, background=BACKGROUND, **settings):
    return holding(detect(background + posts, {"method": method, **settings}), posts)


@pytest.mark.parametrize("method", METHODS)
def test_a_crowd_with_a_hashtag_is_one_high_scale_event_even_across_the_hour(method):
    fire = group("fire", TAGGED, 630, 60, every_minutes=1)
    [event] = found(method, fire)
    assert (event["scale"], event["category"]) == ("high", "fire")
    assert len(ids(fire) & set(event["post_ids"])) >= 45
    figures = event["evidence"]["baseline"]["figures"]
    assert figures["observed_posts"] > figures["threshold"] >= figures["expected_posts"] > 0


def test_a_crowd_that_nothing_links_is_no_event_and_neither_is_one_that_is_always_there():
    assert found("convtree", group("crowd", ["hello"], 600, 40, every_minutes=1)) == []
    market = [
        each
        for hour in range(12)
        for each in group(f"{hour}-", [f"#tag{hour}"], 60 * hour, 20, spread_km=0, every_minutes=2)
    ]
    assert found("convtree", market, background=[]) == []


def test_mentions_and_authors_link_posts_and_an_event_needs_three_authors():
    crowd = group("crowd", ["hello"], 600, 40, every_minutes=1)
    chain = [("Ann", "#one"), ("bo", "with @ann"), ("bo", "#two"), ("cy", "#two")]
    linked = [post(f"linked{i}", 645 + i, text, user=user) for i, (user, text) in enumerate(chain)]
    [event] = found("convtree", linked, BACKGROUND + crowd)
    assert set(event["post_ids"]) == ids(linked)
    assert found("convtree", linked[:3], BACKGROUND + crowd) == []


def test_a_hashtag_of_the_baseline_links_nothing():
    def events(usual_tag):
        usual = [post(f"usual{i}", 30 * i, f"#{usual_tag}", north_km=i % 2 / 100) for i in range(8 * 48)]
        return found("convtree", group("crowd", ["#home"], 8 * 1440, 10), usual)

    assert (len(events("away")), len(events("home"))) == (1, 0)


def test_only_semantic_weights_find_two_witnesses_in_a_quiet_cell():
    crash = group("crash", CRASH, 610, spread_km=0)
    [event] = found("semconvtree", crash)
    assert (event["scale"], event["evidence"]["semantic_threshold"]["verdict"]) == ("low", "pass")
    assert found("convtree", crash) == []


def test_beta_turns_one_topic_down_and_leaves_the_others():
    crash = group("crash", CRASH, 610, spread_km=0)
    assert found("semconvtree", crash, semantic={"betas": {"accident": 0}}) == []
    assert len(found("semconvtree", crash, semantic={"betas": {"fire": 0}})) == 1
    with pytest.raises(InputError, match="no category acident"):
        detect(crash, {"semantic": {"betas": {"acident": 1}}})


def test_the_ranking_keeps_noise_from_being_an_event():
    lunch = group(
        "lunch", ["food dinner coffee #lunch", "#lunch dinner, food and coffee"], 600, 40, every_minutes=1
    )
    assert (len(found("convtree", lunch)), len(found("semconvtree", lunch))) == (1, 0)


@pytest.mark.parametrize("method", METHODS)
def test_too_little_history_finds_nothing_and_one_point_is_enough(method):
    assert found(method, group("fire", TAGGED, 120, 30)) == []
    pile = everyday(300, 12, spread_km=0)
    assert len(found(method, group("fire", TAGGED, 600, 50, spread_km=0, every_minutes=1), pile)) == 1


@pytest.mark.parametrize("at", [(10, 179.99999), (0, 0)])
def test_an_event_on_a_border_is_found_once(at):
    fire = group("fire", TAGGED, 600, 50, at, every_minutes=1)
    assert len(found("convtree", fire, everyday(1200, 12, at, spread_km=4))) == 1


@pytest.mark.parametrize("method", METHODS)
def test_batches_restarts_a_full_history_and_a_long_silence_change_nothing(method):
    later = 500 * 1440
    posts = everyday(2000, 14, spread_km=4) + group("fire", TAGGED, 700, 90, every_minutes=1)
    posts += [post(f"back{i}", later + 10 * i, "hello") for i in range(50)] + group(
        "again", TAGGED, later + 480, 20
    )
    chosen = Settings(method=method, convtree=ConvTreeSettings(history_posts=1000))
    whole = updates_of(parsed(posts), 10_000 * DAY_MS, chosen)
    assert len({update.id for update in whole}) >= 2
    for minutes in (7, 180):
        assert updates_of(parsed(posts), minutes * STEP_MS, chosen, through_bytes=True) == whole


def test_state_is_bounded_holds_no_text_after_the_hour_and_shows_its_grid():
    driver = Driver(Pipeline(Settings(method="convtree", convtree=ConvTreeSettings(history_posts=1000))))
    driver.feed(parsed(everyday(2400, 24, spread_km=2)))
    [state] = driver.states["grids"].values()
    assert (len(state.history.posts), len(state.window)) == (1100, 100)
    cells = list(grid_cells(state))
    assert sum(cell.mean for cell in cells) == pytest.approx(100, rel=0.1)
    assert sum(c.south <= TOWN[0] < c.north and c.west <= TOWN[1] < c.east for c in cells) == 1

    driver.feed(parsed([post("elsewhere", 1441, "hello", at=(-30, 140))]))
    assert len(state.window) == 0
    driver.finish()
    assert driver.states["grids"] == {}

"""Pseudonyms, private occasions, the key, and how long state keeps text."""

import re
from concurrent.futures import ThreadPoolExecutor
from operator import itemgetter

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.api import run
from quadwatch.formats.posts import parse_post
from quadwatch.models import privacy_key, privacy_names
from quadwatch.models.codec import encode
from quadwatch.models.driver import Driver
from quadwatch.models.errors import InputError
from quadwatch.models.event import Photo
from quadwatch.models.pipeline import Pipeline
from quadwatch.models.privacy import Privacy
from quadwatch.models.privacy_key import KEY_VARIABLE, deployment_key, with_key
from quadwatch.models.privacy_names import Mentions
from quadwatch.models.privacy_settings import PrivacySettings
from quadwatch.models.settings import Settings
from quadwatch.models.text.terms import spell_terms
from streams import FIRE, everyday, group, post
from updates import cited, update

KEY = "k" * 32
PRIVACY = Privacy(PrivacySettings(key=KEY))


def shown(post):
    return PRIVACY(update(added=[post]), False, {}).added_posts[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("RT @Jo_Smit: fire!", "RT @{jo_smit}: fire!"),
        ("hi@jo, ＠ＪＯ and &#64;jo.", "hi@{jo}, ＠{jo} and &#64;{jo}."),
        ("with @jo.smit and @jo@town.example", "with @{jo_dot} and @{jo_far}"),
        ("write to jo@town.example", "write to {jo_far}"),
        ("回复@小明:着火了", "回复@{ming}:着火了"),
        ("https://twitter.com/Jo/status/12?s=1", "https://twitter.com/{jo}/status/12?s=1"),
        (
            "flickr.com/photos/jo/5 tiktok.com/@jo/video/7",
            "flickr.com/photos/{jo}/5 tiktok.com/@{jo}/video/7",
        ),
        ("@ Dam Square @10:30 instagram.com/p/Ab pic.twitter.com/Cd", None),
    ],
)
def test_names_in_text_get_the_pseudonym_of_their_account(text, expected):
    accounts = {
        "jo": "jo",
        "jo_smit": "jo_smit",
        "jo_dot": "jo.smit",
        "jo_far": "jo@town.example",
        "ming": "小明",
    }
    authors = {field: shown(cited("1", user=user)).user for field, user in accounts.items()}
    assert len(set(authors.values())) == len(authors)
    assert shown(cited("1", text=text)).text == (expected or text).format(**authors)


@given(st.from_regex(r"[G-Tg-t_]{3,8}(\.[g-t]{3,5})?", fullmatch=True), st.text(" ,:!(火1\n", max_size=3))
def test_no_field_of_an_update_gives_a_name_away(name, before):
    text = f"{before}@{name} ?"
    post = cited("1", user=name, text=text, url=f"https://a.b/{name}/9?by={name}")
    terms, mentions = spell_terms([text])[0], Mentions()
    mentions.add(text, terms)
    for title in (text, ", ".join(terms)):
        raw = update(added=[post], title=title, keywords=terms, place=f"at @{name}")
        out = PRIVACY(raw, False, mentions.names(dict.fromkeys(terms, 1)))
        texts = [out.title, out.place, *out.keywords]
        texts += [each for post in out.samples + out.added_posts for each in (post.user, post.text, post.url)]
        words = set(re.findall(r"\w+", " ".join(texts).lower()))
        assert not words & set(name.lower().split("."))
        assert out.added_post_ids == raw.added_post_ids


def test_a_word_stays_a_keyword_though_one_post_has_it_as_a_mention():
    mentions, other = Mentions(), Mentions()
    mentions.add("@fire @jo", ["fire", "jo"])
    other.add("@jo fire", ["fire", "jo"])
    mentions.absorb(other)
    out = PRIVACY(update(keywords=["fire", "jo"]), False, mentions.names({"fire": 9, "jo": 3}))
    assert out.keywords == ["fire", f"@{shown(cited('1', user='Jo')).user}"]


def test_a_public_account_keeps_its_name():
    privacy = Privacy(PrivacySettings(key=KEY, public_accounts=("@CityFire",)))
    [out] = privacy(update(added=[cited("1", user="cityfire", text="@CITYFIRE @jo")]), False, {}).samples
    assert (out.user, out.text) == ("cityfire", f"@CITYFIRE @{PRIVACY.pseudonym('jo')}")


def test_pseudonyms_cannot_swell_an_update_past_its_limit():
    posts = [cited(str(n), text="@a " * 660) for n in range(140)]
    assert len(msgspec.json.encode(update(added=posts))) > 290_000
    assert len(msgspec.json.encode(PRIVACY(update(added=posts), False, {}))) < 500_000


def test_a_private_occasion_keeps_its_figures_and_no_text():
    post = cited("1", text="SECRET", user="SECRET", url="http://SECRET", images=("http://SECRET",))
    photo = Photo("http://SECRET", "1", post.time, 1.0, True)
    raw = update(added=[post], title="SECRET", keywords=["SECRET"], place="SECRET", witnesses=[photo])
    out = PRIVACY(raw, True, {})
    assert out.private
    assert b"SECRET" not in msgspec.json.encode(out)
    assert (out.id, out.added_post_ids, out.posts, out.category) == (raw.id, ["1"], 1, raw.category)
    assert Privacy(PrivacySettings(pseudonyms=False, show_private=True))(raw, True, {}) == raw


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.delenv(KEY_VARIABLE, raising=False)
    monkeypatch.setattr(privacy_key, "user_config_path", lambda name: tmp_path / name)
    return tmp_path / "quadwatch"


def test_racing_processes_make_one_key_that_only_its_owner_can_read(config):
    with ThreadPoolExecutor(8) as pool:
        [key] = set(pool.map(lambda _: deployment_key(), range(8)))
    [file] = config.iterdir()
    assert file.stat().st_mode & 0o777 == 0o600
    settings = with_key(Settings())
    assert settings.privacy.key == key
    assert key not in repr(settings)
    assert Privacy(settings.privacy).pseudonym("jo") == Privacy(PrivacySettings()).pseudonym("jo")
    assert Privacy(settings.privacy).pseudonym("jo") != PRIVACY.pseudonym("jo")


def test_the_key_can_come_from_the_environment_and_must_be_long(config, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, KEY)
    assert Privacy(PrivacySettings()).pseudonym("jo") == PRIVACY.pseudonym("jo")
    assert not config.exists()
    monkeypatch.setenv(KEY_VARIABLE, "hunter2")
    with pytest.raises(InputError, match="at least 32") as error:
        deployment_key()
    assert "hunter2" not in str(error.value)


@pytest.mark.parametrize("stream_goes_on", ["in the same town", "elsewhere"])
def test_text_and_authors_leave_state_once_window_and_event_have_closed(stream_goes_on):
    driver = Driver(Pipeline(Settings(privacy=PrivacySettings(key=KEY))))

    def feed(posts):
        return driver.feed(sorted((parse_post(each, "", 1000) for each in posts), key=lambda p: p.time_ms))

    def state():
        return b"".join(bytes(encode(each)) for keyed in driver.states.values() for each in keyed.values())

    fire = [each | {"user": f"onlooker{n}"} for n, each in enumerate(group("fire", FIRE, 100))]
    feed([*everyday(300, hours=3), *fire, post("alone", 110, "a lonely remark", north_km=8)])
    traces = (b"kelder", b"onlooker", b"lonely remark")
    assert all(trace in state().lower() for trace in traces)
    assert KEY.encode() not in state()

    at = (48.13, 11.6) if stream_goes_on == "in the same town" else (-30.0, 20.0)
    updates = [each for hour in range(4, 17) for each in feed([post(f"later{hour}", 60 * hour, "hello", at)])]
    assert "closed" in {each.status for each in updates}
    assert not any(trace in state().lower() for trace in traces)


@given(
    st.lists(st.sampled_from(["@", "a", "B", ".", "-", " ", "＠", "&#64;", "X.COM/", "火", "_"])).map("".join)
)
def test_the_quick_search_for_names_finds_what_the_full_one_does(text):
    assert privacy_names._pattern_for(text).findall(text) == privacy_names._NAME.findall(text)


def test_privacy_changes_nothing_that_is_detected_and_every_post_is_in_the_totals():
    party = ["Happy birthday Zorblat! #zorblat30", "birthday party, cake and presents #zorblat30"]
    posts = [
        *everyday(600, hours=6),
        *group("fire", [f"{text} @jo_smit" for text in FIRE], 200),
        *group("party", party, 220, count=12, north_km=5),
    ]
    eager = {"events": {"min_confidence": 0.01}}
    guarded = run(posts, eager)
    plain = run(posts, eager | {"privacy": {"pseudonyms": False, "show_private": True}})
    detected = itemgetter("id", "revision", "added_post_ids", "confidence", "category", "evidence")
    assert list(map(detected, guarded.updates)) == list(map(detected, plain.updates))
    for trace in ("zorblat", "jo_smit"):
        assert trace in str(plain.updates).lower()
        assert trace not in str(guarded.updates).lower()
    assert sum(line["posts"] for line in guarded.totals) == len(posts)

import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.text.titles import MAX_CHARACTERS, headline

SENTENCE = "The whole roof of the old depot is burning and the road is shut."


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("@jo @sam.b: Smoke &amp; flames https://example.org/1", "Smoke & flames"),
        ("“@jo: RT @sam: Smoke", "Smoke"),
        ("Smoke! #wow #Depot #Depot @jo | #fire #Leeds", "Smoke! #Depot #fire"),
        ("Smoke in #York #wow @jo", "Smoke in #York"),
        ("Here with @jo, @sam @al and the crew", "Here with @jo and the crew"),
        ("#wow #depot", "#depot"),
        ("@jo https://example.org/1", ""),
        (f"{SENTENCE} {SENTENCE}", SENTENCE),
        ("smoke " * 30, "smoke " * 15 + "smoke…"),
        ("火" * 200, "火" * 99 + "…"),
        ("火" * 90 + "jo.smit@example.org", "火" * 90 + "…"),
    ],
)
def test_a_title_is_the_prose_of_a_post(text, title):
    assert headline(text, ["depot", "fire", "leeds"]) == title


PARTS = [
    "@jo",
    "#depot",
    "#wow",
    "in",
    "smoke",
    "火",
    "RT",
    ". ",
    " ",
    " ",
    "\n",
    "\x1b",
    "|",
    "x" * 40,
    "www.a",
]


@given(st.lists(st.sampled_from(PARTS), max_size=60).map("".join))
def test_a_title_is_one_short_line(text):
    title = headline(text, ["depot"])
    assert len(title) <= MAX_CHARACTERS
    assert title.isprintable()
    assert title == title.strip()
    assert "www." not in title

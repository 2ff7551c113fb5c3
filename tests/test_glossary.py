import tomllib
from importlib.resources import files

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.models.text.glossary import GLOSSES, find_concepts, read_entries
from quadwatch.models.text.terms import fold, tokenise

ENTRIES = read_entries()
LANGUAGES = {
    file.name: tomllib.loads(file.read_text("utf-8"))
    for file in (files("quadwatch.models.text") / "words").iterdir()
}


def concepts(*texts):
    return [set(np.array(list(GLOSSES))[row]) for row in find_concepts(tokenise(texts))]


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("AMBULANCES at the #BerlinMarathon2031", {"rescue", "race"}),
        ("Schwerer Verkehrsunfall", {"crash"}),
        ("otra vez sin luz", {"outage"}),
        ("#SinLuz", {"outage"}),
        ("#sin_luz", {"outage"}),
        ("gran apagon", {"outage"}),
        ("今天又停电了", {"outage"}),
        ("والحريق", {"fire"}),
        ("der Brand ist aus", {"fire"}),
        ("my favourite brand", set()),
        ("accidentally, by accident", set()),
        ("@police https://example.org/earthquake", set()),
    ],
)
def test_words_stems_compounds_and_phrases_are_found(text, found):
    assert concepts(text) == [found]


def test_neither_a_phrase_nor_a_language_runs_on_into_the_next_text():
    assert concepts("sin", " luz", "der", "brand") == [set()] * 4


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_word_of_a_language_finds_its_own_concept(language):
    words = LANGUAGES[language]
    for concept in GLOSSES.keys() & words.keys():
        spelt = [regex.sub(r"[*?]", "", word) for word in words[concept].split()]
        found = concepts(*(f"{word}. {words.get('marks', '')}" for word in spelt))
        assert [word for word, each in zip(spelt, found, strict=True) if concept not in each] == []


WORDS = ["no", "power", "cut", "by", "accident", "brand", "wald", "der", "fest", "停电", "x", " ", " ", ", "]


@given(st.lists(st.sampled_from(WORDS), max_size=8).map("".join))
def test_the_search_finds_what_trying_every_entry_would(text):
    heard, text = {"marks": 1}, regex.sub(r"(?<=\p{Han})(?=\p{Latin})|(?<=\p{Latin})(?=\p{Han})", " ", text)
    rest = " " + regex.sub(r"\P{L}", " ", fold(text)) + " "
    while rest:
        longest = max(filter(rest.startswith, ENTRIES), key=len, default="")
        if longest:
            key, languages = ENTRIES[longest]
            heard[key] = heard.get(key, 0) | languages
        rest = rest[max(len(longest.rstrip()), 1) :]
    assert concepts(text) == [{key for key in GLOSSES if heard.get(key, 0) & heard["marks"]}]

import math

import msgspec
import numpy as np
import pytest
from photo_kit import picture, tiny_examiner
from quadwatch.models.event import Check
from quadwatch.models.photos.coherence import Coherence, usable
from quadwatch.models.photos.coherence_settings import AutoencoderSettings, CoherenceSettings
from quadwatch.models.photos.duplicates import fingerprint
from quadwatch.models.photos.facts import PhotoFacts

DEFAULTS = CoherenceSettings()
PRINTS = [fingerprint(picture(seed, 64, 48)) for seed in range(16)]


def photo(number, subject=0, largest=0.0, together=0.0):
    """Two photos have a cosine of 1 if they share a subject, and otherwise of 0."""
    return PhotoFacts(PRINTS[number], np.eye(4, dtype="<f4")[subject].tobytes(), largest, together)


def group(kinds):
    """A letter a photo: s for a scene, p for a person."""
    return [photo(at, largest=0.5 * (kind == "p")) for at, kind in enumerate(kinds)]


@pytest.mark.parametrize(
    ("largest", "together", "people"), [(0.2, 0.4, False), (0.21, 0.21, True), (0.1, 0.41, True)]
)
def test_people_are_one_over_a_fifth_of_the_frame_or_all_over_two_fifths(largest, together, people):
    assert photo(0, 0, largest, together).mostly_people(DEFAULTS) == people


@pytest.mark.parametrize(
    ("rule", "kinds", "kept"),
    [
        ("drop", "pspp", [1]),
        ("keep", "pssssssp", [0, 1, 2, 3, 4, 5, 6, 7]),
        ("spare", "pspp", [0, 1, 2, 3]),
        ("spare", "ppsssss", [0, 2, 3, 4, 5, 6]),
        ("spare", "pssssssp", [1, 2, 3, 4, 5, 6]),
        ("spare", "p" + "s" * 15, list(range(1, 13))),
    ],
)
def test_the_person_rule_and_the_limit_choose_the_photos(rule, kinds, kept):
    assert usable(group(kinds), CoherenceSettings(people=rule)) == kept


def test_each_group_gets_its_own_verdict():
    alike, apart = group("sss"), [photo(n, n) for n in range(4)]
    reposts = [photo(0), photo(1), photo(0), photo(1)]
    assert Coherence(DEFAULTS).check([[], alike, reposts, apart]) == [
        Check("abstain", {"photos": 0}),
        Check("pass", {"score": pytest.approx(math.tanh(0.43 / 0.2)), "photos": 3}),
        Check("abstain", {"photos": 2}),
        Check("fail", {"score": pytest.approx(math.tanh(-0.57 / 0.2)), "photos": 4}),
    ]


def test_the_papers_settings_abstain_on_a_group_of_people():
    assert Coherence(DEFAULTS.as_in_paper()).check([group("sppps")]) == [Check("abstain", {"photos": 2})]


@pytest.mark.parametrize("scorer", ["embedding", "autoencoder"])
def test_facts_that_were_stored_score_as_fresh_ones(scorer):
    settings = CoherenceSettings(scorer=scorer, autoencoder=AutoencoderSettings(steps=2, splits=1))
    facts = tiny_examiner(settings).examine([picture(seed) for seed in range(3)])
    stored = msgspec.msgpack.decode(msgspec.msgpack.encode(facts), type=list[PhotoFacts])
    first, second = Coherence(settings).check([facts, stored])
    assert first.figures["photos"] == 3
    assert first.figures == pytest.approx(second.figures)
    assert bool(facts[0].thumbnail) == (scorer == "autoencoder")

import numpy as np
import pytest
from quadwatch.formats.settings_file import convert_settings
from quadwatch.models.errors import InputError
from quadwatch.models.settings import Settings
from quadwatch.models.text.categories import INCIDENTS, Categories
from quadwatch.models.text.embedding import embed
from quadwatch.models.text.table import MANNER_DIMENSIONS
from quadwatch.models.text.terms import tokenise


def categories(**changes):
    return Categories(convert_settings({"categories": changes}, Settings, "test").categories)


def category(*texts, **changes):
    return categories(**changes).categorise(embed(tokenise(texts)).sum(axis=0))


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("пожар на улице", "fire"),
        ("grave accidente de coche", "accident"),
        ("停电了", "outage"),
        ("train en retard", "transport"),
        ("the hurricane is here", "weather"),
        ("manifestation dans la rue", "protest"),
        ("street festival", "crowd"),
        ("haha so tired", "other"),
        ("", "other"),
    ],
)
def test_categories_need_no_training(text, name):
    assert category(text) == name


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (("Happy birthday Sam! Best party ever", "cake time at Sam's", "hbd sam love you"), "birthday"),
        (("Feliz cumpleaños Ana, qué fiesta", "celebrando con amigos"), "birthday"),
        (("Joyeux anniversaire Léa", "on fête les 20 ans de Léa ce soir"), "birthday"),
        (("С днём рождения, Маша!", "отмечаем день рождения Маши"), "birthday"),
        (("生日快乐小明", "给小明过生日，蛋糕好吃"), "birthday"),
        (("생일 축하해 민수야", "민수 생일파티"), "birthday"),
        (("Congrats to the bride and groom", "beautiful ceremony, what a wedding"), "wedding"),
        (("En la boda de Ana y Luis", "vivan los novios"), "wedding"),
        (("Op de bruiloft van Kim en Bas", "wat een mooi bruidspaar"), "wedding"),
        (("今日は友達の結婚式", "花嫁きれい"), "wedding"),
        (("Birthday cake at our team meeting", "Happy birthday boss"), "birthday"),
        (("fireworks at the wedding", "best wedding ever"), "wedding"),
        (("Hyvää syntymäpäivää Aino",), "birthday"),
        (("حفل زفاف أحمد", "مبروك الزواج"), "wedding"),
    ],
)
def test_private_occasions_are_known_in_many_languages(texts, name):
    assert category(*texts) == name
    assert categories().is_private(name)


@pytest.mark.parametrize(
    ("texts", "name"),
    [
        (("Fire at the wedding hall", "the wedding venue is burning", "wedding guests are out"), "fire"),
        (("Fire at the wedding hall", "smoke everywhere at Jo's wedding"), "fire"),
        (("Shooting at a birthday party, police here", "cops at the birthday party next door"), "police"),
        (("March for marriage equality", "protest for gay marriage at city hall"), "protest"),
        (("25th anniversary of the museum", "anniversary celebration at the museum"), "crowd"),
        (("Happy new year!", "fireworks party at the square"), "crowd"),
    ],
)
def test_a_public_event_with_private_words_is_public(texts, name):
    assert category(*texts) == name
    assert not categories().is_private(name)


@pytest.mark.parametrize("text", ["a tour of the factory", "our district"])
def test_the_scene_of_an_example_makes_no_incident(text):
    assert category(text) not in INCIDENTS


def test_an_incident_that_has_only_examples_is_named():
    fire = {"name": "fire", "kind": "public", "examples": ["The house is on fire"]}
    assert category("пожар", define=[fire]) == "fire"


def test_a_user_adds_replaces_and_removes_categories():
    funeral = {"name": "funeral", "kind": "private", "descriptions": ["funeral"]}
    assert category("at the funeral", define=[funeral]) == "funeral"
    assert not categories().is_private("funeral")
    assert not categories(define=[funeral | {"name": "wedding", "kind": "public"}]).is_private("wedding")
    assert category("earthquake", remove=["weather"]) != "weather"


def test_meaning_is_the_greatest_cosine_to_a_description_of_each_kind():
    defined = [
        {"name": "weather", "kind": "public", "descriptions": ["storm"], "examples": ["piano"]},
        {"name": "zoo", "kind": "public", "descriptions": ["lion", "elephant"]},
        {"name": "party", "kind": "private", "descriptions": ["cake"]},
        {"name": "tea", "kind": "noise", "descriptions": ["tea"], "examples": ["bicycle"]},
    ]
    others = [name for name in categories().names if name != "weather"]
    posts = embed(tokenise(["lion", "piano", "cake", "bicycle", "storm tea"]))
    texts = embed(tokenise(["storm", "lion", "elephant", "tea"])).astype(float)
    storm, lion, elephant, tea = (texts @ posts.T / 127**2).clip(0)
    subject = np.r_[np.zeros(MANNER_DIMENSIONS), texts[0, MANNER_DIMENSIONS:]]
    stormy = (posts @ subject / np.linalg.norm(subject) / 127).clip(0)
    changed = categories(define=defined, remove=others)
    event, hazard, everyday = changed.read_meaning(posts)
    assert event == pytest.approx(np.max([storm, lion, elephant], axis=0))
    assert everyday == pytest.approx(tea)
    assert hazard == pytest.approx(stormy, abs=0.01)


def test_with_no_hazard_category_nothing_means_a_hazard():
    _, hazard, _ = categories(remove=["weather", "outage"]).read_meaning(embed(tokenise(["storm"])))
    assert hazard.tolist() == [0]


ZOO = {"name": "zoo", "kind": "public", "descriptions": ["lion"]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"remove": ["fires"]}, "no category fires to remove: there are fire, "),
        ({"define": [ZOO, ZOO]}, "zoo is named twice"),
        ({"define": [ZOO | {"name": "other"}]}, "reserved"),
        ({"define": [ZOO | {"kind": "secret"}]}, "kind"),
        ({"define": [ZOO | {"descriptions": []}]}, "needs descriptions or examples"),
        ({"define": [ZOO | {"descriptions": ["@lion"]}]}, "knows no word of '@lion'"),
        ({"define": [ZOO | {"name": f"zoo{number}"} for number in range(50)]}, "the limit is 64"),
    ],
)
def test_a_mistake_in_the_categories_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        categories(**changes)


def test_some_noise_must_stay_described():
    kept = categories()
    with pytest.raises(InputError, match="kind noise needs descriptions"):
        categories(remove=[name for name, event in zip(kept.names, kept.is_event, strict=True) if not event])

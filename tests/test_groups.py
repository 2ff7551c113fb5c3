import json
import math
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quadwatch.formats.groups import read_groups, read_labelled_posts
from quadwatch.jobs.cli import main
from quadwatch.models.codec import pack, unpack
from quadwatch.models.errors import InputError
from quadwatch.models.groups.classifier import load_group_classifier
from quadwatch.models.groups.features import features
from quadwatch.models.groups.summary import SAMPLED_POSTS, GroupSummary, summarise
from quadwatch.models.groups.training import Example, cross_validate, score, train
from quadwatch.models.regression import softmax_regression
from quadwatch.models.settings import Settings
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression
from streams import FIRE, POWER_CUT, filler, group, parsed, post

TEXTS = {"blaze": FIRE, "停电": POWER_CUT, "no_event": ["@ann haha yes", "@bo good night", "so tired"]}


def labelled(days, labels=tuple(TEXTS)):
    return [
        {"id": f"{label}{day}", "label": label, "posts": group(f"{label}{day}-", TEXTS[label], 1440 * day)}
        for day in days
        for label in labels
    ]


def examples(groups):
    return [Example.of(parsed(each["posts"]), each["label"]) for each in groups]


def write(path, lines):
    path.write_text("".join(f"{line if isinstance(line, str) else json.dumps(line)}\n" for line in lines))
    return path


@given(st.integers(0, 1000), st.integers(0, 80))
def test_a_summary_is_the_same_in_any_order_and_however_it_was_merged(seed, cut):
    posts = parsed(group("fire", FIRE, 0, count=80))
    shuffled = random.Random(seed).sample(posts, len(posts))
    merged = unpack(pack(summarise(shuffled[:cut])), GroupSummary)
    merged.absorb(summarise(shuffled[cut:]))
    assert pack(merged) == pack(summarise(posts))
    assert (merged.posts, len(merged.sample)) == (80, SAMPLED_POSTS)


def test_the_shape_of_a_group():
    texts = ["#expo opening now", "@bo opening https://example.org", "expo opening today"]
    posts = [post(f"p{i}", 360 + 9 * (i == 2), texts[i], (1, 0), user="aab"[i]) for i in range(3)]
    summary = summarise(parsed(posts))
    one, two, three = (summarise([each]).vector / 127 for each in parsed(posts))
    late = math.tau * 9 / 1440
    assert features(summary).shape == pytest.approx(
        [
            # Posts, authors, terms a post; shared terms, of which one is a tag and one is long; minutes.
            *np.log1p([3, 2, 8 / 3, 2, 1, 1, 9]),
            *(-math.sin(late) / 3, (2 + math.cos(late)) / 3),  # six in the morning
            *(2 / 3, 2 / 3),  # authors a post, and the busiest one's share
            *(1 / 3, 1 / 3, 1 / 3, 1 / 3),  # links, hashtags, mentions, replies
            *(5 / 8, 2 / 3, 1, 1),  # uses of shared terms; posts with expo, with opening; authors with expo
            (one @ two + one @ three + two @ three) / 3,
        ],
        abs=0.01,
    )


@pytest.mark.parametrize("seen", [(2,), (0, 3), (0, 1, 3)])
def test_softmax_regression_gives_scikit_learns_probabilities(seen):
    rng = np.random.default_rng(0)
    inputs, classes = rng.normal(size=(60, 3)), rng.choice(seen, 60)
    weights, expected = softmax_regression(inputs, classes, 4, 1.0), np.zeros((60, 4))
    expected[:, seen] = LogisticRegression().fit(inputs, classes).predict_proba(inputs) if seen[1:] else 1
    assert softmax(inputs @ weights[:-1] + weights[-1], axis=1) == pytest.approx(expected, abs=1e-6)


def test_accuracy_counts_every_label_and_f1_only_whether_it_is_an_event():
    true, found = ["a", "a", "b", "no_event", "no_event"], ["a", "b", "no_event", "a", "no_event"]
    assert score(true, found) == pytest.approx((2 / 5, 2 / 3))


def test_cross_validation_never_trains_on_the_date_that_it_tests():
    groups = labelled(range(4), ["blaze", "no_event"]) + labelled([3], ["停电"]) * 5
    found = cross_validate(examples(groups), folds=4)
    assert found[:8] == ["blaze", "no_event"] * 4
    assert "停电" not in found
    assert cross_validate(examples(labelled([0])), folds=4) is None


def test_with_no_group_of_noise_every_group_is_an_event():
    classifier = train(examples(labelled(range(3), ["blaze", "停电"])))
    for text in "", filler(random.Random(0), 500):
        assert classifier(summarise(parsed([post("p", 0, text)])))[1] == pytest.approx(1)


def test_train_then_classify(tmp_path, capsys):
    files = [write(tmp_path / f"{day}.jsonl", labelled([day, day + 1])) for day in (0, 2)]
    arguments = ["train", *map(str, files), "--out", str(model := tmp_path / "model")]
    assert main(arguments) == 0
    assert "accuracy 1.000, event F1 1.000" in capsys.readouterr().out
    assert main(arguments) == 2
    assert "--overwrite" in capsys.readouterr().err

    unseen = labelled([9])
    asked = [{"id": each["id"], "posts": each["posts"]} for each in unseen] + [{"id": 7, "posts": []}]
    assert main(["classify", str(write(tmp_path / "new.jsonl", asked)), "--model", str(model)]) == 0
    assert list(map(json.loads, capsys.readouterr().out.splitlines())) == [
        *({"id": each["id"], "label": each["label"]} for each in unseen),
        {"id": "7", "label": None},
    ]
    classifier = load_group_classifier(Settings(model=str(model)))
    assert [classifier(summarise(parsed(each["posts"])))[1] > 0.5 for each in unseen] == [True, True, False]
    assert load_group_classifier(Settings()) is None


def test_one_label_is_not_enough_to_train_on(tmp_path, capsys):
    path = write(tmp_path / "groups.jsonl", labelled(range(3), ["blaze"]))
    assert main(["train", str(path), "--out", str(tmp_path / "model")]) == 2
    assert "every group is labelled blaze" in capsys.readouterr().err
    assert not (tmp_path / "model").exists()


def test_a_later_line_replaces_an_earlier_one(tmp_path):
    first = {"id": "e", "label": "fire", "posts": [post("a", 0, "x"), post("b", 0, "y")]}
    second = {"id": "e", "label": "no_event", "posts": [post("a", 0, "x")], "marked_at": "today"}
    paths = [write(tmp_path / "1", [first]), write(tmp_path / "2", [second])]
    ((_, label, posts),) = read_groups(paths, 100, pytest.fail, labelled=True)
    assert (label, len(posts)) == ("no_event", 1)

    single = [post("c", 0, "z") | {"label": "food"}, post("c", 0, "z") | {"label": 3}]
    found = read_labelled_posts([*paths, write(tmp_path / "3", single)], 100, pytest.fail)
    assert [(each.id, label) for each, label in found] == [("a", "no_event"), ("c", "3")]


def test_invalid_posts_are_counted_and_left_out(tmp_path):
    posts, warnings = [post("a", 0, "x"), post("b", 0, "y") | {"lat": 91}, 5], []
    path = write(tmp_path / "groups", [{"id": "e", "label": "fire", "posts": posts}])
    assert len(read_groups([path], 100, warnings.append, labelled=True)[0].posts) == 1
    assert warnings == [
        f"Invalid posts left out: 2. The first: {path}, line 1: lat must be a number from -90 to 90, not 91"
    ]


GOOD = {"id": "e", "label": "fire", "posts": [post("a", 0, "x")]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"id": "e", "lab', "line 1: expected JSON Lines"),
        ([GOOD], "line 1: expected JSON Lines"),
        (post("a", 0, "x"), "a group needs a list of posts"),
        (GOOD | {"label": None}, "label is missing"),
        (GOOD | {"label": False}, "label is False"),
        (GOOD | {"label": "No event"}, "spell it no_event"),
        (GOOD | {"id": 1e18}, "id is 1e"),
        (GOOD | {"format_version": 2}, "format_version is 2"),
        (GOOD | {"posts": [{"text": "x"}]}, "no valid post .* has no id"),
        (GOOD | {"note": "x" * 2**20}, "longer than"),
        ("", "no valid post"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_a_bad_file_of_groups_is_refused_with_its_cause(tmp_path, line, message):
    with pytest.raises(InputError, match=message):
        read_groups([write(tmp_path / "groups", [line])], 100, pytest.fail, labelled=True)

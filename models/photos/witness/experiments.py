"""The paper's experiments (sections 4.4 to 4.8). Everything is learnt inside each training fold."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np
from scipy.stats import f_oneway
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

from .training import Examples, fit_planes, rows_of, train, vocabulary_for
from .vocabulary import WORDS

FOLDS = 5
RARE_SHARE = 0.05
CURVE_PHOTOS = (10, 20, 30, 50, 75, 100, 150, 200, 300, 500, 1000)

RIVALS: dict[str, Callable[[int], Any]] = {
    "decision_tree": lambda seed: DecisionTreeClassifier(criterion="entropy", random_state=seed),
    "naive_bayes": lambda _: GaussianNB(),
    "random_forest": lambda seed: RandomForestClassifier(random_state=seed),
}


class Figures(msgspec.Struct):
    """A precision is None if no photo was given that label."""

    accuracy: float
    precision: float | None
    recall: float | None
    other_precision: float | None
    other_recall: float | None
    precision_at_5_percent: float | None
    """What the same rates of error would give if one photo in twenty were a witness account."""
    true_witnesses: int
    missed_witnesses: int
    false_witnesses: int
    true_others: int


class CurvePoint(msgspec.Struct):
    """Means over the folds."""

    photos: int
    training_error: float
    test_error: float
    test_error_deviation: float


def figures(witness: np.ndarray, called: np.ndarray) -> Figures:
    others, false, missed, true = np.bincount(2 * witness + called, minlength=4).tolist()
    rare_true = RARE_SHARE * true / max(true + missed, 1)
    rare_false = (1 - RARE_SHARE) * false / max(false + others, 1)
    return Figures(
        accuracy=round((true + others) / len(witness), 4),
        precision=_share(true, false),
        recall=_share(true, missed),
        other_precision=_share(others, missed),
        other_recall=_share(others, false),
        precision_at_5_percent=_share(rare_true, rare_false),
        true_witnesses=true,
        missed_witnesses=missed,
        false_witnesses=false,
        true_others=others,
    )


def folds(witness: np.ndarray, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The rows to learn from, and the rows to test on."""
    return StratifiedKFold(FOLDS, shuffle=True, random_state=seed).split(witness, witness)


def transfer(source: Examples, target: Examples, words: int = WORDS, seed: int = 0) -> np.ndarray:
    """The margins of the target's photos, under a model of the source's."""
    return train(source, words, seed).margins(target.photos)


def cross_validate(examples: Examples, words: int = WORDS, seed: int = 0) -> np.ndarray:
    """Each photo's margin, under a model that has not seen it."""
    margins = np.empty(len(examples.witness))
    for learn, test in folds(examples.witness, seed):
        margins[test] = transfer(examples.take(learn), examples.take(test), words, seed)
    return margins


def compare_classifiers(examples: Examples, words: int = WORDS, seed: int = 0) -> dict[str, Figures]:
    witness = examples.witness
    called = {name: np.empty_like(witness) for name in (*RIVALS, "linear_svm")}
    for learn, test in folds(witness, seed):
        vocabulary = vocabulary_for(examples.take(learn), words, seed)
        rows = rows_of(examples, vocabulary)
        for name, rival in RIVALS.items():
            called[name][test] = rival(seed).fit(rows[learn], witness[learn]).predict(rows[test])
        model = fit_planes(rows[learn], witness[learn], vocabulary)
        called["linear_svm"][test] = model.margins(examples.take(test).photos) > 0
    return {name: figures(witness, labels) for name, labels in called.items()}


def sweep_vocabulary(
    examples: Examples, sizes: Sequence[int], seed: int = 0
) -> tuple[dict[int, Figures], float | None]:
    """The figures for each size, and the p-value of an ANOVA of their folds' accuracies, if these vary."""
    witness = examples.witness
    called = {words: cross_validate(examples, words, seed) > 0 for words in sizes}
    accuracies = [
        [np.mean((own == witness)[test]) for _, test in folds(witness, seed)] for own in called.values()
    ]
    testable = len(accuracies) > 1 and np.ptp(accuracies, axis=1).any()
    p_value = round(float(f_oneway(*accuracies).pvalue), 4) if testable else None
    return {words: figures(witness, own) for words, own in called.items()}, p_value


def learning_curve(examples: Examples, words: int = WORDS, seed: int = 0) -> Iterator[CurvePoint]:
    """Within each fold, ever larger parts of the training photos, with both labels in proportion."""
    random = np.random.default_rng(seed)
    splits = [
        (_interleave(learn, examples.witness, random), test) for learn, test in folds(examples.witness, seed)
    ]
    most = min(len(learn) for learn, _ in splits)
    for size in (*(size for size in CURVE_PHOTOS if size < most), most):
        errors = []
        for learn, test in splits:
            known, unknown = examples.take(learn[:size]), examples.take(test)
            model = train(known, words, seed)
            errors.append([np.mean((model.margins(p.photos) > 0) != p.witness) for p in (known, unknown)])
        (training, tested), (_, deviation) = np.mean(errors, 0).tolist(), np.std(errors, 0, ddof=1).tolist()
        yield CurvePoint(size, round(training, 4), round(tested, 4), round(deviation, 4))


def _interleave(rows: np.ndarray, witness: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A random order that starts with one photo of each label, and spreads the rest evenly."""
    place = np.empty(len(rows))
    for members in (witness[rows], ~witness[rows]):
        place[members] = random.permutation(members.sum()) / members.sum()
    return rows[np.argsort(place, kind="stable")]


def _share(part: float, rest: float) -> float | None:
    return round(part / (part + rest), 4) if part + rest else None

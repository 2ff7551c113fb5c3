"""The commands under `quadwatch photos witness` that read folders of photos. Each prints JSON Lines."""

import json
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import asdict

from ...formats.folders import check_file, check_folder, files_aside
from ...formats.photo_folders import PhotoFolder, read_photo
from ...models.errors import InputError
from ...models.fitted import check_parts, write_parts
from ...models.photos.image import PhotoError, Picture
from ...models.photos.witness import experiments, training
from ...models.photos.witness.model import WITNESS_PART, judge, load_witness_model
from ...models.photos.witness.vocabulary import WORDS
from .photos import Labelled, batches, extractor, note, open_folder, read_labelled

PLOT_ENDINGS = (".png", ".svg", ".pdf")
DOUBTFUL_RECALL = 0.75
"""Below this mean of the two labels' recalls, `train` warns."""


def train(options: Namespace) -> None:
    check_folder(options.out, [], options.overwrite)
    check_parts(options.out, [WITNESS_PART], options.overwrite)
    (labelled,), words = _read(options)
    examples = labelled.examples
    margins = experiments.cross_validate(examples, words, options.seed)
    write_parts(options.out, {WITNESS_PART: training.train(examples, words, options.seed)})
    _print_result(options, labelled, margins)
    note(f"Wrote the witness model to {options.out}. The figures are from five-fold cross-validation")
    witness = examples.witness
    if (np.mean(margins[witness] > 0) + np.mean(margins[~witness] <= 0)) / 2 < DOUBTFUL_RECALL:
        note("Warning: it tells the two folders apart poorly. Check the mistaken photos, or add more")


def evaluate(options: Namespace) -> None:
    (labelled,), words = _read(options)
    _print_result(options, labelled, experiments.cross_validate(labelled.examples, words, options.seed))


def transfer(options: Namespace) -> None:
    (source, target), words = _read(options, options.test_witnesses, options.test_others)
    _print_result(
        options, target, experiments.transfer(source.examples, target.examples, words, options.seed)
    )


def compare(options: Namespace) -> None:
    (labelled,), words = _read(options)
    for name, figures in experiments.compare_classifiers(labelled.examples, words, options.seed).items():
        _print(classifier=name, features=options.features, **asdict(figures))


def sweep(options: Namespace) -> None:
    (labelled,) = read_labelled([options.witnesses, options.others], extractor(True, "cpu"))
    by_size, p_value = experiments.sweep_vocabulary(labelled.examples, options.sizes, options.seed)
    for words, figures in by_size.items():
        _print(words=words, **asdict(figures), anova_p_value=p_value)


def curve(options: Namespace) -> None:
    if (plot := options.plot) is not None:
        if plot.suffix.lower() not in PLOT_ENDINGS or plot.is_dir():
            raise InputError(f"--plot needs a file whose name ends in {' or '.join(PLOT_ENDINGS)}")
        check_file(plot, options.overwrite)
    (labelled,), words = _read(options)
    points = []
    for point in experiments.learning_curve(labelled.examples, words, options.seed):
        points.append(point)
        _print(features=options.features, **asdict(point))
    if plot is not None:
        from .plot import plot_curves

        with files_aside(plot.parent, [plot.name], options.overwrite) as aside:
            plot_curves({options.features: points}, aside / plot.name)
        note(f"Wrote {plot}")


def apply(options: Namespace) -> None:
    sources = [path if path.is_file() else open_folder(path) for path in options.paths]
    if (model := load_witness_model(options.model)) is None:
        raise InputError(f"{options.model} holds no witness model: run `quadwatch photos witness train`")
    embed, judged = extractor(False, options.device), 0
    for files, pictures in batches(_photos(sources)):
        verdicts = judge(pictures, [] if model.uses_words else embed(pictures), model)
        for file, verdict in zip(files, verdicts, strict=True):
            score = round(verdict.score or 0.0, 4)
            _print(file=str(file), witness=verdict.verified, score=score, graphic=verdict.graphic)
        judged += len(files)
    if not judged:
        raise InputError("none of the files is a readable photo")


def _photos(sources: Sequence[Path | PhotoFolder]) -> Iterator[tuple[Path, Picture]]:
    for source in sources:
        if isinstance(source, PhotoFolder):
            yield from source
            note(source.note())
        else:
            try:
                yield source, read_photo(source)
            except (PhotoError, OSError) as error:
                note(f"{source}: skipped ({error})")


def _read(options: Namespace, *tests: Path) -> tuple[list[Labelled], int]:
    """The examples, and the size of the vocabulary."""
    uses_words = options.features == "words"
    if options.words is not None and not uses_words:
        raise InputError("--words goes with --features words")
    folders = [options.witnesses, options.others, *tests]
    return read_labelled(folders, extractor(uses_words, options.device)), options.words or WORDS


def _print_result(options: Namespace, tested: Labelled, margins: np.ndarray) -> None:
    """The mistakes come worst first."""
    witness, called = tested.examples.witness, margins > 0
    mistaken = [row for row in np.argsort(-np.abs(margins), kind="stable") if called[row] != witness[row]]
    figures = experiments.figures(witness, called)
    _print(
        features=options.features, **asdict(figures), mistaken=[str(tested.files[row]) for row in mistaken]
    )


def _print(**fields: object) -> None:
    print(json.dumps(fields), flush=True)

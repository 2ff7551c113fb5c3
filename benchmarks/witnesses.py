"""The witness classifiers and the graphics filter, on real photos laid out as docs/witnesses.md says."""

import argparse
import platform
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from PIL import Image
from quadwatch.formats.photo_folders import read_photo
from quadwatch.jobs.witness.photos import extractor
from quadwatch.jobs.witness.plot import plot_curves
from quadwatch.models.photos.duplicates import fingerprint
from quadwatch.models.photos.witness import descriptors, experiments, graphics
from quadwatch.models.photos.witness.training import Examples, sift, train
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler

WITNESSES = ("sun-stadium/*", "sports-web/baseball_stands_view")
STADIUM_SET = ("sun-stadium/*", "sports-web/*", "tv-frames/*")
FOOTBALL = ("sun-stadium/football", "sports-web/soccer_*", "tv-frames/*")
UNRELATED = ("cufed/*", "coco/no_person", "mediaeval/sandy_real_misc")
GRAPHICS = ("memes/*", "sports-web/baseball_graphic")
REAL_SCENES = ("coco/*", "cufed/*", "mediaeval/sandy_real_[!t]*", *WITNESSES)
LOST_SHARE = 0.01
SEEDS = 3
TIMED_PHOTOS = 48


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["quality", "paper", "graphics", "speed"])
    parser.add_argument("photos", type=Path)
    parser.add_argument("--plot", type=Path, help="for paper: draw the learning curves")
    options = parser.parse_args()
    if options.what == "paper":
        paper(options.photos, options.plot)
    else:
        {"quality": quality, "graphics": graphics_filter, "speed": speed}[options.what](options.photos)


def find(root, folders):
    return sorted(file for folder in folders for file in root.glob(f"{folder}/*"))


def inside(files, folders):
    return np.array([any(file.parent.match(folder) for folder in folders) for file in files])


def stadium_set(root):
    """Its files, and for each kind of feature the extractor and the examples."""
    files = find(root, STADIUM_SET)
    pictures, witness = [read_photo(file) for file in files], inside(files, WITNESSES)
    repeats, disputed = sift([fingerprint(picture) for picture in pictures], witness)
    kept = np.flatnonzero(~(repeats | disputed))
    print(f"{len(files)} photos, {repeats.sum()} copies, {disputed.sum()} under both labels")
    extractors = {name: extractor(name == "words", "auto") for name in ("words", "embeddings")}
    return [files[row] for row in kept], {
        name: (extract, Examples(extract([pictures[row] for row in kept]), witness[kept]))
        for name, extract in extractors.items()
    }


def show(title, runs):
    """`runs` are pairs of labels and margins, which are pooled."""
    witness, margins = map(np.concatenate, zip(*runs, strict=True))
    found = experiments.figures(witness, margins > 0)
    print(
        f"  {title}, {runs[0][0].sum()} + {(~runs[0][0]).sum()} photos: accuracy {found.accuracy}, "
        f"precision {found.precision}, recall {found.recall}, others' recall {found.other_recall}, "
        f"precision at 5% {found.precision_at_5_percent}, AUC {roc_auc_score(witness, margins):.3f}",
        flush=True,
    )


def quality(root):
    files, kinds = stadium_set(root)
    football, unrelated = inside(files, FOOTBALL), find(root, UNRELATED)
    for name, (extract, examples) in kinds.items():
        print(name)
        for title, rows in (
            ("five-fold", inside(files, STADIUM_SET)),
            ("five-fold without television", ~inside(files, ["tv-frames/*"])),
            ("five-fold, same-source baseball", inside(files, ["sports-web/baseball_*"])),
        ):
            part = examples.take(np.flatnonzero(rows))
            show(title, [(part.witness, experiments.cross_validate(part, seed=s)) for s in range(SEEDS)])
        source, target = (examples.take(np.flatnonzero(rows)) for rows in (football, ~football))
        runs = [(target.witness, experiments.transfer(source, target, seed=s)) for s in range(SEEDS)]
        show("football to baseball", runs)

        others = np.flatnonzero(~examples.witness)
        rare = round(len(others) * experiments.RARE_SHARE / (1 - experiments.RARE_SHARE))
        runs = []
        for seed in range(SEEDS):
            few = np.random.default_rng(seed).choice(np.flatnonzero(examples.witness), rare, replace=False)
            part = examples.take([*few, *others])
            runs.append((part.witness, experiments.cross_validate(part, seed=seed)))
        show("five-fold with 5% witnesses in training too", runs)

        model, photos = train(examples), extract([read_photo(file) for file in unrelated])
        passed = np.mean(model.margins(photos) > 0)
        model.planes, model.intercepts = model.planes[:1], model.intercepts[:1]
        alone = np.mean(model.margins(photos) > 0)
        print(f"  {len(photos)} photos of other things: {passed:.1%} pass, and {alone:.1%} the SVM alone")


def paper(root, plot):
    _, kinds = stadium_set(root)
    curves = {}
    for name, (_, examples) in kinds.items():
        print(name)
        for classifier, found in experiments.compare_classifiers(examples).items():
            print(f"  {classifier}: {found}", flush=True)
        curves[name] = list(experiments.learning_curve(examples))
        print(*(f"  {point}" for point in curves[name]), sep="\n", flush=True)
    by_size, p_value = experiments.sweep_vocabulary(kinds["words"][1], [50, 100, 200, 400, 800])
    print({words: found.accuracy for words, found in by_size.items()}, f"ANOVA p = {p_value}")
    if plot:
        plot_curves(curves, plot)


def fit_graphics(signs, graphic):
    scaler = StandardScaler().fit(signs)
    weights = (LogisticRegression().fit(scaler.transform(signs), graphic).coef_[0] / scaler.scale_).round(2)
    return weights, -np.quantile(signs[~graphic] @ weights, 1 - LOST_SHARE)


def graphics_filter(root):
    files = find(root, GRAPHICS + REAL_SCENES)
    signs, graphic = np.array([graphics.signs(read_photo(file)) for file in files]), inside(files, GRAPHICS)
    print("Weights {}, intercept {:.2f}".format(*fit_graphics(signs, graphic)))
    held_out = np.empty(len(files))
    for learn, test in experiments.folds(graphic, 0):
        weights, intercept = fit_graphics(signs[learn], graphic[learn])
        held_out[test] = signs[test] @ weights + intercept
    print(f"Five-fold AUC {roc_auc_score(graphic, held_out):.3f}")
    shipped = signs @ graphics.WEIGHTS + graphics.INTERCEPT
    for folders in (*([folder] for folder in GRAPHICS), REAL_SCENES, WITNESSES, ["mediaeval/*"]):
        rows = inside(files, folders)
        print(
            f"  {' '.join(folders)}: of {rows.sum()}, {np.mean(held_out[rows] > 0):.1%} are removed "
            f"in five folds, and {np.mean(shipped[rows] > 0):.1%} by the shipped weights"
        )


def speed(root):
    torch.set_num_threads(1)
    cv2.setNumThreads(1)
    files = find(root, STADIUM_SET)
    files = files[:: len(files) // TIMED_PHOTOS][:TIMED_PHOTOS]
    pictures = [read_photo(file) for file in files]
    describe, embed = extractor(True, "cpu"), extractor(False, "cpu")
    model = train(Examples(describe(pictures), inside(files, WITNESSES)))
    grid = [(float(x), float(y)) for y in descriptors.GRID_PX for x in descriptors.GRID_PX]

    def opencv(method, size, level):
        points = [cv2.KeyPoint(x, y, size, 0, class_id=level) for x, y in grid]
        side = (descriptors.SIDE_PX, descriptors.SIDE_PX)
        return lambda some: [
            method.compute(np.asarray(Image.fromarray(p).convert("L").resize(side)), points) for p in some
        ]

    kaze = cv2.KAZE_create(upright=True, nOctaves=1, nOctaveLayers=2)
    print(f"{platform.platform()}; CPU time a photo, on one thread, without decoding")
    for name, work in {
        "descriptors": describe,
        "the same from OpenCV's KAZE": opencv(kaze, 2 * descriptors.SAMPLE_STEP_PX, 1),
        "visual words, from picture to score": lambda some: model.margins(describe(some)),
        "embedding": embed,
        "graphics filter": lambda some: [graphics.is_graphic(picture) for picture in some],
    }.items():
        work(pictures[:2])
        started = time.process_time()
        work(pictures)
        print(f"{1000 * (time.process_time() - started) / len(pictures):7.1f} ms  {name}", flush=True)


if __name__ == "__main__":
    main()

import json
import shutil
import subprocess
import sys

import numpy as np
import photo_kit
import pytest
from PIL import Image
from quadwatch.jobs.cli import main
from quadwatch.jobs.witness import photos as witness_photos
from quadwatch.models.photos.embedding import Embedder

WORDS = ("--features", "words", "--words", "6")


def scene(seed, witness):
    """Witnesses are green and streaked across, and the others red and streaked down."""
    pixels = photo_kit.picture(seed, *((960, 160) if witness else (120, 960)))
    pixels = np.asarray(Image.fromarray(pixels).resize((160, 120)))
    streaks = 25 * np.sin(np.indices((120, 160))[0 if witness else 1] * 1.3)[..., None]
    return (pixels * ([0.3, 1, 0.3] if witness else [1, 0.3, 0.3]) + streaks).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    root = tmp_path_factory.mktemp("photos")
    for number, (name, count) in enumerate({"yes": 10, "no": 10, "new-yes": 2, "new-no": 2}.items()):
        (root / name).mkdir()
        for at in range(count):
            Image.fromarray(scene(100 * number + at, "yes" in name)).save(root / name / f"{at}.png")
    return root


@pytest.fixture
def run(photos, tmp_path, monkeypatch, capsys):
    """Runs in a copy of the photos, and gives the printed records and the messages."""
    shutil.copytree(photos, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(witness_photos, "Embedder", lambda device: Embedder(device, photo_kit.tiny_dinov2()))

    def run(*arguments, status=0):
        found = main(["photos", "witness", *arguments])
        out, err = capsys.readouterr()
        assert found == status, err
        return [json.loads(line) for line in out.splitlines()], err

    return run


@pytest.mark.parametrize("features", [(), WORDS])
def test_a_trained_model_labels_new_photos(run, features):
    (figures,), _ = run("train", "yes", "no", "--out", "model", *features)
    assert (figures["accuracy"], figures["true_witnesses"], figures["mistaken"]) == (1, 10, [])
    lines, _ = run("classify", "new-yes", "new-no/1.png", "--model", "model")
    assert [(line["file"], line["score"] > 0.5) for line in lines] == [
        ("new-yes/0.png", True),
        ("new-yes/1.png", True),
        ("new-no/1.png", False),
    ]
    assert all(line["witness"] == (line["score"] > 0.5 and not line["graphic"]) for line in lines)
    assert "--overwrite" in run("train", "yes", "no", "--out", "model", status=2)[1]


def test_applying_a_model_needs_no_scikit_learn(run):
    run("train", "yes", "no", "--out", "model", *WORDS)
    script = (
        "import sys, numpy; from quadwatch.models.photos.witness.model import *; "
        "judge([numpy.zeros((40, 40, 3), 'u1')], [], load_witness_model('model')); "
        "sys.exit('sklearn' in sys.modules or 'torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_broken_copied_and_mislabelled_files_are_reported(run, tmp_path):
    (tmp_path / "yes/notes.txt").write_text("not a photo")
    (tmp_path / "yes/cut.png").write_bytes((tmp_path / "yes/0.png").read_bytes()[:200])
    Image.open("yes/0.png").save("yes/again.jpg")
    for folder in ("yes", "no"):
        shutil.copy("new-yes/0.png", f"{folder}/both.png")
    shutil.copy("new-yes/1.png", "no/wrong.png")
    (figures,), messages = run("evaluate", "yes", "no", *WORDS)
    assert "yes: skipped 2 of 14 files (broken: 1, not a photo: 1)" in messages
    assert "yes: left out 1 as copies of an earlier photo, such as again.jpg" in messages
    assert messages.count("left out 1 for having both labels, such as both.png") == 2
    assert figures["mistaken"] == ["no/wrong.png"]


def test_a_transfer_is_never_tested_on_a_training_photo(run):
    shutil.copy("yes/3.png", "new-yes/seen.png")
    (figures,), _ = run("transfer", "yes", "no", "new-yes", "new-no", *WORDS)
    assert (figures["true_witnesses"], figures["true_others"], figures["accuracy"]) == (2, 2, 1)


def test_the_papers_experiments_run_on_two_folders(run):
    lines, _ = run("compare", "yes", "no")
    assert [line["classifier"] for line in lines] == [
        "decision_tree",
        "naive_bayes",
        "random_forest",
        "linear_svm",
    ]
    lines, _ = run("sweep", "yes", "no", "--sizes", "4", "8")
    assert [(line["words"], line["accuracy"], line["anova_p_value"]) for line in lines] == [
        (4, 1, None),
        (8, 1, None),
    ]
    lines, _ = run("curve", "yes", "no", "--plot", "plots/curve.png")
    assert [line["photos"] for line in lines] == [10, 16]
    assert Image.open("plots/curve.png").format == "PNG"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("evaluate yes missing", "cannot read the folder missing"),
        ("evaluate yes empty", "empty holds no files"),
        ("evaluate yes new-no", "too few files (2): it needs at least 10"),
        ("evaluate junk no", "too few readable photos (0)"),
        ("evaluate yes ./yes", "given twice"),
        ("evaluate yes same", "too few distinct photos (0)"),
        ("evaluate yes no --words 50", "--words goes with --features words"),
        ("evaluate yes no --features words --words 0", "from 2 to 2,000"),
        ("train yes no --out yes/0.png", "is a file"),
        ("curve yes no --plot curve.txt", "ends in .png"),
        ("curve yes no --plot yes/0.png", "--overwrite"),
        ("apply yes --model empty", "not a model folder"),
        ("collect yes --hashtag #", "--hashtag is empty"),
        ("collect yes --hashtag cup --from noon", "--from: not an ISO-8601 time"),
    ],
)
def test_a_mistake_gets_one_clear_message(run, tmp_path, arguments, message):
    shutil.copytree("yes", "same")
    for name in ("empty", "junk"):
        (tmp_path / name).mkdir()
    for number in range(10):
        (tmp_path / f"junk/{number}.jpg").write_text("junk")
    lines, messages = run(*arguments.split(), status=2)
    assert not lines
    assert message in messages.splitlines()[-1]


def test_collect_sorts_the_photos_of_a_hashtags_authors_into_two_folders(run, tmp_path):
    posts = [
        ("ann", "08:00", "breakfast", "no/0.png"),
        ("ann", "12:00", "Here! #CUP", "yes/0.png"),
        ("ann", "12:30", "the view", "yes/1.png"),
        ("ann", "12:40", "gone", "yes/99.png"),
        ("bo", "12:00", "#cupcake", "no/1.png"),
        ("club", "12:00", "#cup", "no/2.png"),
    ]
    with (tmp_path / "posts.jsonl").open("w") as file:
        for number, (user, time, text, link) in enumerate(posts):
            where = {"time": f"2025-06-13T{time}:00Z", "lat": 52.37, "lon": 4.89}
            print(
                json.dumps({"id": f"p{number}", "user": user, "text": text, "images": [link]} | where),
                file=file,
            )
    flags = "--hashtag #cup --from 2025-06-13T11:00Z --organisation club --photo-folder . --out got"
    lines, messages = run("collect", "posts.jsonl", *flags.split())
    assert [line.get("file") or line["error"] for line in lines] == [
        "got/on-hashtag/000000.png",
        "got/off-hashtag/000001.png",
        "dead_link",
    ]
    assert (tmp_path / lines[1]["file"]).read_bytes() == (tmp_path / "yes/1.png").read_bytes()
    assert "1 on it, and 2 off it" in messages

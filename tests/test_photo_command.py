import json

import numpy as np
import pytest
from photo_kit import encoded, picture, tiny_examiner
from quadwatch.jobs import coherence_folders
from quadwatch.jobs.cli import main
from sklearn.datasets import load_sample_image


@pytest.fixture
def tiny(monkeypatch):
    monkeypatch.setattr(coherence_folders, "Examiner", tiny_examiner)


def folder(path, pictures):
    path.mkdir()
    for number, pixels in enumerate(pictures):
        (path / f"{number:02}.jpg").write_bytes(encoded(pixels))
    return str(path)


def run(capsys, *arguments):
    status = main(["photos", "coherence", *map(str, arguments)])
    out, err = capsys.readouterr()
    return status, [json.loads(line) for line in out.splitlines()], err


def test_the_real_networks_tell_one_place_from_unrelated_pictures(tmp_path, capsys):
    temple, flower = load_sample_image("china.jpg"), load_sample_image("flower.jpg")
    views = [temple[:260, 40:330], temple[170:, :300], temple[60:330, 200:500]]
    stripes = np.tile(np.repeat([[250, 220, 0], [0, 0, 0]], 20, 0).astype(np.uint8), (200, 6, 1))
    groups = folder(tmp_path / "one", views), folder(tmp_path / "mixed", [temple, flower, stripes])
    status, lines, _ = run(capsys, *groups, "--people", "drop")
    assert status == 0
    assert [list(line) for line in lines] == [["group", "score", "verdict"]] * 2
    assert [(line["group"], line["verdict"]) for line in lines] == [(groups[0], "pass"), (groups[1], "fail")]
    assert lines[0]["score"] > lines[1]["score"]


def test_an_abstention_and_every_skipped_file_are_explained(tiny, tmp_path, capsys):
    reposts, empty = folder(tmp_path / "reposts", [picture(0)] * 4), folder(tmp_path / "empty", [])
    (tmp_path / "reposts" / "notes.txt").write_text("no photo")
    status, lines, err = run(capsys, reposts, empty)
    assert (status, lines) == (
        0,
        [{"group": g, "score": None, "verdict": "abstain"} for g in (reposts, empty)],
    )
    for part in "not a photo: 1", "it has 1, after 3 dropped", "holds no files":
        assert part in err


def test_flags_lie_over_the_settings_and_a_large_folder_is_read_in_part(tiny, tmp_path, capsys):
    config = tmp_path / "settings.yaml"
    config.write_text("photos: {coherence: {scorer: embedding, max_photos: 3, autoencoder: {steps: 2}}}")
    group = folder(tmp_path / "many", [picture(seed) for seed in (0, 0, 1, 2, 3, 4)])
    _, (line,), err = run(capsys, group, "--config", config, "--scorer", "autoencoder", "--details")
    assert line["figures"].keys() == {"score", "photos", "mean_ratio", "median_ratio", "variance_ratio"}
    assert (line["figures"]["photos"], line["score"]) == (3, 1 / line["figures"]["mean_ratio"])
    assert "its first 4 photos" in err


@pytest.mark.parametrize(
    ("mistake", "message"),
    [("gone", "No such file"), ("a/00.jpg", "Not a directory"), ("--scorer=best", "invalid choice")],
)
def test_a_mistake_is_one_line_and_nothing_is_scored(mistake, message, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    status, lines, err = run(capsys, folder(tmp_path / "a", [picture(0)]), mistake)
    assert (status, lines, err.count("\n")) == (2, [], 1)
    assert message in err

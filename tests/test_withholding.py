"""Text that pseudonyms do not reach: of occasions that turn out to be private, and of rejected posts."""

from collections import Counter

import pytest
from quadwatch.dashboard.board import Board
from quadwatch.formats.events import withhold_private
from quadwatch.formats.results import gather_results, write_results
from quadwatch.jobs.cli import main
from quadwatch.models.event import Photo, PhotoResult
from reading import ROWS, json_lines, read, table
from updates import cited, commit, update


def secret(name, revision=1, **fields):
    post = cited(f"{name}{revision}", text="SECRET", user="SECRET", images=("http://SECRET",))
    return update(name, revision, [post], title="SECRET", keywords=["SECRET"], place="SECRET", **fields)


PHOTO = Photo("http://SECRET", "party1", cited("any").time, 1.0, True)
UPDATES = [
    update("fire"),
    secret("party"),
    secret("party").with_photos(PhotoResult(1, 0.5, []), {}, [PHOTO]),
    secret("guests"),
    secret("more guests"),
    secret("more guests", 2, status="merged", merged_into="guests"),
    secret("guests", 2, status="merged", merged_into="party"),
    secret("party", 2, status="closed", category="wedding").without_text("Munich"),
]


def test_no_file_of_a_finished_run_has_its_text(tmp_path):
    write_results(gather_results(0, UPDATES[::-1], [], {"context": Counter()}, []), tmp_path, False)
    assert [file.name for file in tmp_path.iterdir() if b"SECRET" in file.read_bytes()] == []
    assert b"Fire at the depot" in (tmp_path / "events.jsonl").read_bytes()


def test_its_revisions_keep_their_posts_ids_and_figures():
    def kept(each):
        return each.id, each.rank, each.added_post_ids, each.confidence, each.updated_at

    assert list(map(kept, withhold_private(UPDATES))) == list(map(kept, UPDATES))


def test_a_fire_at_the_party_leaves_every_revision_as_it_was():
    updates = [secret("party"), secret("party", 2).without_text("Munich"), update("party", 3)]
    assert withhold_private(updates) == updates


@pytest.mark.parametrize("form", ["geojson", "csv", "html"])
def test_no_export_of_a_live_folder_has_its_text(form, tmp_path):
    commit(tmp_path, UPDATES)
    assert main(["export", str(tmp_path), "--format", form, "--out", str(tmp_path / "export")]) == 0
    exported = (tmp_path / "export").read_bytes()
    assert b"SECRET" not in exported and b"Fire at the depot" in exported


@pytest.mark.parametrize("order", [1, -1])
def test_the_map_takes_it_back_with_all_that_merged_into_it(order):
    board = Board()
    for each in UPDATES[::order]:
        board.add([each])
    assert [name for name in board.ids if board.event(name)] == ["fire"]
    assert not board.holding("secret").any()


@pytest.mark.parametrize("form", [table, json_lines])
@pytest.mark.parametrize("column", ["time", "lat", "lon", "position"])
def test_words_that_have_slipped_into_another_column_are_in_no_rejection(form, column, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    good = ROWS[0] | {"user": "SECRET", "text": "SECRET", "position": ""}
    bad = good | {"lat": ""} if column == "position" else good
    words = ["SECRET", "@SECRET at 12:30", "2015-03-27 10:00 SECRET", '{"SECRET": 1}', "SECRET " * 50]
    _, rejections = read(form([good, *(bad | {column: each} for each in words)]))
    assert len(rejections) == len(words)
    assert "SECRET" not in str(rejections).upper()

"""The cache keeps what any install still uses, and no more."""

import os
import time

import pytest
from quadwatch.models.cache import edition_folder

OURS, THEIRS, FORGOTTEN, NEW = (digit * 16 for digit in "abcd")


@pytest.fixture
def editions(tmp_path, monkeypatch):
    """All were last used 31 days ago."""
    monkeypatch.setenv("QUADWATCH_CACHE", str(tmp_path))
    for name in (OURS, THEIRS, FORGOTTEN, "notes"):
        (tmp_path / "compiled" / name / "inside").mkdir(parents=True)
        os.utime(tmp_path / "compiled" / name, (time.time() - 31 * 86_400,) * 2)
    return tmp_path / "compiled"


def test_a_new_edition_clears_out_only_those_that_no_install_has_used_for_a_month(editions):
    assert edition_folder("compiled", OURS) == editions / OURS
    edition_folder("compiled", THEIRS)
    assert (editions / FORGOTTEN).exists()
    edition_folder("compiled", NEW)
    assert sorted(folder.name for folder in editions.iterdir()) == [OURS, THEIRS, "notes"]


def test_an_empty_cache_needs_no_clearing(tmp_path, monkeypatch):
    monkeypatch.setenv("QUADWATCH_CACHE", str(tmp_path / "absent"))
    assert edition_folder("compiled", NEW) == tmp_path / "absent/compiled" / NEW

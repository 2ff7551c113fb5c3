"""What `quadwatch photos coherence` does."""

import json
import sys
from collections.abc import Sequence
from itertools import islice

from ..formats.photo_folders import PhotoFolder
from ..models.event import Check
from ..models.photos.coherence import MAX_COMPARED_PHOTOS, Coherence, usable
from ..models.photos.coherence_settings import MIN_PHOTOS, CoherenceSettings
from ..models.photos.examiner import Examiner
from ..models.photos.facts import PhotoFacts

_BATCH_GROUPS = 64


def score_folders(folders: Sequence[PhotoFolder], settings: CoherenceSettings, details: bool) -> None:
    examiner, coherence = Examiner(settings), Coherence(settings)
    for start in range(0, len(folders), _BATCH_GROUPS):
        batch = folders[start : start + _BATCH_GROUPS]
        groups = [_read(folder, examiner, settings) for folder in batch]
        for folder, group, check in zip(batch, groups, coherence.check(groups), strict=True):
            if check.verdict == "abstain":
                print(_why_abstained(folder, group, check), file=sys.stderr)
            line = {"group": str(folder.path), "score": check.figures.get("score"), "verdict": check.verdict}
            print(json.dumps(line | ({"figures": check.figures} if details else {})), flush=True)


def _read(folder: PhotoFolder, examiner: Examiner, settings: CoherenceSettings) -> list[PhotoFacts]:
    """No more than the score needs."""
    pictures = (picture for _, picture in islice(folder, MAX_COMPARED_PHOTOS))
    group: list[PhotoFacts] = []
    while batch := list(islice(pictures, settings.max_photos - len(usable(group, settings)))):
        group += examiner.examine(batch)
    if note := folder.note():
        print(note, file=sys.stderr)
    if len(group) + folder.skipped.total() < len(folder.files):
        print(f"{folder.path}: judged by its first {len(group)} photos, in order of name", file=sys.stderr)
    return group


def _why_abstained(folder: PhotoFolder, group: Sequence[PhotoFacts], check: Check) -> str:
    if not folder.files:
        return f"{folder.path}: holds no files (folders inside it are not read)"
    left = int(check.figures["photos"])
    filtered = f", after {len(group) - left} dropped as reposts or as people" if left < len(group) else ""
    return f"{folder.path}: a score needs {MIN_PHOTOS} usable photos, and it has {left}{filtered}"

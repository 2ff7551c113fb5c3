"""The commands `quadwatch train` and `quadwatch classify`."""

import argparse
import json
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from ..formats.folders import check_folder
from ..models.errors import InputError
from .options import add_config_flag, run_settings

if TYPE_CHECKING:
    from ..formats.groups import Group
    from .progress import Status

FOLDS = 5


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    train = add("train", _train, "learn from labelled groups of posts which are events, and of what kind")
    classify = add("classify", _classify, "label groups of posts with a trained model")
    for command in train, classify:
        command.add_argument(
            "groups", nargs="+", type=Path, metavar="GROUPS", help='JSON Lines of {"id", "label", "posts"}'
        )
        add_config_flag(command)
    train.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="a new or a fitted model folder"
    )
    train.add_argument("--overwrite", action="store_true", help="replace an earlier classifier in DIR")
    train.add_argument(
        "--folds",
        type=int,
        default=FOLDS,
        metavar="N",
        help=f"cross-validate over N runs of dates, or 0 not to (default: {FOLDS})",
    )
    classify.add_argument("--model", required=True, metavar="DIR", help="what train wrote")


def _train(options: argparse.Namespace) -> None:
    if options.folds < 0 or options.folds == 1:
        raise InputError("--folds must be 0, or at least 2")
    check_folder(options.out, (), options.overwrite)

    from ..models.fitted import check_parts, write_parts
    from ..models.groups.classifier import GROUPS_PART
    from ..models.groups.training import Example, cross_validate, score, train
    from ..models.topics.settings import NO_EVENT
    from .progress import Status

    check_parts(options.out, [GROUPS_PART], options.overwrite)
    with Status() as status:
        groups = _read(options, status, labelled=True)
        status.begin("Training")
        examples = [Example.of(group.posts, group.label) for group in groups if group.posts]
        classifier = train(examples)
        if all(example.label != NO_EVENT for example in examples):
            status.say(f"No group is labelled {NO_EVENT}, so the model takes every group for an event.")
        found = cross_validate(examples, options.folds) if options.folds else None
    write_parts(options.out, {GROUPS_PART: classifier})

    labels = [example.label for example in examples]
    counts = ", ".join(f"{count:,} {label}" for label, count in Counter(labels).most_common())
    print(f"Trained on {len(labels):,} groups: {counts}")
    if found:
        accuracy, f1 = score(labels, found)
        print(f"On dates that were held out: accuracy {accuracy:.3f}, event F1 {f1:.3f}")
    elif options.folds:
        print("Not cross-validated: the groups lie on too few dates")
    print(f"Wrote {options.out}")


def _classify(options: argparse.Namespace) -> None:
    from ..models.fitted import read_part
    from ..models.groups.classifier import GROUPS_PART, GroupClassifier
    from ..models.groups.summary import summarise
    from .progress import Status

    if (classifier := read_part(options.model, GROUPS_PART, GroupClassifier)) is None:
        raise InputError(f"the model in {options.model} has no classifier of groups: run `quadwatch train`")
    with Status() as status:
        groups = _read(options, status, labelled=False)
    for group in groups:
        label = classifier(summarise(group.posts))[0] if group.posts else None
        print(json.dumps({"id": group.id, "label": label}))


def _read(options: argparse.Namespace, status: "Status", labelled: bool) -> "list[Group]":
    from ..formats.groups import read_groups
    from .prepare import prepare_models

    groups = read_groups(options.groups, run_settings(options).job.max_text_chars, status.say, labelled)
    if empty := [group.id for group in groups if not group.posts]:
        status.say(f"Groups with no valid post: {len(empty):,}. The first: {empty[0]}")
    prepare_models(status)
    return groups

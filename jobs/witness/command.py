"""The command `quadwatch photos witness`."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..input_flags import FILES_HELP, add_input_flags
from ..options import add_config_flag, command_adder

MIN_WORDS, MAX_WORDS = 2, 2000
SWEPT_WORDS = (200, 400, 600, 800)


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    add_command = command_adder(add("witness", None, "tell photos taken on the ground from the rest"))

    def add_below(name: str, summary: str, *aliases: str) -> argparse.ArgumentParser:
        return add_command(name, partial(_run, name), summary, aliases)

    def add_learner(name: str, summary: str) -> argparse.ArgumentParser:
        command = add_below(name, summary)
        command.add_argument("witnesses", type=Path, metavar="WITNESS_DIR", help="photos from the ground")
        command.add_argument("others", type=Path, metavar="OTHER_DIR", help="all other kinds of picture")
        command.add_argument("--seed", type=_whole(0, 2**32 - 1), default=0, help="for folds and words")
        if name != "sweep":
            command.add_argument(
                "--features",
                choices=["embeddings", "words"],
                default="embeddings",
                help="words are the paper's visual words (default: embeddings)",
            )
            command.add_argument("--words", type=words, metavar="N", help="vocabulary size (default: 200)")
            _add_device(command)
        return command

    words = _whole(MIN_WORDS, MAX_WORDS)
    train = add_learner("train", "learn from two folders of about 50 photos each")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="a model folder, new or not")
    train.add_argument("--overwrite", action="store_true", help="replace the witness model in DIR")

    apply = add_below("apply", "label each photo with a trained model", "classify")
    apply.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="a photo, or a folder of photos")
    apply.add_argument("--model", type=Path, required=True, metavar="DIR", help="what train wrote")
    _add_device(apply)

    add_learner("evaluate", "cross-validate in five folds, and name the photos that were mistaken")
    add_learner("compare", "cross-validate a decision tree, naive Bayes, a random forest and the SVM")
    add_learner("sweep", "cross-validate vocabularies of several sizes").add_argument(
        "--sizes",
        nargs="+",
        type=words,
        default=SWEPT_WORDS,
        metavar="N",
        help=f"numbers of visual words (default: {' '.join(map(str, SWEPT_WORDS))})",
    )
    curve = add_learner("curve", "show how the error falls with more training photos")
    curve.add_argument("--plot", type=Path, metavar="FILE", help="also draw it, as .png, .svg or .pdf")
    curve.add_argument("--overwrite", action="store_true", help="replace FILE")
    transfer = add_learner("transfer", "train on one event's photos, and test on another's")
    transfer.add_argument("test_witnesses", type=Path, metavar="TEST_WITNESS_DIR", help="of the other event")
    transfer.add_argument("test_others", type=Path, metavar="TEST_OTHER_DIR", help="of the other event")

    _add_collect(add_below("collect", "list the original photos of the individuals who used a hashtag"))


def _add_device(command: argparse.ArgumentParser) -> None:
    command.add_argument("--device", choices=["auto", "cpu", "cuda"], default="auto", help="for embeddings")


def _add_collect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    add("--hashtag", action="append", required=True, metavar="TAG", help="the event's; can be repeated")
    add("--from", dest="first", metavar="TIME", help="ISO-8601 with an offset")
    add("--until", dest="last", metavar="TIME", help="ISO-8601 with an offset")
    add("--organisation", action="append", default=[], metavar="USER", help="leave out; can be repeated")
    add("--min-posts", type=_whole(1, 1000), default=1, metavar="N", help="on the hashtag (default: 1)")
    add("--out", type=Path, metavar="DIR", help="also fetch the photos, into this new folder")
    add("--photo-folder", metavar="DIR", help="read photos whose links are paths from inside DIR")
    add_config_flag(command)
    add_input_flags(command)


def _whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and least <= int(text) <= most):
            raise argparse.ArgumentTypeError(f"give a whole number from {least:,} to {most:,}")
        return int(text)

    return parse


def _run(name: str, options: argparse.Namespace) -> None:
    if name == "collect":
        from .collect import collect

        collect(options)
    else:
        from . import learning

        getattr(learning, name)(options)

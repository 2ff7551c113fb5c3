"""The command `quadwatch fit`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..models.errors import InputError
from .input_flags import FILES_HELP, add_input_flags
from .options import add_config_flag, run_settings

PARTS = ("baselines", "topics", "grids", "words")


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    fit = add("fit", _fit, "learn baselines, grids, topics and word vectors from past posts")
    fit.add_argument("files", nargs="+", type=Path, metavar="HISTORY", help=FILES_HELP)
    fit.add_argument("--out", type=Path, required=True, metavar="DIR", help="the model folder")
    fit.add_argument("--overwrite", action="store_true", help="replace what an earlier fit left in DIR")
    fit.add_argument(
        "--labels",
        nargs="+",
        type=Path,
        default=[],
        metavar="FILE",
        help="labelled posts or groups, to label the topics with",
    )
    fit.add_argument(
        "--skip", nargs="+", choices=PARTS, default=[], metavar="PART", help=f"any of {', '.join(PARTS)}"
    )
    add_config_flag(fit)
    add_input_flags(fit)


def _fit(options: argparse.Namespace) -> None:
    from .fit import fit_into

    if not (wanted := set(PARTS) - set(options.skip)):
        raise InputError("--skip leaves nothing to fit")
    if options.labels and "topics" not in wanted:
        raise InputError("--labels are for the topics, which --skip leaves out")
    lines = fit_into(
        options.files, options.labels, options.out, run_settings(options), wanted, options.overwrite
    )
    print(*lines, sep="\n")

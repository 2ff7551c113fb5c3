"""The command `quadwatch photos`."""

import argparse
from collections.abc import Callable
from pathlib import Path

from .options import add_config_flag, command_adder, run_settings
from .witness import command as witness_command


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    add_below = command_adder(add("photos", None, "judge photos: their coherence, and witnesses"))
    coherence = add_below("coherence", _coherence, "score how far each folder's photos show one occasion")
    flag = coherence.add_argument
    flag("folders", nargs="+", type=Path, metavar="DIR", help="one group of photos")
    flag(
        "--scorer",
        choices=["embedding", "autoencoder"],
        help="the second is the paper's (default: embedding)",
    )
    flag(
        "--people",
        choices=["spare", "drop", "keep"],
        help="photos of people: spare them where few others remain (the default), drop them, or keep them",
    )
    flag("--device", choices=["auto", "cpu", "cuda"], help="default: auto")
    flag("--details", action="store_true", help="add the figures behind each verdict")
    add_config_flag(coherence)
    witness_command.add_commands(add_below)


def _coherence(options: argparse.Namespace) -> None:
    from msgspec.structs import replace

    from ..formats.photo_folders import PhotoFolder

    flags = {name: value for name in ("scorer", "people", "device") if (value := getattr(options, name))}
    settings = replace(run_settings(options).photos.coherence, **flags)
    folders = [PhotoFolder(path) for path in options.folders]

    from .coherence_folders import score_folders  # after the checks, which need not wait for torch

    score_folders(folders, settings, options.details)

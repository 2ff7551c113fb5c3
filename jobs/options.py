"""The flags that several commands share, and the settings that come of them."""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ..models.methods import METHOD_STAGES
from .input_flags import SETTING_OF_INPUT_FLAG

if TYPE_CHECKING:
    from .settings import RunSettings

_SETTING_OF_FLAG = {
    "kafka": ("kafka", "brokers"),
    "topic": ("kafka", "topic"),
    "group": ("kafka", "group"),
    "start": ("kafka", "start"),
    "until_end": ("kafka", "end"),
    "updates_topic": ("output", "updates_topic"),
    "rejected_topic": ("output", "rejected_topic"),
    "parallelism": ("job", "parallelism"),
    "method": ("", "method"),
    "model": ("", "model"),
    "photo_folder": ("photos", "folder"),
    "no_photos": ("photos", "enabled"),
    **SETTING_OF_INPUT_FLAG,
}


def command_adder(parser: argparse.ArgumentParser) -> Callable[..., argparse.ArgumentParser]:
    """The function that adds a command below this parser, which by itself prints its help."""
    parser.set_defaults(command=lambda _: parser.print_help())
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")

    def add(
        name: str, run: Callable[[argparse.Namespace], None] | None, summary: str, aliases: Sequence[str] = ()
    ) -> argparse.ArgumentParser:
        description = f"{summary[0].upper()}{summary[1:]}."
        command = commands.add_parser(name, aliases=aliases, help=summary, description=description)
        command.set_defaults(command=run)
        return command

    return add


def add_config_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, metavar="YAML", help="settings file")


def add_topic_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kafka", metavar="HOST:PORT", help="the Kafka brokers, with commas between them")
    parser.add_argument("--topic", metavar="T", help="the topic of posts")
    add_config_flag(parser)


def add_run_flags(parser: argparse.ArgumentParser) -> None:
    add_topic_flags(parser)
    add = parser.add_argument
    add("--group", metavar="NAME", help="names the job and its consumer group (default: quadwatch-T)")
    add("--start", metavar="WHERE", help="earliest (the default), latest, committed, or a Kafka timestamp")
    add("--until-end", action="store_const", const="latest", help="read what the topic holds now, and end")
    add("--updates-topic", metavar="T", help="write event updates here")
    add("--rejected-topic", metavar="T", help="write rejected posts here")
    add("--parallelism", type=int, metavar="N", help="overrides job.parallelism")
    add("--method", choices=METHOD_STAGES, metavar="M", help=f"one of {', '.join(METHOD_STAGES)}")
    add("--model", metavar="DIR", help="a folder that fit, train or photos witness train wrote")
    add("--photo-folder", metavar="DIR", help="read photos whose links are paths from inside DIR")
    add("--no-photos", action="store_const", const=False, help="fetch and score no photos")


def kafka_flags(options: argparse.Namespace) -> list[str]:
    """Those that were given and mean nothing without Kafka."""
    return [
        _spelt(flag)
        for flag, (section, _) in _SETTING_OF_FLAG.items()
        if section in ("kafka", "output") and getattr(options, flag)
    ]


def run_settings(options: argparse.Namespace) -> "RunSettings":
    """The settings file, with the flags that were given laid over it."""
    import msgspec

    from ..formats.settings_file import convert_settings, read_settings
    from .settings import RunSettings

    settings = read_settings(options.config, RunSettings) if options.config else RunSettings()
    for flag, (section, name) in _SETTING_OF_FLAG.items():
        if (value := getattr(options, flag, None)) is not None:
            values = msgspec.to_builtins(settings)
            (values[section] if section else values)[name] = value
            settings = convert_settings(values, RunSettings, _spelt(flag))
    # The job's processes have working folders of their own.
    values = msgspec.to_builtins(settings)
    security = values["kafka"]["security"]
    for section, name in (
        (values, "model"),
        (values["output"], "folder"),
        (values["photos"], "folder"),
        (values["power_law"], "word_vectors"),
        (security, "ca_file"),
        (security, "certificate_file"),
    ):
        section[name] = section[name] and str(Path(section[name]).absolute())
    return convert_settings(values, RunSettings, "settings")


def _spelt(flag: str) -> str:
    return f"--{flag.replace('_', '-')}"

"""The command `quadwatch convert`."""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path
from typing import IO

from ..models.errors import InputError
from .input_flags import FILES_HELP, add_input_flags
from .options import add_config_flag, run_settings

_WRITE_POSTS = 1000


def add_commands(add: Callable[..., argparse.ArgumentParser]) -> None:
    convert = add("convert", _convert, "print any files of posts as Quadwatch's JSON Lines, sorted by time")
    convert.add_argument("files", nargs="+", type=Path, metavar="FILE", help=FILES_HELP)
    add_config_flag(convert)
    convert.add_argument("--rejected", type=Path, metavar="FILE", help="list what is set aside in a new file")
    add_input_flags(convert)


def _convert(options: argparse.Namespace) -> None:
    import msgspec

    from ..formats.posts import encode_post
    from ..formats.readers.order import sorted_by_time
    from ..formats.readers.reader import Reader

    settings = run_settings(options)
    reader = Reader(options.files, settings.input, settings.job.max_text_chars)
    with ExitStack() as stack:
        if options.rejected:
            from ..formats.results import rejection_record  # it loads numba, which doubles a short run

            rejected = stack.enter_context(_new_file(options.rejected))
            reader.on_rejection = lambda rejection: rejected.write(
                msgspec.json.encode(rejection_record(rejection, **reader.place(rejection.origin))) + b"\n"
            )
        ordered = sorted_by_time((post.time_ms, encode_post(post)) for post in reader.posts())
        while lines := [line for _, line in islice(ordered, _WRITE_POSTS)]:
            sys.stdout.buffer.write(b"\n".join(lines) + b"\n")
    sys.stdout.flush()
    print(*reader.report(), sep="\n", file=sys.stderr)
    if reader.tally.is_all_faulty:
        raise InputError("no post could be read")


@contextmanager
def _new_file(path: Path) -> Iterator[IO[bytes]]:
    """A run that stops leaves none behind, so that it can be repeated with the flag that it asked for."""
    try:
        file = path.open("xb")
    except OSError as error:
        raise InputError(f"cannot write to {path}: {error.strerror}") from None
    try:
        with file:
            yield file
    except InputError:
        path.unlink()
        raise

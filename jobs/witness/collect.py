"""The command `quadwatch photos witness collect`: the paper's on-hashtag and off-hashtag sets of photos."""

import io
import json
import math
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import regex
from PIL import Image

from ...formats.folders import check_folder, files_aside
from ...formats.readers.reader import Reader
from ...formats.times import parse_time_ms
from ...models.errors import InputError
from ...models.photos.fetch import Fetcher
from ...models.photos.image import FORMATS, PhotoError, decode
from ...models.photos.settings import PhotoSettings
from ...models.photos.witness.sources import Pick, pick_photos
from ...models.post import Post
from ...models.text.terms import fold
from ...models.units import as_moment
from ..options import run_settings

MAX_POSTS = 1_000_000
"""Those inside the period are held in memory."""
FOLDERS = ("on-hashtag", "off-hashtag")
LINKS_AT_ONCE = 256


def collect(options: Namespace) -> None:
    hashtag = _hashtag_pattern(options.hashtag)
    first_ms, last_ms = _bound("--from", options.first, -math.inf), _bound("--until", options.last, math.inf)
    if first_ms > last_ms:
        raise InputError("--from is later than --until")
    if (out := options.out) is not None:
        check_folder(out, [], False)
        if any((out / name).exists() for name in FOLDERS):
            raise InputError(f"{out} already holds collected photos: choose another folder")
    settings = run_settings(options)
    reader = Reader(options.files, settings.input, settings.job.max_text_chars)
    posts = list(islice((p for p in reader.posts() if first_ms <= p.time_ms <= last_ms), MAX_POSTS + 1))
    if len(posts) > MAX_POSTS:
        raise InputError(f"more than {MAX_POSTS:,} posts: narrow the period with --from and --until")
    print(*reader.report(), sep="\n", file=sys.stderr)
    if reader.tally.is_all_faulty:
        raise InputError("no post could be read")

    tagged = [hashtag.search(fold(post.text)) is not None for post in posts]
    picks = pick_photos(posts, tagged, options.organisation, options.min_posts)
    outcomes = [{} for _ in picks] if out is None else _save(picks, out, settings.photos)
    for (post, link, off_hashtag), outcome in zip(picks, outcomes, strict=True):
        line = {"url": link, "off_hashtag": off_hashtag, "post_id": post.id}
        place = {"time": as_moment(post.time_ms).isoformat(), "lat": post.lat, "lon": post.lon}
        print(json.dumps(line | place | outcome))
    off = sum(pick.off_hashtag for pick in picks)
    failures = Counter(outcome["error"] for outcome in outcomes if "error" in outcome)
    print(
        f"Of {len(posts):,} posts in the period, {sum(tagged):,} are on the hashtag. "
        f"Original photos by their individual authors: {len(picks) - off:,} on it, and {off:,} off it",
        *(f"  {count:,} not fetched: {reason}" for reason, count in failures.most_common()),
        sep="\n",
        file=sys.stderr,
    )


def _hashtag_pattern(tags: Sequence[str]) -> regex.Pattern[str]:
    names = [fold(tag).strip().strip("#") for tag in tags]
    if not all(names):
        raise InputError("--hashtag is empty")
    return regex.compile(rf"#(?:{'|'.join(map(regex.escape, names))})(?!\w)")


def _bound(flag: str, text: str | None, default: float) -> float:
    try:
        return default if text is None else parse_time_ms(text)
    except ValueError as error:
        raise InputError(f"{flag}: {error}") from None


def _save(picks: Sequence[Pick[Post]], out: Path, settings: PhotoSettings) -> list[dict[str, str]]:
    """For each photo its file, or the reason why there is none. No name is taken from a link."""
    fetcher, outcomes = Fetcher(settings), []
    with files_aside(out, FOLDERS, False) as aside:
        for folder in FOLDERS:
            (aside / folder).mkdir()
        while some := picks[len(outcomes) : len(outcomes) + LINKS_AT_ONCE]:
            fetched = fetcher.fetch_now(pick.link for pick in some)
            for pick in some:
                if isinstance(data := fetched[pick.link], str):
                    outcomes.append({"error": data})
                    continue
                try:
                    decode(data, max_pixels=settings.max_pixels)
                except PhotoError as error:
                    outcomes.append({"error": error.reason})
                    continue
                kind = str(Image.open(io.BytesIO(data), formats=FORMATS).format).lower()
                name = Path(FOLDERS[pick.off_hashtag], f"{len(outcomes):06}.{kind}")
                (aside / name).write_bytes(data)
                outcomes.append({"file": str(out / name)})
    return outcomes

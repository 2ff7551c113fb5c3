"""From files of past posts to a model folder."""

import tempfile
from collections.abc import Collection, Sequence
from pathlib import Path

from msgspec.structs import replace

from ..formats.folders import check_folder
from ..formats.groups import read_labelled_posts
from ..formats.readers.reader import Reader
from ..formats.wording import plural
from ..models.convtree.periods import MIN_HOURS, PERIODS
from ..models.errors import InputError
from ..models.fitted import MANIFEST_FILE, check_parts, write_parts
from ..models.fitting import MIN_TILE_POSTS, Fitting, Sample
from ..models.pipeline import check_settings
from ..models.post import Post
from ..models.power_law.training import MAX_HISTORY_POSTS, WORDS_PART, fit_words
from ..models.topics.fit import SAMPLE_POSTS, TooFewPostsError, check_installed, fit_topics
from ..models.topics.ranking import TOPICS_PART, EnsembleRanker, Ranker, load_ranker
from ..models.units import DAY_MS, as_moment
from .prepare import prepare_models
from .progress import Status
from .settings import RunSettings

_FILES_OF_PART = {
    "baselines": ["context", "cells"],
    "topics": [TOPICS_PART],
    "grids": ["convtree", "semconvtree"],
    "words": [WORDS_PART],
}
_CHUNK_POSTS = 100_000


def fit_into(
    files: Sequence[Path],
    labels: Sequence[Path],
    out: Path,
    settings: RunSettings,
    wanted: Collection[str],
    overwrite: bool,
) -> list[str]:
    """Nothing in `out` changes until all has been fitted. Returns what there is to say of each part."""
    # Semantic grids are weighed by the topics, so new topics put an end to old ones.
    names = [name for part in wanted for name in _FILES_OF_PART[part]] + ["semconvtree"] * (
        "topics" in wanted
    )
    check_folder(out, [], overwrite)
    check_parts(out, names, overwrite)
    if "topics" in wanted:
        check_installed()
    with Status() as status, tempfile.TemporaryDirectory(prefix="quadwatch-") as scratch:
        labelled = read_labelled_posts(labels, settings.job.max_text_chars, status.say) if labels else []
        prepare_models(status)
        check_settings(replace(settings, model=None))
        fit = _Fit(settings, status, Path(scratch) if "grids" in wanted else None)
        fit.read(files)
        if "baselines" in wanted:
            fit.baselines()
        if "topics" in wanted:
            fit.topics(labelled)
        elif (out / MANIFEST_FILE).exists():
            fit.ranker = load_ranker(replace(settings, model=str(out)))
        if "grids" in wanted:
            fit.grids()
        if "words" in wanted:
            fit.words()
    write_parts(out, dict.fromkeys(names) | fit.parts)
    return [*fit.lines, f"Wrote the model to {out}"]


class _Fit:
    def __init__(self, settings: RunSettings, status: Status, scratch: Path | None) -> None:
        self._settings = replace(settings, model=None)
        self._status = status
        self._fitting = Fitting(settings, scratch)
        self._topic_sample, self._word_sample = Sample(SAMPLE_POSTS), Sample(MAX_HISTORY_POSTS)
        self.ranker: Ranker = load_ranker(self._settings)
        self.parts: dict[str, object] = {}
        self.lines: list[str] = []

    def read(self, files: Sequence[Path]) -> None:
        reader, fitting = (
            Reader(files, self._settings.input, self._settings.job.max_text_chars),
            self._fitting,
        )
        self._status.begin("Reading the history")
        for posts in reader.sorted_chunks(_CHUNK_POSTS):
            fitting.feed(posts)
            self._topic_sample.add(posts)
            self._word_sample.add(posts)
            self._status.count(fitting.used)
        for line in (
            *reader.report(),
            *(f"  {count:,} more set aside: {reason}" for reason, count in fitting.rejected.items()),
        ):
            self._status.say(line)
        if not fitting.used:
            raise InputError("there is no usable post to fit a model on")
        first, last = (as_moment(each) for each in fitting.span_ms())
        self.lines.append(
            f"History: {fitting.used:,} posts, from {first:%Y-%m-%d %H:%MZ} to {last:%Y-%m-%d %H:%MZ}"
        )

    def baselines(self) -> None:
        self.parts |= self._fitting.baselines()
        first_ms, last_ms = self._fitting.span_ms()
        short = ". With under a day of history they miss some times of day" * (last_ms - first_ms < DAY_MS)
        self.lines.append(f"Baselines: {plural(self._fitting.tiles, 'tile')}{short}")

    def topics(self, labelled: list[tuple[Post, str]]) -> None:
        try:
            ensemble, figures = fit_topics(
                self._topic_sample.posts, labelled, self._settings, self._status.begin
            )
        except TooFewPostsError as error:
            self.lines.append(f"Topics: none, so zero-shot ranks posts alone: {error}")
            return
        self.parts[TOPICS_PART], self.ranker = ensemble, EnsembleRanker(ensemble)
        self.lines += figures.lines()

    def grids(self) -> None:
        self._status.begin("Building the grids")
        fitted = self._fitting.grids(self.ranker, self._status.advance_to)
        self.parts |= fitted
        tiles = fitted["convtree"].tiles.values()
        if not tiles:
            self.lines.append(
                f"Grids: none. They need {MIN_HOURS} hours of history, and a tile with {MIN_TILE_POSTS} posts"
            )
            return
        own = min(sum(tile.of_period(period).level == 0 for period in range(PERIODS)) for tile in tiles)
        self.lines.append(
            f"Grids: {plural(len(tiles), 'tile')}. "
            f"Of the {PERIODS} periods, {PERIODS - own} borrow from coarser ones"
        )

    def words(self) -> None:
        self._status.begin("Training word vectors")
        words = self.parts[WORDS_PART] = fit_words(
            [post.text for post in self._word_sample.posts], self._settings
        )
        self.lines.append(
            f"Words: {len(words.words):,} vectors" if words else "Words: none is used often enough"
        )

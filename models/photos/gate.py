"""The gate of `power-law-images`: a candidate whose photos do not cohere is no event.

After "Image Analysis Enhanced Event Detection", section 2.3. No other stage waits for photos.
"""

import msgspec
from msgspec.structs import replace

from ..candidates import Candidates
from ..errors import InputError
from ..post import Post
from ..settings import Settings
from ..stage import Output
from .album import CHECK_NAME
from .collect import choose, shots_of
from .darkroom import Darkroom
from .fetch import Fetcher
from .witness.sources import Pick


class GateState(msgspec.Struct):
    """Nothing outlasts a call."""

    region: str


class Gate:
    name = "gate"
    state_type = GateState
    message_type = Candidates

    def __init__(self, settings: Settings) -> None:
        photos = settings.photos
        if not photos.enabled:
            raise InputError("the method power-law-images needs photos: turn them on, or choose power-law")
        self._settings = settings
        self._fetcher = Fetcher(photos)
        self._darkroom = Darkroom(photos.coherence.as_in_paper(), photos.max_pixels, None)

    def start(self, key: str) -> GateState:
        return GateState(key)

    def process(self, state: GateState, messages: list[Candidates], now_ms: int) -> Output[Candidates]:
        output, size = Output[Candidates](finished=True), self._settings.photos.batch_events
        groups = []
        for message in messages:
            posts = message.batch.originals()
            groups += [self._choose([posts[at] for at in finding.posts]) for finding in message.findings]
        checks = []
        for first in range(0, len(groups), size):
            batch = groups[first : first + size]
            fetched = self._fetcher.fetch_now(pick.link for picks in batch for pick in picks)
            developed = self._darkroom.develop([shots_of(picks, fetched) for picks in batch], output.counts)
            checks += self._darkroom.check(developed)
        output.counts.update(check.verdict for check in checks)

        remaining = iter(checks)
        for message in messages:
            passed = [
                replace(finding, evidence=finding.evidence | {CHECK_NAME: check})
                for finding, check in zip(message.findings, remaining, strict=False)
                if check.verdict != "fail"
            ]
            if passed:
                output.messages.append((state.region, replace(message, findings=passed)))
        return output

    def _choose(self, posts: list[Post]) -> list[Pick[Post]]:
        if not any(post.images for post in posts):
            return []
        return [pick for pick in choose(posts, self._settings, min_tagged=0) if not pick.off_hashtag]

"""From events' fetched photos to their photo updates."""

from collections.abc import Sequence

from ..event import Check, Photo, PhotoResult, Update
from ..settings import Settings
from ..stage import Output
from .album import CHECK_NAME, Album, file_update
from .collect import Collected, choose_for, shots_of
from .darkroom import Darkroom, Developed
from .fetch import Fetcher
from .witness.model import load_witness_model

_SIGNS = {"pass": 1, "fail": -1, "abstain": 0}


class Reviewer:
    message_type = Collected

    def __init__(self, settings: Settings) -> None:
        self._method, self._coherence = settings.method, settings.photos.coherence
        self._weight = settings.photos.weight
        self._darkroom = Darkroom(
            self._coherence, settings.photos.max_pixels, load_witness_model(settings.model)
        )

    def review(self, batch: Sequence[Collected]) -> Output[Update]:
        """An event with no usable photo gets no update. Of an event's scorings, only the latest is made."""
        latest = {each.update.id: each for each in sorted(batch, key=lambda each: each.number)}.values()
        output = Output[Update]()
        developed = self._darkroom.develop([each.shots for each in latest], output.counts)
        events = [(each, photos) for each, photos in zip(latest, developed, strict=True) if photos]
        # A candidate that has been through the gate has this check already.
        unchecked = {
            each.update.id: photos for each, photos in events if CHECK_NAME not in each.update.evidence
        }
        checks = dict(zip(unchecked, self._darkroom.check(list(unchecked.values())), strict=True))
        for each, photos in events:
            check = checks.get(each.update.id)
            evidence = {CHECK_NAME: check} if check else {}
            result = PhotoResult(each.number, self._log_odds(check, photos), list(evidence))
            witnesses = self._witnesses(photos)
            output.messages.append((each.update.id, each.update.with_photos(result, evidence, witnesses)))
            output.counts.update(
                {"updates": 1, "listed": len(witnesses), "verified": sum(p.verified for p in witnesses)}
            )
        output.counts.update(check.verdict for check in checks.values())
        return output

    def _log_odds(self, check: Check | None, photos: Sequence[Developed]) -> float:
        """The papers' methods keep their own confidence, and only embeddings are measured to add any."""
        if check is None or self._method != "default" or self._coherence.scorer != "embedding":
            return 0.0
        authors = {each.pick.post.user for each in photos if not each.pick.off_hashtag}
        # One person's photos look alike whether or not anything is happening.
        return _SIGNS[check.verdict] * self._weight if len(authors) > 1 else 0.0

    def _witnesses(self, photos: Sequence[Developed]) -> list[Photo]:
        from .witness.ranking import Seen, rank_photos

        return rank_photos(
            [
                Seen(pick, verdict, facts.vector, facts.fingerprint, facts.mostly_people(self._coherence))
                for pick, facts, verdict in photos
            ]
        )


def review_run(updates: Sequence[Update], settings: Settings) -> Output[Update]:
    """The photo job in a plain loop, over a whole run's updates in order."""
    photos, shelf = settings.photos, dict[str, Album]()
    requests = [request for update in updates for request in file_update(shelf, update, photos, live=False)]
    fetcher, reviewer, total = Fetcher(photos), Reviewer(settings), Output[Update]()
    for first in range(0, len(requests), photos.batch_events):
        batch = [(each, choose_for(each, settings)) for each in requests[first : first + photos.batch_events]]
        fetched = fetcher.fetch_now(pick.link for _, picks in batch for pick in picks)
        output = reviewer.review(
            [Collected(each.update, each.number, shots_of(picks, fetched)) for each, picks in batch]
        )
        total.messages += output.messages
        total.counts += output.counts
    return total

"""A group of posts that may be an event. Running totals make a post cost the same in any size of group."""

import heapq
import math
from collections.abc import Iterable

import msgspec
import numpy as np

from ..candidates import ESTABLISHED_PROBABILITY, WIDE, Finding
from ..checks import judged
from ..event import Check
from ..groups.summary import GroupSummary
from ..privacy_names import Mentions
from ..space import to_grid
from ..stage import STEP_MS
from ..text.table import DIMENSIONS
from .members import Link, Member

MAX_TERMS = 400
"""Past this many terms, the lighter half is forgotten."""
MIN_TELLING_WEIGHT = 1.0
"""For each author. A word in one post in fifty weighs this much."""
LEADING_TERMS = 10
MIN_MARK_SHARE = 0.12
MIN_MARK_WEIGHT = 0.25
"""A leading term marks a cluster with that share of its posts, and this much of the top weight."""
REVIEW_GROWTH = 1.1
"""Its leading terms are ranked again when it has grown by this factor."""
SUPPORTING_AUTHORS = 2
WIDE_SPREAD_KM = 1.0
MIN_RARE_TERM = 6.0
MIN_EXCESS = 3.0
MIN_SIMILARITY = 0.4
MIN_SEMANTIC_WEIGHT = 1.5


class Cluster(msgspec.Struct, eq=False):
    """Known by the number of the post that founded it. It is an event once it has been reported."""

    key: int
    founded_ms: int
    last_link_ms: int
    summary: GroupSummary | None
    """Kept only for a trained classifier."""
    reported: bool = False
    numbers: list[int] = []
    post_ids: list[str] = []
    start_ms: int = 2**62
    end_ms: int = 0
    steps: dict[int, int] = {}
    """How many posts it has in each step."""
    timed_posts: int = 0
    """Its size when their timing was last tested."""
    places: dict[str, int] = {}
    corners: list[tuple[int, int]] = []
    """Of the box on the grid that holds its exactly placed posts."""
    unreported: list[Member] = []
    authors: set[int] = set()
    support: dict[int, float] = {}
    """The strongest link that each of the best-linked authors brought."""
    terms: dict[str, tuple[int, float]] = {}
    """For each term, its posts and its weight. An author's later posts add no weight."""
    leading: list[str] = []
    """Its subject, as it stood at `ranked_posts` posts."""
    ranked_posts: int = 0
    mentions: Mentions = msgspec.field(default_factory=Mentions)
    vector: np.ndarray = msgspec.field(default_factory=lambda: np.zeros(DIMENSIONS, np.int64))
    placed: float = 0.0
    point: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """The sum of the posts' points, each weighted as in `placed`."""
    squares: float = 0.0
    reach_km: float = 0.0
    """The radius of its widest burst, or 0 if it has had none."""
    confined_links: int = 0
    spread_links: int = 0
    """Its bursts' links that were spread like the crowd, where the others were confined."""
    takeover_ms: int = 0
    """When its subject last filled the stream."""
    strongest: float = 0.0
    vouched: float = 0.0
    """The greatest confidence of a finding among its posts, or 0 if there is none."""
    evidence: dict[str, Check] = {}

    def add(self, member: Member) -> None:
        self.numbers.append(member.number)
        self.post_ids.append(member.post.id)
        self.unreported.append(member)
        self._add_times(member.post.time_ms, member.post.time_ms, {member.post.time_ms // STEP_MS: 1})
        if not member.vague:
            self._add_places(
                {member.post.place: 1} if member.post.place else {},
                [to_grid(member.post.lat, member.post.lon)],
            )
        share = 0.25 if member.author in self.authors else 1.0
        self.authors.add(member.author)
        self.mentions.add(member.post.text, member.terms)
        self._add_terms((term, (1, share * weight)) for term, weight in member.terms.items())
        self.vector += member.meaning()
        if self.summary:
            self.summary.add(member.post, member.terms, member.meaning())
        # A vague position decides where an event lies only if no post has a better one.
        weight = 1e-6 if member.vague else 1.0
        x, y, z = member.point
        self._add_points(weight, (weight * x, weight * y, weight * z), weight * (x * x + y * y + z * z))

    def absorb(self, other: "Cluster") -> None:
        self.last_link_ms = max(self.last_link_ms, other.last_link_ms)
        self.numbers += other.numbers
        self.post_ids += other.post_ids
        self.unreported += other.unreported
        self._add_times(other.start_ms, other.end_ms, other.steps)
        self._add_places(other.places, other.corners)
        self.authors |= other.authors
        for author, probability in other.support.items():
            self._support(author, probability)
        self.mentions.absorb(other.mentions)
        self._add_terms(other.terms.items())
        self.vector += other.vector
        if self.summary and other.summary:
            self.summary.absorb(other.summary)
        self._add_points(other.placed, other.point, other.squares)
        self.reach_km = max(self.reach_km, other.reach_km)
        self.confined_links += other.confined_links
        self.spread_links += other.spread_links
        self.takeover_ms = max(self.takeover_ms, other.takeover_ms)
        self.vouched = max(self.vouched, other.vouched)
        self.evidence = other.evidence | self.evidence

    def note(self, member: Member, link: Link) -> None:
        """Count a link between two of its posts as evidence."""
        self._support(member.author, link.probability)
        if link.kind == WIDE:
            self.reach_km = max(self.reach_km, link.radius_km)
            self.spread_links += link.everywhere
            self.confined_links += not link.everywhere
            if link.everywhere and link.probability > ESTABLISHED_PROBABILITY:
                self.takeover_ms = member.post.time_ms
            if (
                "burst" not in self.evidence
                or link.observed > self.evidence["burst"].figures["observed_authors"]
            ):
                self.evidence["burst"] = _counted(link)
        if link.probability > self.strongest:
            self.strongest = link.probability
            self.evidence |= _checks(member, link)

    def vouch(self, finding: Finding) -> None:
        if finding.confidence >= self.vouched:
            self.vouched = finding.confidence
            self.evidence |= finding.evidence

    def centre(self) -> tuple[float, float, float]:
        x, y, z = self.point
        return x / self.placed, y / self.placed, z / self.placed

    def spread_km(self) -> float:
        """The root mean square distance of its posts from their centre."""
        return math.sqrt(max(self.squares / self.placed - math.hypot(*self.centre()) ** 2, 0))

    def is_within(self, point: tuple[float, float, float], reach_km: float) -> bool:
        """Whether its edge, beyond which few of its posts lie, is this near to a point."""
        return math.dist(point, self.centre()) <= reach_km + 2 * self.spread_km()

    def is_wide(self) -> bool:
        return self.reach_km > 0 and self.spread_km() > WIDE_SPREAD_KM

    def heaviest_terms(self, count: int) -> list[str]:
        """Telling terms come before all others."""
        return [term for _, _, term in self._rank(count)]

    def subject(self, count: int) -> list[str]:
        """Its heaviest telling terms."""
        if len(self.numbers) >= REVIEW_GROWTH * self.ranked_posts:
            self.ranked_posts = len(self.numbers)
            self.leading = [term for is_telling, _, term in self._rank(LEADING_TERMS) if is_telling]
        return self.leading[:count]

    def marks(self) -> list[str]:
        """The terms by which its posts are known."""
        common = (term for term in self.subject(LEADING_TERMS) if self.share_with(term) >= MIN_MARK_SHARE)
        weights = {term: self.terms[term][1] for term in common}
        least = MIN_MARK_WEIGHT * max(weights.values(), default=0)
        return [term for term, weight in weights.items() if weight >= least]

    def share_with(self, term: str) -> float:
        return self.terms.get(term, (0, 0))[0] / len(self.numbers)

    def _rank(self, count: int) -> list[tuple[bool, float, str]]:
        authors = len(self.authors)
        ranked = [
            (posts > 1 and weight >= MIN_TELLING_WEIGHT * min(posts, authors), weight, term)
            for term, (posts, weight) in self.terms.items()
        ]
        return heapq.nlargest(count, ranked)

    def _support(self, author: int, probability: float) -> None:
        self.support[author] = max(self.support.get(author, 0.0), probability)
        if len(self.support) > SUPPORTING_AUTHORS:
            del self.support[min(self.support, key=self.support.__getitem__)]

    def _add_terms(self, terms: Iterable[tuple[str, tuple[int, float]]]) -> None:
        for term, (posts, weight) in terms:
            known_posts, known_weight = self.terms.get(term, (0, 0.0))
            self.terms[term] = known_posts + posts, known_weight + weight
        if len(self.terms) > MAX_TERMS:
            self.terms = {term: self.terms[term] for term in self.heaviest_terms(MAX_TERMS // 2)}
            self.mentions.keep(self.terms)

    def _add_times(self, start_ms: int, end_ms: int, steps: dict[int, int]) -> None:
        for step, posts in steps.items():
            self.steps[step] = self.steps.get(step, 0) + posts
        self.start_ms, self.end_ms = min(self.start_ms, start_ms), max(self.end_ms, end_ms)

    def _add_places(self, places: dict[str, int], corners: list[tuple[int, int]]) -> None:
        for name, posts in places.items():
            self.places[name] = self.places.get(name, 0) + posts
        if corners:
            x, y = zip(*self.corners, *corners, strict=True)
            self.corners = [(min(x), min(y)), (max(x), max(y))]

    def _add_points(self, placed: float, point: tuple[float, float, float], squares: float) -> None:
        self.placed += placed
        self.point = self.point[0] + point[0], self.point[1] + point[1], self.point[2] + point[2]
        self.squares += squares


def _counted(link: Link) -> Check:
    return judged(
        link.observed >= MIN_EXCESS * link.expected,
        observed_authors=link.observed,
        expected_authors=link.expected,
        radius_m=1000 * link.radius_km,
    )


def _checks(member: Member, link: Link) -> dict[str, Check]:
    weight = math.sqrt(member.semantic_weight * link.earlier.semantic_weight)
    checks = {
        "meaning": judged(link.similarity >= MIN_SIMILARITY, similarity=min(link.similarity, 1)),
        "rare_term": Check("abstain", {}),
    }
    if link.term:
        checks["rare_term"] = judged(link.rarity >= MIN_RARE_TERM, one_post_in=round(math.exp(link.rarity)))
    if link.kind != WIDE:
        checks["baseline"] = _counted(link)
        checks["semantic_threshold"] = judged(weight >= MIN_SEMANTIC_WEIGHT, weight=weight)
    return checks

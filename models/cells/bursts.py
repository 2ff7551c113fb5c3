"""Wide anomalies: a term that many authors suddenly use, over a district, a city or a province.

A burst is an event if its authors lie closer together than people who post in general do. One that
is spread like everybody else is news or television, unless the whole stream is one city and most
of that city speaks of little else.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..candidates import ESTABLISHED_PROBABILITY, LINK, WIDE
from ..compiled import compiled
from ..context.vocabulary import RARITY_POSTS
from ..rhythm import fade
from ..space import distance_km
from ..text.embedding import cosine
from .window import Window, apart_km

RADII_KM = (2.5, 10.0, 40.0)
MIN_LOCAL_SHARES = (0.02, 0.05, 0.15)
"""By radius, the share of the area's posts that must have the term. A province also has its own news."""
SAME_SPOT_KM = 0.2
"""Authors at one spot count as one: a venue's events are for the tiles to find."""
MIN_SCATTER = 0.5
"""The share of a burst's authors who must be alone at their spot. "Parade" bursts if there are three."""
MAX_STEPS_BACK = 48
CROWD_POSTS = 1024
CROWD_SAMPLE = 128
MIN_RISE = 1.5
"""A term is looked at only if its recent share of posts is this many times its past share."""
MAX_USUAL_SHARE = 0.25
"""However long a burst fills the stream, its term is never taken to be more usual than this."""
MIN_AUTHORS = 4
MAX_SAMENESS = 0.4
MAX_OUTSIDE = 0.4
"""The authors outside an area may be this many times what the crowd would give. News leaks everywhere."""
ESTABLISHED_AUTHORS = 12
"""Once this many of a burst's authors are candidates, the next one nearby is too."""

# Surprises are log-likelihood ratios, in nats.
MIN_BURST_SURPRISE = 12.0
MIN_CONCENTRATION_SURPRISE = 8.0
SURPRISE_PER_LOG_ODDS = 3.0

# A takeover is measured over hours, as a share of recent visits: news spikes as high, but soon fades.
TAKEOVER_MIN_AUTHORS = 6
TAKEOVER_MIN_RISE = 4.0
TAKEOVER_SHARE = 0.22
HAZARD_TAKEOVER_SHARE = 0.09
HAZARD_MEANING = 0.35
CITY_SHARE = 0.7
"""A stream counts as one city if this share of it lies within the largest radius."""

ANCHORS = 3
"""A candidate names this many posts that are already in its burst, so that it finds their event."""


class Burst(NamedTuple):
    """The stretch, ending at a post, in which one of its terms rose most."""

    surprise: float
    others: int
    posts: float
    usual_share: float


@compiled
def find_bursts(window: Window) -> np.ndarray:
    """For each new post in a burst, links to other posts of its likeliest burst."""
    posts, terms, bounds, _, first_new, _, owner, _ = window
    links: list[tuple[int, Any]] = [(0, 0)][:0]  # numba needs an item to learn the type from
    best, trial = np.zeros(len(posts), LINK), np.zeros(1, LINK)[0]
    uses, chosen = np.empty(MAX_STEPS_BACK, np.int64), np.empty(MAX_STEPS_BACK, np.int64)
    crowd = np.empty(len(RADII_KM))
    for i in range(first_new, len(posts)):
        post, others = posts[i], 0
        if not _is_witness(post):
            continue
        crowd[0] = -1
        for t in range(bounds[i], bounds[i + 1]):
            if not (_is_rising(post, terms[t]) or _was_bursting(window, i, t)):
                continue
            burst = _steepest_burst(window, i, t, uses)
            if burst.surprise < MIN_BURST_SURPRISE:
                continue
            if crowd[0] < 0:
                _measure_crowd(window, i, crowd)
            _judge(window, t, uses[: burst.others], burst, crowd, trial)
            if trial["probability"] < ESTABLISHED_PROBABILITY:
                continue
            terms[t]["burst_km"] = trial["radius_km"]
            if trial["probability"] > best[i]["probability"]:
                best[i], others = trial, burst.others
                for k in range(others):
                    chosen[k] = uses[k]

        anchors = 0
        for use in chosen[:others]:
            if distance_km(post["point"], posts[owner[use]]["point"]) <= best[i]["radius_km"]:
                known = terms[use]["burst_km"] > 0
                anchors += known
                if anchors <= ANCHORS or not known:
                    terms[use]["burst_km"] = terms[use]["burst_km"] if known else best[i]["radius_km"]
                    links.append((i, owner[use]))

    found = np.empty(len(links), LINK)
    for k, (i, j) in enumerate(links):
        found[k] = best[i]
        link = found[k]
        link["post"], link["earlier"], link["kind"] = i, j, WIDE
        link["similarity"] = cosine(posts[i]["vector"], posts[j]["vector"])
    return found


@compiled
def _is_witness(post: Any) -> bool:
    return not (post["bot"] or post["echo"]) and post["sameness"] <= MAX_SAMENESS


@compiled
def _is_rising(post: Any, term: Any) -> bool:
    past_share = (term["uses"] - term["recent_uses"]) / (
        post["region_posts"] - post["region_recent_posts"] + 1
    )
    return (
        term["uses"] >= MIN_AUTHORS - 1.5
        and term["recent_uses"] > MIN_RISE * past_share * post["region_recent_posts"]
    )


@compiled
def _was_bursting(window: Window, i: int, t: int) -> bool:
    """Whether one of the term's last few uses was in a burst. A bot's or a copy's never is."""
    use: Any = t
    for _ in range(MIN_AUTHORS):
        use = window.previous_use[use]
        if use < 0 or window.owner[use] < window.oldest[i]:
            return False
        if window.terms[use]["burst_km"] > 0:
            return True
    return False


@compiled
def _steepest_burst(window: Window, i: int, t: int, uses: np.ndarray) -> Burst:
    """Fill `uses` with the term's latest uses by other authors, and find how many of them make the burst."""
    posts, terms, _, _, _, oldest, owner, previous_use = window
    best = Burst(0.0, 0, 1.0, 1.0)
    use, steps, others, at_taken_spots = previous_use[t], 0, 0, 0
    while use >= 0 and owner[use] >= oldest[i] and steps < MAX_STEPS_BACK:
        other = posts[owner[use]]
        is_new = _is_witness(other) and not _repeats(other, posts[i])
        for k in range(others):
            is_new = is_new and not _repeats(other, posts[owner[uses[k]]])
        at_taken_spots += not is_new and _is_witness(other) and terms[use]["counted"]
        if is_new:
            uses[others] = use
            others += 1
            # The burst's first post only marks where it starts, so it counts with the past.
            past_uses, past_posts = terms[use]["uses"] + 1.0, other["region_posts"] + 1.0
            if terms[use]["burst_km"] > 0:
                # The burst began earlier still, and must not become its own baseline.
                past_posts = max(past_posts - other["region_recent_posts"], 1.0)
                past_uses = max(min(past_uses - terms[use]["recent_uses"], MAX_USUAL_SHARE * past_posts), 1.0)
            faded = other["region_posts"] * fade(posts[i]["number"] - other["number"], RARITY_POSTS)
            since = max(posts[i]["region_posts"] - faded, others)
            scattered = others + 1 >= max(MIN_AUTHORS, MIN_SCATTER * (others + 1 + at_taken_spots))
            if scattered and others * past_posts > MIN_RISE * past_uses * since:
                pooled = (others + past_uses) / (since + past_posts)
                surprise = _surprise(others, since * pooled) + _surprise(past_uses, past_posts * pooled)
                if surprise > best.surprise:
                    best = Burst(surprise, others, since, past_uses / past_posts)
        use, steps = previous_use[use], steps + 1
    return best


@compiled
def _repeats(post: Any, counted: Any) -> bool:
    same_spot = not post["vague"] and distance_km(post["point"], counted["point"]) < SAME_SPOT_KM
    return same_spot or post["author"] == counted["author"]


@compiled
def _surprise(observed: float, expected: float) -> float:
    """One term of a G-test's sum."""
    return observed * math.log(observed / expected) if observed > 0 else 0.0


@compiled
def _measure_crowd(window: Window, i: int, crowd: np.ndarray) -> None:
    """The share of the latest posts that lie within each radius of post i."""
    first = max(window.oldest[i], i - CROWD_POSTS)
    crowd[:], sampled = 1, 2
    for j in range(i - 1, first - 1, -1 - (i - first - 1) // CROWD_SAMPLE):
        for ring, radius_km in enumerate(RADII_KM):
            crowd[ring] += apart_km(window.points, i, j) <= radius_km
        sampled += 1
    crowd /= sampled


@compiled
def _takeover(window: Window, t: int, uses: np.ndarray, one_city: bool) -> float:
    """How many times over the term has the share of the region that makes it an event everywhere."""
    posts, owner = window.posts, window.owner
    hazard = 0.0
    for use in uses:
        hazard += posts[owner[use]]["hazard_meaning"] / len(uses)
    if len(uses) + 1 < TAKEOVER_MIN_AUTHORS or not (one_city or hazard >= HAZARD_MEANING):
        return 0.0
    recent_authors = min(posts[owner[t]]["region_visits"][0], posts[owner[t]]["region_recent_posts"])
    share = window.terms[t]["recent_uses"] / (recent_authors + TAKEOVER_MIN_AUTHORS)
    return share / (HAZARD_TAKEOVER_SHARE if hazard >= HAZARD_MEANING else TAKEOVER_SHARE)


@compiled
def _judge(window: Window, t: int, uses: np.ndarray, burst: Burst, crowd: np.ndarray, link: Any) -> None:
    """Note in the link the radius at which the burst is likeliest to be an event, and how likely."""
    posts, terms, owner = window.posts, window.terms, window.owner
    is_new = len(uses) >= TAKEOVER_MIN_RISE * burst.posts * burst.usual_share
    takeover = _takeover(window, t, uses, crowd[-1] >= CITY_SHARE) if is_new else 0.0
    link["term"], link["rarity"] = terms[t]["hash"], -math.log(burst.usual_share)
    best = -np.inf
    for ring, radius_km in enumerate(RADII_KM):
        inside = established = placed = 0
        for use in uses:
            near = apart_km(window.points, owner[t], owner[use]) <= radius_km
            # A default point would pass for a district in which everybody speaks of the news.
            counts = radius_km == RADII_KM[-1] or not posts[owner[use]]["vague"]
            inside, placed = inside + (near and counts), placed + counts
            established += near and terms[use]["burst_km"] >= radius_km
        if inside + 1 < MIN_AUTHORS:
            continue
        expected, margin = placed * crowd[ring], -np.inf
        confined = placed - inside <= MAX_OUTSIDE * (placed - expected)
        if confined and inside >= MIN_LOCAL_SHARES[ring] * burst.posts * crowd[ring]:
            concentration = _surprise(inside, expected) + _surprise(placed - inside, placed - expected)
            margin = concentration - MIN_CONCENTRATION_SURPRISE
        everywhere = margin < 0 and (crowd[ring] >= CITY_SHARE or not confined)
        if margin < 0 and radius_km == RADII_KM[-1] and takeover >= 1:
            margin = SURPRISE_PER_LOG_ODDS * takeover
        if established >= max(ESTABLISHED_AUTHORS, len(uses) / 2):
            margin = max(margin, 0.0)
        if margin > best:
            best, link["everywhere"] = margin, everywhere
            link["radius_km"], link["observed"] = radius_km, inside + 1
            link["expected"] = burst.posts * burst.usual_share * crowd[ring]
    log_odds = min(best, burst.surprise - MIN_BURST_SURPRISE) / SURPRISE_PER_LOG_ODDS
    link["probability"] = 1 / (1 + math.exp(-log_odds))

"""Learns what is always said at a venue: an exact point that different people check in at.

A term has only one site, but a city has many a "stadium". So each venue counts its own uses too.
"""

from typing import Any

import numpy as np

from ..batch import Batch
from ..compiled import compiled
from ..hashing import mix
from ..memory import Memory, renew, row_type
from ..rhythm import HISTORY_MS, fade
from .points import point_keys
from .vocabulary import MAX_SITE_USES, SILENCE_MS

VENUE_TERM_LIFE_POSTS = 30_000
MAX_VENUE_TERM_SHARE = 0.01

VENUE_TERM = row_type(("time_ms", "i8"), ("uses", "f4"), ("old_uses", "f4"))


def observe_venues(venue_terms: Memory, batch: Batch) -> None:
    """Raise each term's `old_site_uses` to its uses at the post's venue on earlier occasions."""
    posts, terms = batch.posts, batch.terms
    owners = np.repeat(np.arange(len(posts)), posts["term_count"])
    chosen = np.flatnonzero(posts["at_venue"][owners])
    chosen = chosen[terms["uses"][chosen] <= MAX_VENUE_TERM_SHARE * posts["region_posts"][owners[chosen]] + 1]
    owners = owners[chosen]
    indices = venue_terms.find(terms["hash"][chosen] ^ mix(point_keys(posts).view(np.uint64))[owners])
    _observe(posts, terms, chosen, owners, venue_terms.rows, indices)


@compiled
def _observe(
    posts: np.ndarray,
    terms: np.ndarray,
    chosen: np.ndarray,
    owners: np.ndarray,
    rows: np.ndarray,
    indices: np.ndarray,
) -> None:
    for k, index in enumerate(indices):
        post: Any = posts[owners[k]]
        row: Any = rows[index]
        term = terms[chosen[k]]
        elapsed_ms = post["time_ms"] - row["time_ms"]
        if not renew(row, post["number"], VENUE_TERM_LIFE_POSTS):
            row["uses"] = row["old_uses"] = 0
        elif elapsed_ms > SILENCE_MS:
            row["uses"] = row["old_uses"] = row["uses"] * fade(elapsed_ms, HISTORY_MS)
        term["old_site_uses"] = max(term["old_site_uses"], round(row["old_uses"]))
        row["uses"], row["time_ms"] = min(row["uses"] + post["visit"], MAX_SITE_USES), post["time_ms"]

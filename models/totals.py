"""The number of posts in each cell and month, against which counts of events are read."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from .space import cell_codes, quadkey

TOTALS_LEVEL = 16
"""About 600 m at the equator. Coarser cells are sums of these."""

Totals = Counter[tuple[str, str]]
"""Posts by quadkey and by month in UTC, such as 2015-03."""

_PREFIX = "total "
_MONTH_BITS = 12


def total_counts(time_ms: np.ndarray, x: np.ndarray, y: np.ndarray) -> dict[str, int]:
    """For posts at these grid points, in a form that can travel and be added up with a stage's counts."""
    months = time_ms.astype("datetime64[ms]").astype("datetime64[M]").astype(np.int64)
    cells = cell_codes(x.astype(np.int64), y.astype(np.int64), TOTALS_LEVEL)
    codes, posts = np.unique(cells << _MONTH_BITS | months, return_counts=True)
    return {f"{_PREFIX}{code}": count for code, count in zip(codes.tolist(), posts.tolist(), strict=True)}


def is_total(count_name: str) -> bool:
    return count_name.startswith(_PREFIX)


def totals_in(counts: Mapping[str, int]) -> Totals:
    totals = Totals()
    for name in filter(is_total, counts):
        cell, months = divmod(int(name.removeprefix(_PREFIX)), 1 << _MONTH_BITS)
        totals[quadkey(cell), f"{1970 + months // 12}-{months % 12 + 1:02}"] = counts[name]
    return totals


def posts_by_cell(totals: Totals, level: int) -> Counter[str]:
    """Over all months."""
    posts: Counter[str] = Counter()
    for (cell, _), count in totals.items():
        posts[cell[:level]] += count
    return posts

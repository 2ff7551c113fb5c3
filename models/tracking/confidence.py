"""How likely a cluster is to be a real event: a logistic model of its links and its size.

`benchmarks/fit_weights.py` fits the weights on clusters as they grow, which is what calibrates them.
"""

import math
from typing import NamedTuple

from .cluster import Cluster

MAX_LINK_PROBABILITY = 0.995


class ClusterSigns(NamedTuple):
    """A number for each sign of a cluster: its value, or its weight."""

    bias: float
    strongest_link: float  # its log-odds
    second_link: float  # the probability of the strongest that another author brought
    authors: float  # log of half their number


CLUSTER_WEIGHTS = ClusterSigns(bias=-0.29, strongest_link=0.59, second_link=0.82, authors=2.5)


def confidence(cluster: Cluster) -> float:
    """From its links, and from the findings that vouch for it."""
    if not cluster.support:
        return cluster.vouched
    log_odds = sum(sign * weight for sign, weight in zip(measure(cluster), CLUSTER_WEIGHTS, strict=True))
    return 1 - (1 - cluster.vouched) / (1 + math.exp(log_odds))


def measure(cluster: Cluster) -> ClusterSigns:
    strongest, second, *_ = *sorted(cluster.support.values(), reverse=True), 0.0
    strongest = min(strongest, MAX_LINK_PROBABILITY)
    return ClusterSigns(
        1.0, math.log(strongest / (1 - strongest)), second, math.log(len(cluster.authors) / 2)
    )

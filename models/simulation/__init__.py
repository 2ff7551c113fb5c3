"""A seeded city of any size, with known events among everything that looks like one.

>>> simulation = simulate(City(posts=1000, events=3))
>>> len(simulation.events), sum(1 for _ in simulation.posts())
(3, 1000)
"""

from .city import City
from .photos import Library
from .stream import Simulation, simulate

__all__ = ["City", "Library", "Simulation", "simulate"]

"""GCJ-02, the shifted coordinates that maps and platforms in mainland China use. The shift is up to 700 m."""

from math import cos, degrees, pi, radians, sin, sqrt

# The Krasovsky ellipsoid.
_RADIUS_M = 6_378_245.0
_ECCENTRICITY_SQUARED = 0.00669342162296594323

_SHIFTED_LATS = (0.8293, 55.8271)
_SHIFTED_LONS = (72.004, 137.8347)
_ROUNDS = 3
"""Each makes the error some hundred times smaller."""


def to_wgs84(lat: float, lon: float) -> tuple[float, float]:
    """Positions outside a box around China were never shifted."""
    if not (_SHIFTED_LATS[0] <= lat <= _SHIFTED_LATS[1] and _SHIFTED_LONS[0] <= lon <= _SHIFTED_LONS[1]):
        return lat, lon
    true_lat, true_lon = lat, lon
    for _ in range(_ROUNDS):
        north, east = _shift(true_lat, true_lon)
        true_lat, true_lon = lat - north, lon - east
    return round(true_lat, 7), round(true_lon, 7)


def _shift(lat: float, lon: float) -> tuple[float, float]:
    x, y = lon - 105, lat - 35
    ripple = 20 * sin(6 * pi * x) + 20 * sin(2 * pi * x)
    north_waves = 20 * sin(pi * y) + 40 * sin(pi * y / 3) + 160 * sin(pi * y / 12) + 320 * sin(pi * y / 30)
    east_waves = 20 * sin(pi * x) + 40 * sin(pi * x / 3) + 150 * sin(pi * x / 12) + 300 * sin(pi * x / 30)
    north_m = -100 + 2 * x + 3 * y + 0.2 * y * y + 0.1 * x * y + 0.2 * sqrt(abs(x))
    east_m = 300 + x + 2 * y + 0.1 * x * x + 0.1 * x * y + 0.1 * sqrt(abs(x))
    north_m += (ripple + north_waves) * 2 / 3
    east_m += (ripple + east_waves) * 2 / 3
    squash = 1 - _ECCENTRICITY_SQUARED * sin(radians(lat)) ** 2
    meridian_m = _RADIUS_M * (1 - _ECCENTRICITY_SQUARED) / squash**1.5
    parallel_m = _RADIUS_M / sqrt(squash) * cos(radians(lat))
    return degrees(north_m / meridian_m), degrees(east_m / parallel_m)

"""The GeoJSON geometry of a table's row."""

from typing import Any

from ..models.boxes import cell_box


def point(row: dict[str, Any]) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [row["lon"], row["lat"]]}


def square(row: dict[str, Any]) -> dict[str, Any]:
    return rectangle(cell_box(row["cell"])._asdict())


def rectangle(row: dict[str, Any]) -> dict[str, Any]:
    west, south, east, north = (row[side] for side in ("west", "south", "east", "north"))
    anticlockwise = [[west, south], [east, south], [east, north], [west, north], [west, south]]
    return {"type": "Polygon", "coordinates": [anticlockwise]}

"""Which column, or path into a JSON value, holds each field of a post."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from ..posts import as_number
from .records import Fields, UnsettledError
from .settings import Field

USUAL_NAMES: dict[Field, str] = {
    "id": "id_str id post_id tweet_id status_id photo_id media_id message_id mid shortcode",
    "time": "created_utc time_utc timestamp_utc datetime_utc date_utc created_at_utc "
    "time created_at datetime date_taken taken_at taken_at_timestamp timestamp timestamp_ms created_time "
    "posted_at published_at post_time publish_time created post_date date",
    "date": "date",
    "lat": "lat latitude location.lat location.latitude coordinates.lat coordinates.latitude "
    "geo.lat geo.latitude y",
    "lon": "lon lng long longitude location.lon location.lng location.longitude coordinates.lon "
    "coordinates.lng coordinates.longitude geo.lon geo.lng geo.longitude x",
    "position": "geometry geo.coordinates.coordinates coordinates.coordinates coordinates "
    "lat_lon lat_lng lat_long wkt position",
    "box": "geo.geo.bbox place.bounding_box.coordinates place.bounding_box bounding_box bbox",
    "place_type": "place_type geo.place_type place.place_type",
    # Names come before numbers, since mentions use them and a spreadsheet cannot round them.
    # `username` is also how `user.name` folds, and that is often a name that many share.
    "user": "user screen_name user.screen_name user.username author.username owner.username username "
    "handle author owner user_id_str user_id author_id owner_id uid owner_name author_name account",
    "text": "full_text text raw_content content caption message body tweet tweet_text post_text "
    "title description",
    "images": "images image image_url image_urls photo_url photo_urls photos media_url display_url "
    "url_c url_z url_m url_l url_s url_o",
    "url": "url link permalink post_url tweet_url",
    "place": "place place.full_name geo.full_name place_name location.name venue",
    "accuracy_m": "accuracy_m",
    "repost": "repost is_repost is_retweet",
}
"""For each field, the best name first. Case, spaces and punctuation do not count."""

FLATTENED_LEVELS = 3
FLICKR_CITY_LEVEL = 11

_NOT_A_LETTER = re.compile(r"[\W_]+")


def folded(name: object) -> str:
    return _NOT_A_LETTER.sub("", str(name).casefold())


_USUAL: dict[Field, list[str]] = {
    field: [folded(name) for name in names.split()] for field, names in USUAL_NAMES.items()
}


def dig(value: Any, *path: str) -> Any:
    """What lies at a path of keys and list indexes, or None. `*` goes through a whole list."""
    for depth, step in enumerate(path):
        if isinstance(value, dict):
            value = value.get(step)
        elif not isinstance(value, list):
            return None
        elif step == "*":
            return [found for item in value if (found := dig(item, *path[depth + 1 :])) is not None]
        else:
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
    return value


class Columns:
    """The fields among some names. A field in `mapping` is looked for under that name alone."""

    def __init__(self, names: Sequence[object], mapping: Mapping[Field, str]) -> None:
        self.names = ["" if name is None else str(name).strip() for name in names]
        keys = [folded(name) for name in self.names]
        self._flickr_accuracy = keys.index("accuracy") if {"accuracy", "datetaken"} <= {*keys} else None
        self.places: dict[Field, int] = {}
        for field, name in mapping.items():
            if name in self.names:
                self.places[field] = self.names.index(name)
            elif folded(name) and folded(name) in keys:
                self.places[field] = keys.index(folded(name))
        free = {key: index for index, key in reversed(list(enumerate(keys)))}
        # `_id` and `id` fold alike, and the plainer is meant.
        free |= {key: index for index, key in enumerate(keys) if self.names[index].casefold() == key}
        if "urls" in self.names:  # a tweet's links, and not Flickr's `url_s`
            del free["urls"]
        for index in self.places.values():
            free.pop(keys[index], None)
        rivals = {"lat", "lon"} if "position" in mapping else set()
        for field, usual in _USUAL.items():
            if field not in mapping and field not in rivals and (found := [n for n in usual if n in free]):
                self.places[field] = free[found[0]]
        if self.places.get("date") == self.places.get("time"):
            self.places.pop("date", None)
        self._mapping = mapping
        self._in_utc = "time" in self.places and keys[self.places["time"]].endswith("utc")

    def lacking(self) -> list[Field]:
        """The fields without which no row of a table would give a post, and those mapped to no column."""
        needed: list[Field] = ["time", "lat", "lon", "user", "text"]
        if self.places.keys() & {"position", "box"} or "position" in self._mapping:
            needed = ["time", "user", "text"]
        wanted: list[Field] = [*needed, *(field for field in self._mapping if field not in needed)]
        return [field for field in wanted if field not in self.places]

    def refuse_doubles(self) -> None:
        spelt = [name.casefold() for name in self.names]
        for field, index in self.places.items():
            if spelt.count(spelt[index]) > 1 and not (
                field in self._mapping and self.names.count(self.names[index]) == 1
            ):
                raise UnsettledError(f"two columns are named {self.names[index]}: rename or delete one")

    def picker(self) -> Callable[[Sequence[Any]], Fields]:
        """A function from a row to its fields."""
        places = list(self.places.items())
        constants = {"in_utc": True} if self._in_utc else {}

        def pick(row: Sequence[Any]) -> Fields:
            fields: Fields = constants.copy()
            for field, index in places:
                fields[field] = row[index]
            return fields

        if (column := self._flickr_accuracy) is not None:
            return lambda row: _by_flickr_accuracy(pick(row), as_number(row[column]))
        return pick


def _by_flickr_accuracy(fields: Fields, level: float) -> Fields:
    """Flickr's accuracy is how far the map was zoomed in, and 0 for a photo that is not on it."""
    if level == 0 == as_number(fields.get("lat")):
        return fields | {"lat": None}
    if 0 < level <= FLICKR_CITY_LEVEL:
        return fields | {
            "lat": None,
            "vague": f"Flickr's accuracy is {level:g}, which is a whole city or more",
        }
    return fields


def object_picker(mapping: Mapping[Field, str]) -> Callable[[dict[str, Any]], Fields]:
    """A function from a JSON object to its fields. A mapped field that the object lacks is None."""
    paths = {field: path.split(".") for field, path in mapping.items()}

    @lru_cache(maxsize=1024)
    def picker(names: tuple[str, ...]) -> Callable[[Sequence[Any]], Fields]:
        return Columns(names, mapping).picker()

    def pick(record: dict[str, Any]) -> Fields:
        flat = _flattened(record, "", FLATTENED_LEVELS)
        fields = picker(tuple(flat))(list(flat.values()))
        for field, path in paths.items():
            if field not in fields:
                fields[field] = dig(record, *path)
        return fields

    return pick


def _flattened(record: dict[str, Any], prefix: str, levels: int) -> dict[str, Any]:
    """Nested keys, joined with dots as a table would have them. A GeoJSON geometry stays whole."""
    flat = {}
    for key, value in record.items():
        if type(value) is dict and levels > 1 and not ("type" in value and "coordinates" in value):
            flat |= _flattened(value, f"{prefix}{key}.", levels - 1)
        else:
            flat[prefix + key] = value
    return flat

"""JSON values in the layouts of known tools, and in any other."""

import re
from collections.abc import Iterator
from typing import Any

from ..posts import InvalidPostError, quote
from .columns import dig, object_picker
from .records import Fields, Record
from .settings import InputSettings

LIST_PATHS = [
    path.split(".")
    for path in (
        "features",
        "data",
        "statuses",
        "photos.photo",
        "posts",
        "tweets",
        "items",
        "results",
        "records",
    )
]
"""Where a value that is no post holds its list of posts."""

POI_ACCURACY_M = 250.0
"""Given to a venue whose extent the file leaves out."""

_NOTICES = {"limit", "delete", "scrub_geo", "status_withheld", "user_withheld", "disconnect", "warning"}
_EMPTY_PAGE = {"meta", "errors", "__twarc"}
_ESCAPES = {"&amp;": "&", "&lt;": "<", "&gt;": ">"}
_ESCAPE = re.compile("|".join(_ESCAPES))


class Layouts:
    """Each value is recognised by itself, so one file can mix them."""

    def __init__(self, settings: InputSettings) -> None:
        self._settings = settings
        self._pick = object_picker(settings.fields)
        self._list_path = settings.records.split(".") if settings.records else None

    def records(self, number: int, value: object) -> Iterator[Record]:
        """One for a post, and one for each post of a page or a list."""
        members = self._members(value)
        if members is None:
            yield number, self._fields(value)
            return
        # An array may hold pages.
        posts = (post for member in members for post in _or_itself(self._members(member), member))
        for item, post in enumerate(posts, start=1):
            yield f"{number}:{item}", self._fields(post)

    def _members(self, value: Any) -> list[Any] | None:
        if not isinstance(value, dict):
            return value if isinstance(value, list) and any(type(each) is dict for each in value) else None
        if self._list_path:
            found = dig(value, *self._list_path)
            return found if isinstance(found, list) else None
        if dig(value, "data", "edit_history_tweet_ids") or dig(value, "data", "author_id"):
            return _with_includes([value["data"]], value)  # a line of the v2 stream
        for path in LIST_PATHS:
            if path[0] in value and isinstance(found := dig(value, *path), list):
                if path == ["data"] and any(dig(each, "author_id") for each in found):
                    return _with_includes(found, value)
                picked = self._pick(value)
                return None if picked.get("time") and picked.get("user") else found
        return None

    def _fields(self, value: Any) -> Fields | InvalidPostError:
        if isinstance(value, InvalidPostError):
            return value
        if not isinstance(value, dict):
            return InvalidPostError("not_an_object", f"a post must be an object, not {quote(value)}")
        if value and (value.keys() <= _NOTICES or value.keys() <= _EMPTY_PAGE):
            return InvalidPostError("not_a_post", f"a notice from the platform ({next(iter(value))})")
        if value.get("type") == "Feature" or ("geometry" in value and "properties" in value):
            return self._feature(value)
        if "id_str" in value and dig(value, "user", "screen_name"):
            fields = _twitter_v1(value)
        elif "renderedContent" in value:
            fields = _snscrape(value, self._settings.trust_coordinates)
        elif "author_id" in value and "created_at" in value:
            fields = self._pick(value) | _twitter_v2(value)
        else:
            return self._pick(value)
        if mapped := self._settings.fields:
            picked = self._pick(value)
            fields |= {field: picked[field] for field in mapped}
        return fields

    def _feature(self, feature: dict[str, Any]) -> Fields:
        properties = feature.get("properties")
        fields = self._pick(properties if isinstance(properties, dict) else {})
        if "id" not in self._settings.fields:
            fields.setdefault("id", feature.get("id"))
        if feature.get("geometry") and not self._settings.fields.keys() & {"lat", "position"}:
            fields["position"] = feature["geometry"]
            if dig(feature, "geometry", "type") == "Point":
                fields["lat"] = fields["lon"] = None
        return fields


def _or_itself(members: list[Any] | None, value: object) -> list[Any]:
    return [value] if members is None else members


def _twitter_v1(tweet: dict[str, Any]) -> Fields:
    whole = tweet["extended_tweet"] if isinstance(tweet.get("extended_tweet"), dict) else tweet
    media = dig(whole, "extended_entities", "media") or dig(whole, "entities", "media")
    user = tweet["user"]["screen_name"]
    # `geo` has the latitude first, and `coordinates` the longitude.
    point, geo = tweet.get("coordinates"), dig(tweet, "geo", "coordinates")
    return {
        "id": tweet["id_str"],
        "time": tweet.get("created_at"),
        "position": point or (geo[::-1] if isinstance(geo, list) else None),
        "box": dig(tweet, "place", "bounding_box"),
        "place_type": dig(tweet, "place", "place_type"),
        "place": dig(tweet, "place", "full_name"),
        "user": user,
        "text": _unescaped(whole.get("full_text") or tweet.get("text")),
        "images": dig(media, "*", "media_url_https"),
        "url": f"https://twitter.com/{user}/status/{tweet['id_str']}",
        "repost": bool(tweet.get("retweeted_status")),
        "axes_known": True,
    }


def _with_includes(tweets: list[Any], page: dict[str, Any]) -> list[Any]:
    """A page's tweets as twarc would flatten them."""

    def by_key(kind: str, key: str) -> dict[str, Any]:
        listed = dig(page, "includes", kind, "*")
        return {str(dig(each, key)): each for each in listed or []}

    users, places, media = by_key("users", "id"), by_key("places", "id"), by_key("media", "media_key")
    for tweet in tweets:
        if not isinstance(tweet, dict):
            continue
        tweet.setdefault("author", users.get(str(tweet.get("author_id"))))
        if isinstance(place := places.get(str(dig(tweet, "geo", "place_id"))), dict):
            tweet["geo"] = place | tweet["geo"] if isinstance(tweet.get("geo"), dict) else None
        if isinstance(keys := dig(tweet, "attachments", "media_keys"), list):
            tweet["attachments"]["media"] = [media.get(str(key)) for key in keys]
    return tweets


def _twitter_v2(tweet: dict[str, Any]) -> Fields:
    """What the usual names do not find."""
    name = dig(tweet, "author", "username")
    kinds = dig(tweet, "referenced_tweets", "*", "type")
    fields = {
        "text": _unescaped(dig(tweet, "note_tweet", "text") or tweet.get("text")),
        "images": dig(tweet, "attachments", "media", "*", "url"),
        "url": name and "id" in tweet and f"https://twitter.com/{name}/status/{tweet['id']}",
        "repost": isinstance(kinds, list) and "retweeted" in kinds,
    }
    position = dig(tweet, "geo", "coordinates")
    if position or "conversation_id" in tweet:
        fields["axes_known"] = True
    return {field: value for field, value in (fields | {"position": position}).items() if value}


def _snscrape(tweet: dict[str, Any], trust_coordinates: bool) -> Fields:
    """Where a tweet has no point, snscrape gives a corner of its place's box, and does not say so.

    Instagram always sends a point, and a tweet with no place has no box.
    """
    place_type = dig(tweet, "place", "type")
    fields = {
        "id": tweet.get("id"),
        "time": tweet.get("date"),
        "lat": dig(tweet, "coordinates", "latitude"),
        "lon": dig(tweet, "coordinates", "longitude"),
        "place": dig(tweet, "place", "fullName"),
        "user": dig(tweet, "user", "username"),
        "text": _unescaped(tweet.get("rawContent") or tweet.get("content")),
        "images": dig(tweet, "media", "*", "fullUrl"),
        "url": tweet.get("url"),
        "repost": bool(tweet.get("retweetedTweet")),
        "axes_known": True,
    }
    if trust_coordinates or tweet.get("sourceLabel") == "Instagram" or not tweet.get("place"):
        return fields
    if place_type == "poi":
        return fields | {"accuracy_m": POI_ACCURACY_M}
    why = "snscrape's coordinates may be just a corner of the place: --trust-coordinates takes them as exact"
    return fields | {"lat": None, "lon": None, "vague": why}


def _unescaped(text: object) -> object:
    """Twitter escapes these three, and nothing else."""
    return _ESCAPE.sub(lambda found: _ESCAPES[found[0]], text) if isinstance(text, str) else text

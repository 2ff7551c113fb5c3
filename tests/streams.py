"""Small hand-made streams: everyday posts around a point, and whatever a test adds to them."""

import math
import random
from datetime import UTC, datetime, timedelta
from itertools import groupby

from quadwatch.formats.events import in_order
from quadwatch.formats.posts import parse_post
from quadwatch.models.codec import decode, encode
from quadwatch.models.driver import Driver
from quadwatch.models.pipeline import Pipeline

START = datetime(2025, 3, 3, tzinfo=UTC)
TOWN = (48.1, 11.6)

FIRE = [
    "Huge fire at the Kelder warehouse, flames everywhere #kelderfire",
    "thick smoke and the fire brigade is arriving #kelderfire",
    "#kelderfire we can see it burn from our window https://example.org/1",
    "Roof just came down at Kelder, stay away from the fire",
    "so many firefighters here #kelderfire",
    "Police closed the street because of the blaze at Kelder #kelderfire",
]
POWER_CUT = [
    "blackout here",
    "Anyone else have a blackout?",
    "total blackout, no power in the office",
    "sitting in the dark #blackout",
]
_SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]


def post(name, minute, text, at=TOWN, north_km=0.0, east_km=0.0, user=None):
    lat = at[0] + north_km / 111.2
    lon = at[1] + east_km / 111.2 / max(math.cos(math.radians(at[0])), 0.01)
    return {
        "id": name,
        "time": (START + timedelta(minutes=minute)).isoformat(),
        "lat": max(min(lat, 90), -90),
        "lon": (lon + 180) % 360 - 180,
        "user": user or name,
        "text": text,
    }


def filler(draw, count):
    """Made-up words with Zipf frequencies."""
    ranks = (int(20_000 ** draw.random()) for _ in range(count))
    return " ".join("".join(_SYLLABLES[rank // 70**digit % 70] for digit in range(3)) for rank in ranks)


def everyday(count=3000, hours=24, at=TOWN, spread_km=10, seed=0):
    draw = random.Random(seed)
    return [
        post(
            f"everyday{seed}-{i}",
            hours * 60 * i / count,
            filler(draw, 8),
            at,
            draw.uniform(-spread_km, spread_km),
            draw.uniform(-spread_km, spread_km),
        )
        for i in range(count)
    ]


def group(name, texts, minute, count=None, at=TOWN, spread_km=0.05, every_minutes=3.0, **where):
    """Different authors around one point, who each add some words of their own."""
    draw = random.Random(name)
    return [
        post(
            f"{name}{i}",
            minute + i * every_minutes,
            f"{texts[i % len(texts)]} {filler(draw, 3)}",
            at,
            where.get("north_km", 0) + draw.uniform(-spread_km, spread_km),
            where.get("east_km", 0) + draw.uniform(-spread_km, spread_km),
        )
        for i in range(count or len(texts))
    ]


def ids(posts):
    return {each["id"] for each in posts}


def holding(events, posts):
    """The events that hold at least two of these posts."""
    return [event for event in events if len(ids(posts) & set(event["post_ids"])) >= 2]


def parsed(posts):
    return sorted((parse_post(each, "", 10_000) for each in posts), key=lambda each: each.time_ms)


def updates_of(posts, batch_ms, chosen, through_bytes=False):
    pipeline = Pipeline(chosen)
    driver, updates = Driver(pipeline), []
    for _, batch in groupby(posts, key=lambda each: each.time_ms // batch_ms):
        updates += driver.feed(list(batch)[::-1])
        for stage in pipeline.stages if through_bytes else ():
            states = driver.states[stage.name]
            states.update({key: decode(encode(state), stage.state_type) for key, state in states.items()})
    return in_order(updates + driver.finish())

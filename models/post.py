"""A post that has passed validation, and the record of one that has not."""

import msgspec


class Post(msgspec.Struct, array_like=True, gc=False):
    """One geo-tagged post. `origin` says where it was read, in a form that only its reader knows."""

    id: str
    time_ms: int
    lat: float
    lon: float
    user: str
    text: str
    origin: str = ""
    images: tuple[str, ...] = ()
    url: str | None = None
    place: str | None = None
    accuracy_m: float | None = None
    repost: bool = False


class Rejection(msgspec.Struct):
    """A post set aside. `reason` is a short fixed code; `detail` tells a person what was wrong."""

    id: str | None
    origin: str
    reason: str
    detail: str

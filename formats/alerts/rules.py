"""The rules file of `quadwatch alerts`: who is told, and of what."""

import base64
import os
import re
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from msgspec import Meta
from msgspec.structs import replace

from ...models.errors import InputError
from ...models.event import Update
from ...models.section import Latitude, Longitude, Section
from ...models.units import HOUR_S
from ..kafka_settings import VARIABLE_REFERENCE
from ..settings_file import read_settings
from .areas import Area, Circle, read_area

MIN_SECRET_BYTES = 24
"""As Standard Webhooks asks."""

Name = Annotated[str, Meta(pattern=r"^[^\x00-\x1f]{1,64}\Z")]
Names = Annotated[tuple[Name, ...], Meta(min_length=1)] | Name | None
"""One, several, or by default all."""


class Receiver(Section, frozen=True):
    """`url` and `secret` may hold `${env:NAME}`."""

    name: Name
    url: str
    format: Literal["json", "slack"] = "json"
    secret: str | None = None
    max_per_hour: Annotated[int, Meta(ge=1)] = 60

    def signing_key(self) -> bytes | None:
        return (
            None
            if self.secret is None
            else base64.b64decode(self.secret.removeprefix("whsec_"), validate=True)
        )


class Watch(Section, frozen=True):
    name: Name
    area: str | None = None
    """A GeoJSON file, relative to the rules file."""
    lat: Latitude | None = None
    lon: Longitude | None = None
    radius_m: Annotated[float, Meta(ge=10, le=20_000_000)] | None = None
    categories: Names = None
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.0
    to: Names = None

    def __post_init__(self) -> None:
        if (self.lat, self.lon, self.radius_m).count(None) != (3 if self.area else 0):
            raise ValueError(f"the watch {self.name} needs either an area, or lat, lon and radius_m")

    def wants(self, event: Update, receiver: str) -> bool:
        """Wherever the event is. A trusted account's word needs no confidence."""
        return (
            (self.to is None or receiver in _listed(self.to))
            and (self.categories is None or event.category in _listed(self.categories))
            and (event.unconfirmed or event.confidence >= self.min_confidence)
        )


class _File(Section, frozen=True):
    receivers: tuple[Receiver, ...] = ()
    watches: tuple[Watch, ...] = ()
    max_age_minutes: Annotated[float, Meta(gt=0)] = 60.0
    """An update that is older than this when it is read raises no alert."""
    give_up_hours: Annotated[float, Meta(gt=0)] = 72.0

    def check(self) -> None:
        for section, items in (("receivers", self.receivers), ("watches", self.watches)):
            if not items:
                raise ValueError(f"there are no {section}")
            if len({each.name for each in items}) < len(items):
                raise ValueError(f"two {section} have the same name")


@dataclass(frozen=True, repr=False)
class Rules:
    receivers: dict[str, Receiver]
    watches: tuple[Watch, ...]
    areas: dict[str, Area]
    """By the name of the watch."""
    max_age_s: float
    give_up_s: float
    edition: str
    """New at each reading, so that what was matched against other areas is matched again."""


class RulesFile:
    """`categories` are those that the run can give, or None if they are not known."""

    def __init__(self, path: Path, categories: Collection[str] | None) -> None:
        self._path, self._categories = path, categories
        self._stamps: dict[Path, object] = {}
        self.rules = self._read()

    def reload(self) -> bool:
        """Whether there are new rules. A broken edit raises its error once, and leaves the old ones."""
        if all(_stamp(path) == stamp for path, stamp in self._stamps.items()):
            return False
        self.rules = self._read()
        return True

    def _read(self) -> Rules:
        self._stamps = {self._path: _stamp(self._path)}
        try:
            file = read_settings(self._path, _File)
            file.check()
            receivers = {each.name: _resolved(each) for each in file.receivers}
            for watch in file.watches:
                _check_names(watch, "receiver", watch.to, receivers, "")
                if self._categories is not None:
                    hint = ". For categories of your own, give the run's --config"
                    _check_names(watch, "category", watch.categories, self._categories, hint)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{self._path}: {error}") from None
        areas = {watch.name: self._area(watch) for watch in file.watches}
        return Rules(
            receivers,
            file.watches,
            areas,
            60 * file.max_age_minutes,
            HOUR_S * file.give_up_hours,
            uuid.uuid4().hex,
        )

    def _area(self, watch: Watch) -> Area:
        if watch.lat is not None and watch.lon is not None and watch.radius_m is not None:
            return Circle(watch.lat, watch.lon, watch.radius_m)
        path = self._path.parent / str(watch.area)
        self._stamps[path] = _stamp(path)
        return read_area(path)


def _resolved(receiver: Receiver) -> Receiver:
    """No message quotes the URL or the secret: Slack's URLs are secrets too."""

    def variable(reference: re.Match[str]) -> str:
        if not (value := os.environ.get(reference[1])):
            raise ValueError(f"the receiver {receiver.name} needs the environment variable {reference[1]}")
        return value

    url, secret = (
        VARIABLE_REFERENCE.sub(variable, each or "").strip() for each in (receiver.url, receiver.secret)
    )
    receiver = replace(receiver, url=url, secret=secret or None)
    if not _is_web_address(url):
        raise ValueError(f"the url of the receiver {receiver.name} is not an http:// or https:// address")
    if (secret or receiver.format == "json") and not _has_strong_key(receiver):
        raise ValueError(
            f"the receiver {receiver.name} needs a secret of at least {MIN_SECRET_BYTES} bytes in base64, "
            "such as `echo whsec_$(openssl rand -base64 32)` gives"
        )
    return receiver


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _has_strong_key(receiver: Receiver) -> bool:
    try:
        return len(receiver.signing_key() or b"") >= MIN_SECRET_BYTES
    except ValueError:
        return False


def _check_names(watch: Watch, kind: str, names: Names, known: Collection[str], hint: str) -> None:
    """A misspelt name would otherwise be a watch that never fires."""
    if unknown := [name for name in _listed(names or ()) if name not in known]:
        raise ValueError(
            f"the watch {watch.name} names the {kind} {unknown[0]}, not one of {', '.join(known)}{hint}"
        )


def _listed(names: tuple[str, ...] | str) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else names


def _stamp(path: Path) -> object:
    try:
        stat = path.stat()
    except (OSError, ValueError):
        return None
    return stat.st_ino, stat.st_size, stat.st_ctime_ns

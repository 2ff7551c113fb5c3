"""The model folder: named parts in plain MessagePack, and a manifest with their version and digests."""

import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from .codec import pack, unpack
from .errors import InputError
from .text.table import TABLE_VERSION

MODEL_FORMAT_VERSION = 1
MANIFEST_FILE = "model.json"

Part = TypeVar("Part")
Shaping = dict[str, Any]
"""The settings that shaped a part, by their dotted names and as JSON values."""


class Manifest(msgspec.Struct):
    format_version: int
    token_table: int = TABLE_VERSION
    """Weights over post vectors mean nothing under another table."""
    parts: dict[str, str] = {}
    """The SHA-256 of each part's file."""


def read_manifest(folder: Path) -> Manifest:
    try:
        manifest = msgspec.json.decode((folder / MANIFEST_FILE).read_bytes(), type=Manifest)
    except OSError as error:
        raise InputError(f"{folder} is not a model folder: {MANIFEST_FILE}: {error.strerror}") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{folder / MANIFEST_FILE} is not a Quadwatch model's: {error}") from None
    for what, found, known in (
        ("format", manifest.format_version, MODEL_FORMAT_VERSION),
        ("token table", manifest.token_table, TABLE_VERSION),
    ):
        if found != known:
            raise InputError(
                f"the model in {folder} has {what} version {found}, and this release reads version {known}: "
                "use the release that wrote it, or fit it again"
            )
    return manifest


def read_part(folder: Path | str | None, name: str, kind: type[Part]) -> Part | None:
    """None if there is no model, or if it has no such part."""
    if folder is None or (digest := read_manifest(Path(folder)).parts.get(name)) is None:
        return None
    path = part_path(Path(folder), name)
    data = path.read_bytes() if path.is_file() else b""
    if hashlib.sha256(data).hexdigest() != digest:
        raise InputError(f"{path} is missing or damaged: copy the whole model folder, or fit it again")
    return unpack(data, kind)


def spelt_out(settings: Mapping[str, object]) -> Shaping:
    return msgspec.json.decode(msgspec.json.encode(settings))


def check_fitted_with(folder: Path | str | None, stored: Shaping, present: Shaping) -> None:
    for name, value in present.items():
        if stored.get(name) != value:
            raise InputError(
                f"the model in {folder} was fitted with {name} {stored.get(name)}, and the settings have "
                f"{value}: give `fit` and this command the same --config"
            )


def check_parts(folder: Path, names: list[str], overwrite: bool) -> None:
    """Refuse, before any work is done, to replace a part unasked or to add to another version's model."""
    if (held := [name for name in names if name in _manifest_or_new(folder).parts]) and not overwrite:
        raise InputError(
            f"{folder} already holds fitted {held[0]}: choose another folder, or add --overwrite"
        )


def write_parts(folder: Path, parts: Mapping[str, object | None]) -> None:
    """Add, replace or (with None) remove these parts. The others stay, so commands can share a folder."""
    manifest = _manifest_or_new(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".quadwatch-", dir=folder) as aside:
        for name, value in parts.items():
            if value is None:
                manifest.parts.pop(name, None)
            else:
                data = pack(value)
                part_path(Path(aside), name).write_bytes(data)
                manifest.parts[name] = hashlib.sha256(data).hexdigest()
        Path(aside, MANIFEST_FILE).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
        for name in parts:
            if name in manifest.parts:
                part_path(Path(aside), name).replace(part_path(folder, name))
            else:
                part_path(folder, name).unlink(missing_ok=True)
        Path(aside, MANIFEST_FILE).replace(folder / MANIFEST_FILE)


def _manifest_or_new(folder: Path) -> Manifest:
    return read_manifest(folder) if (folder / MANIFEST_FILE).exists() else Manifest(MODEL_FORMAT_VERSION)


def part_path(folder: Path, name: str) -> Path:
    return folder / f"{name}.msgpack"

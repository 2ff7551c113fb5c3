"""The secret behind a deployment's pseudonyms."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace
from platformdirs import user_config_path

from .errors import InputError
from .privacy_settings import MIN_KEY_CHARACTERS
from .settings import Settings

KEY_VARIABLE = "QUADWATCH_PRIVACY_KEY"

AnySettings = TypeVar("AnySettings", bound=Settings)


def with_key(settings: AnySettings) -> AnySettings:
    """For settings that go to other processes, which would otherwise each look for a key of their own."""
    if settings.privacy.key or not settings.privacy.pseudonyms:
        return settings
    return replace(settings, privacy=replace(settings.privacy, key=deployment_key()))


def deployment_key() -> str:
    """From the environment, or else from a file in the user's config folder, which is made on first use."""
    source, key = KEY_VARIABLE, os.environ.get(KEY_VARIABLE)
    if not key:
        source = user_config_path("quadwatch") / "privacy.key"
        try:
            if not source.exists():
                _create(source)
            key = source.read_text(errors="replace")
        except OSError as error:
            raise InputError(
                f"cannot keep the key for pseudonyms in {source} ({error.strerror}): set {KEY_VARIABLE}"
            ) from None
    if len(key.strip()) < MIN_KEY_CHARACTERS:
        raise InputError(
            f"{source} must hold at least {MIN_KEY_CHARACTERS} characters: `openssl rand -hex 32`"
        )
    return key.strip()


def _create(path: Path) -> None:
    """The file appears whole and with mode 600, and of several processes the first wins."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile("w", dir=path.parent) as aside, suppress(FileExistsError):
        print(secrets.token_hex(32), file=aside, flush=True)
        os.fsync(aside.fileno())
        path.hardlink_to(aside.name)

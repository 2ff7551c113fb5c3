"""The sender's SQLite file. The feed's position and the alerts that came of it change in one transaction."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ...models.errors import InputError, JobError

STORE_VERSION = 1

_APPLICATION_ID = 0x5157414C
_SCHEMA = f"""
BEGIN;
CREATE TABLE positions (source TEXT PRIMARY KEY, position BLOB NOT NULL);
CREATE TABLE stories (id TEXT PRIMARY KEY, seen_s REAL NOT NULL, story BLOB NOT NULL);
CREATE INDEX stories_by_age ON stories (seen_s);
CREATE TABLE events (id TEXT PRIMARY KEY, story TEXT NOT NULL REFERENCES stories ON DELETE CASCADE);
CREATE INDEX events_by_story ON events (story);
CREATE TABLE posts (
    id TEXT NOT NULL, story TEXT NOT NULL REFERENCES stories ON DELETE CASCADE, lat REAL, lon REAL
);
CREATE INDEX posts_by_id ON posts (id);
CREATE INDEX posts_by_story ON posts (story);
CREATE TABLE waiting (
    number INTEGER PRIMARY KEY, receiver TEXT NOT NULL, event TEXT NOT NULL, raised_s REAL NOT NULL,
    alert BLOB NOT NULL
);
CREATE INDEX waiting_by_receiver ON waiting (receiver);
CREATE INDEX waiting_by_event ON waiting (event);
CREATE TABLE messages (
    number INTEGER PRIMARY KEY AUTOINCREMENT, receiver TEXT NOT NULL, raised_s REAL NOT NULL,
    message BLOB NOT NULL, failures INTEGER NOT NULL DEFAULT 0,
    due_s REAL NOT NULL DEFAULT 0, aside INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE releases (receiver TEXT NOT NULL, time_s REAL NOT NULL);
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {STORE_VERSION};
COMMIT;
"""


@contextmanager
def open_store(path: Path | None) -> Iterator[sqlite3.Connection]:
    """Locked while it is open, since two senders would send everything twice. None is in memory."""
    try:
        with closing(sqlite3.connect(path or ":memory:", timeout=0)) as store:
            _prepare(store, path)
            yield store
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", None)
        if code == sqlite3.SQLITE_BUSY:
            raise InputError(f"another sender is using {path}") from None
        if code in (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_READONLY):
            raise InputError(f"{path}: {error}. Choose another file with --state") from None
        raise JobError(f"{path}: {error}") from None


def _prepare(store: sqlite3.Connection, path: Path | None) -> None:
    store.executescript(
        "PRAGMA locking_mode = EXCLUSIVE; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;"
        "PRAGMA journal_size_limit = 0; BEGIN EXCLUSIVE; COMMIT;"
    )
    if not store.execute("SELECT 1 FROM sqlite_master").fetchone():
        store.executescript(_SCHEMA)
    application, version = store.execute(
        "SELECT * FROM pragma_application_id, pragma_user_version"
    ).fetchone()
    if application != _APPLICATION_ID:
        raise InputError(f"{path} is another program's database: choose another file with --state")
    if version != STORE_VERSION:
        raise InputError(f"{path} has format {version}, and this release reads format {STORE_VERSION}")


def stored_position(store: sqlite3.Connection, source: str) -> bytes | None:
    row = store.execute("SELECT position FROM positions WHERE source = ?", [source]).fetchone()
    return row and row[0]


def store_position(store: sqlite3.Connection, source: str, position: bytes) -> None:
    store.execute("INSERT OR REPLACE INTO positions VALUES (?, ?)", [source, position])

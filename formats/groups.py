"""Labelled data in JSON Lines: groups of posts, `{"id", "label", "posts": [...]}`, or posts with a label."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..models.errors import InputError
from ..models.post import Post, Rejection
from ..models.topics.settings import NO_EVENT
from .lines import MAX_LINE_BYTES, read_lines
from .posts import MAX_NAME_CHARS, parse_post

GROUPS_FORMAT_VERSION = 1
MAX_LABEL_CHARS = 64

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_LIKE_NO_EVENT = re.compile(r"no[nt]?[\W_]*events?", re.IGNORECASE)


class Group(NamedTuple):
    id: str
    label: str
    """Empty where labels were not asked for."""
    posts: list[Post]


def read_groups(
    paths: Sequence[Path], max_text_chars: int, warn: Callable[[str], None], labelled: bool
) -> list[Group]:
    """In order. A later line for an id replaces an earlier one. Bad posts are left out, with a warning."""
    reader = _PostReader(max_text_chars)
    groups = {}
    for origin, fields in _objects(paths):
        group = reader.group(fields, origin, labelled)
        groups[group.id] = group
    reader.finish(paths, warn)
    return list(groups.values())


def read_labelled_posts(
    paths: Sequence[Path], max_text_chars: int, warn: Callable[[str], None]
) -> list[tuple[Post, str]]:
    """Each post once, with its own label or its group's. A later label replaces an earlier one."""
    reader = _PostReader(max_text_chars)
    groups: dict[tuple[str, str], Group] = {}
    for origin, fields in _objects(paths):
        if "posts" in fields:
            group = reader.group(fields, origin, labelled=True)
        else:
            group = Group("", _label(fields, origin), reader.posts([fields], origin))
        key = group.id, "" if group.id else "".join(post.id for post in group.posts)
        groups.pop(key, None)
        groups[key] = group
    reader.finish(paths, warn)
    return list({post.id: (post, group.label) for group in groups.values() for post in group.posts}.values())


class _PostReader:
    """Validates posts, and counts those that it leaves out."""

    def __init__(self, max_text_chars: int) -> None:
        self._max_text_chars = max_text_chars
        self._used = self._rejected = 0
        self._first_fault = ""

    def group(self, fields: dict[str, Any], origin: str, labelled: bool) -> Group:
        if not isinstance(posts := fields.get("posts"), list):
            raise InputError(f'{origin}: a group needs a list of posts: {{"id", "label", "posts": [...]}}')
        group_id = _name(fields, "id", MAX_NAME_CHARS, origin)
        return Group(group_id, _label(fields, origin) if labelled else "", self.posts(posts, origin))

    def posts(self, listed: list[Any], origin: str) -> list[Post]:
        posts = {}
        for fields in listed:
            post = parse_post(fields, origin, self._max_text_chars)
            if isinstance(post, Rejection):
                self._rejected += 1
                self._first_fault = self._first_fault or f"{origin}: {post.detail}"
            else:
                self._used += 1
                posts[post.id] = post
        return list(posts.values())

    def finish(self, paths: Sequence[Path], warn: Callable[[str], None]) -> None:
        if not self._used:
            cause = f" ({self._first_fault})" if self._rejected else ""
            raise InputError(f"there is no valid post in {', '.join(map(str, paths))}{cause}")
        if self._rejected:
            warn(f"Invalid posts left out: {self._rejected:,}. The first: {self._first_fault}")


def _objects(paths: Sequence[Path]) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in paths:
        for number, line in read_lines(path):
            origin = f"{path}, line {number}"
            if len(line) > MAX_LINE_BYTES:
                raise InputError(f"{origin}: longer than {MAX_LINE_BYTES:,} bytes: give it fewer posts")
            try:
                fields = json.loads(line.decode())
            except UnicodeDecodeError:
                raise InputError(f"{origin}: not UTF-8 text") from None
            except (ValueError, RecursionError):
                fields = None
            if not isinstance(fields, dict):
                raise InputError(f"{origin}: expected JSON Lines, with one whole object on each line")
            if (version := fields.get("format_version", GROUPS_FORMAT_VERSION)) != GROUPS_FORMAT_VERSION:
                raise InputError(
                    f"{origin}: format_version is {version!r:.20}, "
                    f"and this release reads version {GROUPS_FORMAT_VERSION}"
                )
            yield origin, fields


def _label(fields: dict[str, Any], origin: str) -> str:
    label = _name(fields, "label", MAX_LABEL_CHARS, origin)
    if label != NO_EVENT and _LIKE_NO_EVENT.fullmatch(label):
        raise InputError(f"{origin}: the label {label!r} would count as an event: spell it {NO_EVENT}")
    return label


def _name(fields: dict[str, Any], field: str, max_chars: int, origin: str) -> str:
    value = fields.get(field)
    name = str(value).strip() if type(value) in (str, int) else ""
    if not 0 < len(name) <= max_chars or _CONTROL.search(name):
        found = "is missing" if value is None else f"is {value!r:.70}"
        raise InputError(
            f"{origin}: {field} {found}, and must be one plain line of 1 to {max_chars} characters"
        )
    return name

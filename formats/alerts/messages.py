"""What a receiver gets: JSON signed as Standard Webhooks specifies, or a message in Slack's form."""

import base64
import hashlib
import hmac
import html
from datetime import UTC, datetime
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from ...models.event import Update
from ...models.topics.settings import NO_CATEGORY
from ..wording import plural
from .rules import Receiver

ALERT_FORMAT_VERSION = 1
SLACK_QUOTE_CHARACTERS = 280
"""Even with every character escaped, a block stays under Slack's limit of 3,000."""
SLACK_WATCHES = 3
DIGEST_ALERTS = 45
"""Each takes one of the 50 blocks that Slack allows a message."""

_UPDATE_ONLY_FIELDS = ("added_post_ids", "added_posts")
_CAP_NOTE = "The hourly cap is reached. Further alerts are held back, and will follow together."


class Alert(msgspec.Struct):
    id: str
    type: Literal["event.opened", "event.grew"]
    watches: list[str]
    event: Update


class Message(msgspec.Struct):
    """One alert, or a digest of those that the hourly cap held back. Every attempt sends the same."""

    alerts: list[Alert]
    time_s: float
    cap_reached: bool

    @property
    def id(self) -> str:
        """The idempotency key."""
        return (
            self.alerts[0].id
            if len(self.alerts) == 1
            else name_of("digest", *(each.id for each in self.alerts))
        )


def name_of(kind: str, *parts: object) -> str:
    return f"{kind}_{hashlib.blake2b(msgspec.json.encode(parts), digest_size=12).hexdigest()}"


def request(message: Message, receiver: Receiver, now_s: float) -> tuple[bytes, dict[str, str]]:
    """The body and the headers of one attempt."""
    body = msgspec.json.encode(_slack(message) if receiver.format == "slack" else _json(message))
    headers = {
        "content-type": "application/json",
        "idempotency-key": message.id,
        "webhook-id": message.id,
        "webhook-timestamp": str(int(now_s)),
    }
    if key := receiver.signing_key():
        signature = hmac.digest(key, f"{message.id}.{int(now_s)}.".encode() + body, "sha256")
        headers["webhook-signature"] = f"v1,{base64.b64encode(signature).decode()}"
    return body, headers


def alert_record(alert: Alert) -> dict[str, Any]:
    record = msgspec.to_builtins(alert)
    for name in _UPDATE_ONLY_FIELDS:
        del record["event"][name]
    return record


def headline(alert: Alert) -> str:
    """It holds nothing that a post's author wrote."""
    event, more = alert.event, len(alert.watches) - SLACK_WATCHES
    what = "Event" if event.category == NO_CATEGORY else event.category.replace("_", " ").capitalize()
    where = ", ".join(alert.watches[:SLACK_WATCHES]) + (f" and {more} more" if more > 0 else "")
    posts = plural(event.posts, "post")
    size = f"grown to {posts}" if alert.type == "event.grew" else posts
    if event.unconfirmed:
        return f"UNCONFIRMED: {what} in {where}: {size}, on a trusted account's word alone"
    return f"{what} in {where}: {size}, confidence {event.confidence:.2f}"


def _json(message: Message) -> dict[str, Any]:
    alerts = message.alerts
    if len(alerts) > 1:
        alerts = [replace(each, event=replace(each.event, samples=[], witnesses=[])) for each in alerts]
    return {
        "type": alerts[0].type if len(alerts) == 1 else "digest",
        "timestamp": datetime.fromtimestamp(message.time_s, UTC).isoformat(timespec="seconds"),
        "data": {
            "format_version": ALERT_FORMAT_VERSION,
            "alerts": list(map(alert_record, alerts)),
            "cap_reached": message.cap_reached,
        },
    }


def _slack(message: Message) -> dict[str, Any]:
    """Posts appear only in plain-text blocks: Slack's imitators take `text` for Markdown, with mentions."""
    if len(message.alerts) == 1:
        [alert] = message.alerts
        lines = [headline(alert)]
        blocks = [_summary(alert), *(_context(f"“{_cut(post.text)}”") for post in alert.event.samples)]
    else:
        title = f"{len(message.alerts)} alerts, sent together because of the hourly cap"
        lines = [title, *map(headline, message.alerts)]
        blocks = [{"type": "section", "text": _plain(title)}, *map(_summary, message.alerts)]
    if message.cap_reached:
        lines.append(_CAP_NOTE)
        blocks.append(_context(_CAP_NOTE))
    text = html.escape("\n".join(lines), quote=False)
    return {"text": text, "blocks": blocks, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _summary(alert: Alert) -> dict[str, Any]:
    event = alert.event
    start = datetime.fromisoformat(event.start)
    link = f"https://www.openstreetmap.org/?mlat={event.lat}&amp;mlon={event.lon}"
    return {
        "type": "section",
        "text": _plain(f"{headline(alert)}\n{_cut(event.title)}"),
        "fields": [
            _plain(f"{_cut(event.place)}, since {start:%d %b %H:%M} local time"),
            {"type": "mrkdwn", "text": f"<{link}|Map: {event.lat}, {event.lon}>", "verbatim": True},
        ],
    }


def _context(text: str) -> dict[str, Any]:
    return {"type": "context", "elements": [_plain(text)]}


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": html.escape(text, quote=False), "emoji": False}


def _cut(text: str) -> str:
    """On one line, so that a post cannot pass for a line of the alert."""
    text = " ".join(text.split())
    return text if len(text) <= SLACK_QUOTE_CHARACTERS else text[: SLACK_QUOTE_CHARACTERS - 1] + "…"

"""Alerts on their way out: the hourly cap, the order, and the times of retries. The caller commits."""

import random
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

import msgspec

from ...models.units import HOUR_S
from .messages import DIGEST_ALERTS, Alert, Message
from .rules import Receiver

FIRST_RETRY_S = 1.0
LONGEST_RETRY_S = 60.0
LONGEST_ASKED_WAIT_S = 3600.0
"""The most that a receiver's Retry-After is heeded."""
RETRY_JITTER = 0.2


class Attempt(NamedTuple):
    number: int
    message: Message
    failures: int


class Outbox:
    """An alert waits until its receiver is free and under its cap, and then becomes a message."""

    def __init__(self, store: sqlite3.Connection) -> None:
        self._run = store.execute

    def add(self, receiver: str, alert: Alert, now_s: float) -> None:
        row = receiver, alert.event.id, now_s, msgspec.json.encode(alert)
        self._run("INSERT INTO waiting VALUES (NULL, ?, ?, ?, ?)", row)

    def withdraw(self, event_ids: Collection[str]) -> None:
        """Whatever has not been delivered of these events."""
        for event_id in event_ids:
            self._run("DELETE FROM waiting WHERE event = ?", [event_id])
        for number, stored in self._run("SELECT number, message FROM messages").fetchall():
            message = msgspec.json.decode(stored, type=Message)
            kept = [alert for alert in message.alerts if alert.event.id not in event_ids]
            if not kept:
                self.remove(number)
            elif kept != message.alerts:
                message.alerts = kept
                self._run(
                    "UPDATE messages SET message = ? WHERE number = ?", [msgspec.json.encode(message), number]
                )

    def next_attempt(self, receiver: Receiver, now_s: float) -> Attempt | None:
        """In order, apart from messages that have been set aside."""
        row = self._run(
            "SELECT number, message, failures, due_s FROM messages "
            "WHERE receiver = ? AND (NOT aside OR due_s <= ?) ORDER BY due_s > ?, number",
            [receiver.name, now_s, now_s],
        ).fetchone()
        if row is None:
            return self._release(receiver, now_s)
        number, message, failures, due_s = row
        return (
            Attempt(number, msgspec.json.decode(message, type=Message), failures) if due_s <= now_s else None
        )

    def remove(self, number: int) -> None:
        self._run("DELETE FROM messages WHERE number = ?", [number])

    def postpone(self, attempt: Attempt, now_s: float, aside: bool, asked_s: float) -> float:
        """Returns the wait. A message that is set `aside` lets later ones pass."""
        wait_s = min(FIRST_RETRY_S * 2 ** min(attempt.failures, 30), LONGEST_RETRY_S)
        wait_s = max(wait_s * (1 - RETRY_JITTER * random.random()), min(asked_s, LONGEST_ASKED_WAIT_S))
        self._run(
            "UPDATE messages SET failures = failures + 1, due_s = ?, aside = ? WHERE number = ?",
            [now_s + wait_s, aside, attempt.number],
        )
        return wait_s

    def retry_now(self) -> None:
        self._run("UPDATE messages SET due_s = 0")

    def give_up(self, raised_before_s: float) -> list[tuple[str, Alert]]:
        """Removes these alerts, and returns each with its receiver."""
        where = "WHERE raised_s < ? RETURNING receiver"
        messages = self._run(f"DELETE FROM messages {where}, message", [raised_before_s]).fetchall()
        waiting = self._run(f"DELETE FROM waiting {where}, alert", [raised_before_s]).fetchall()
        return [
            *(
                (to, alert)
                for to, each in messages
                for alert in msgspec.json.decode(each, type=Message).alerts
            ),
            *((to, msgspec.json.decode(each, type=Alert)) for to, each in waiting),
        ]

    def waiting(self) -> dict[str, int]:
        """By receiver, the alerts that are not yet messages."""
        return dict(self._run("SELECT receiver, count(*) FROM waiting GROUP BY receiver"))

    def is_sending(self, receiver: Receiver, now_s: float) -> bool:
        """False if there is nothing to send, or only what the cap holds back."""
        if self._run("SELECT 1 FROM messages WHERE receiver = ?", [receiver.name]).fetchone():
            return True
        return receiver.name in self.waiting() and self._room(receiver, now_s) > 0

    def _room(self, receiver: Receiver, now_s: float) -> int:
        query = "SELECT count(*) FROM releases WHERE receiver = ? AND time_s > ?"
        return receiver.max_per_hour - self._run(query, [receiver.name, now_s - HOUR_S]).fetchone()[0]

    def _release(self, receiver: Receiver, now_s: float) -> Attempt | None:
        """The last message that the cap allows takes the rest of the queue along."""
        room = self._room(receiver, now_s)
        rows = self._run(
            "SELECT number, raised_s, alert FROM waiting WHERE receiver = ? ORDER BY number LIMIT ?",
            [receiver.name, DIGEST_ALERTS if room == 1 else int(room > 0)],
        ).fetchall()
        if not rows:
            return None
        last_number, raised_s, _ = rows[-1]
        message = Message([msgspec.json.decode(alert, type=Alert) for _, _, alert in rows], now_s, room == 1)
        self._run("DELETE FROM waiting WHERE receiver = ? AND number <= ?", [receiver.name, last_number])
        self._run("DELETE FROM releases WHERE time_s <= ?", [now_s - HOUR_S])
        self._run("INSERT INTO releases VALUES (?, ?)", [receiver.name, now_s])
        [[number]] = self._run(
            "INSERT INTO messages (receiver, raised_s, message) VALUES (?, ?, ?) RETURNING number",
            [receiver.name, raised_s, msgspec.json.encode(message)],
        )
        return Attempt(number, message, 0)

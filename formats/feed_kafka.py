"""The feed of a run that writes its updates to Kafka. It joins no group: its reader keeps the position."""

import time
from typing import Any

import msgspec
from kafka import KafkaConsumer
from kafka.structs import TopicPartition

from ..models.errors import InputError
from .feed import NotAnUpdateError, Page, decode_update
from .kafka_client import ANSWER_TIMEOUT_MS, client_options, describe_topic, explained
from .kafka_settings import KafkaSettings

WRONG_TOPIC_RECORDS = 10
"""A topic that starts with this many records, and no update among them, is not one of updates."""

_POLL_MS = 100
_PAGE_RECORDS = 500
_METADATA_AGE_MS = 10_000


class _TopicPosition(msgspec.Struct, tag="topic-1"):
    topic_id: str | None = None
    offsets: dict[int, int] = {}
    """For each partition, the next one to read."""
    has_updates: bool = False


class TopicFeed:
    """Committed records only. If the broker goes down, pages are empty until it is back."""

    live = True

    def __init__(self, kafka: KafkaSettings, topic: str, position: bytes | None = None) -> None:
        self.name = f"{topic} at {kafka.brokers}"
        self._kafka, self._topic, self._next = kafka, topic, Page()
        self._at = msgspec.json.decode(position, type=_TopicPosition) if position else _TopicPosition()
        found = describe_topic(kafka, topic)
        if not found["partitions"]:
            raise InputError(f"Kafka at {kafka.brokers} has no topic {topic}: start the job first")
        # Offsets mean nothing in a new topic of the same name.
        if self._at.topic_id != (topic_id := str(found.get("topic_id"))):
            self._next.restarted, self._at = position is not None, _TopicPosition(topic_id)
        options: dict[str, Any] = client_options(kafka) | {
            "isolation_level": "read_committed",
            "auto_offset_reset": "earliest",
            "enable_auto_commit": False,
            "allow_auto_create_topics": False,
            "metadata_max_age_ms": _METADATA_AGE_MS,
        }
        with explained(kafka):
            self._consumer: Any = KafkaConsumer(**options)
            self._assign(len(found["partitions"]))

    def read(self) -> Page:
        deadline_s = time.monotonic() + ANSWER_TIMEOUT_MS / 1000
        with explained(self._kafka):
            if (partitions := len(self._consumer.partitions_for_topic(self._topic))) > len(self._at.offsets):
                self._assign(partitions)
            # A first poll is often empty, which must not pass for the end of what the topic holds.
            while not (records := self._poll()) and self._is_behind() and time.monotonic() < deadline_s:
                pass
        try:
            return self._page(records)
        except InputError:
            self._seek()
            raise

    def position(self) -> bytes:
        return msgspec.json.encode(self._at)

    def close(self) -> None:
        self._consumer.close()

    def _poll(self) -> list[Any]:
        polled = self._consumer.poll(timeout_ms=_POLL_MS, max_records=_PAGE_RECORDS)
        return [record for records in polled.values() for record in records]

    def _is_behind(self) -> bool:
        at = self._consumer.position
        self._backlog = {each: end for each, end in self._backlog.items() if (at(each, _POLL_MS) or 0) < end}
        return bool(self._backlog)

    def _page(self, records: list[Any]) -> Page:
        page = Page(restarted=self._next.restarted, problems=list(self._next.problems))
        for record in records:
            place = f"{self._topic}, partition {record.partition}, offset {record.offset}"
            try:
                page.updates.append(decode_update(record.value or b"", place))
            except NotAnUpdateError as error:
                # Anyone may write to a topic, and one stray record must not end the alerts.
                page.problems.append(str(error))
        if len(records) >= WRONG_TOPIC_RECORDS and not (page.updates or self._at.has_updates):
            raise InputError(f"{page.problems[-1]}. Is this the topic of updates?")
        self._at.offsets |= {record.partition: record.offset + 1 for record in records}
        self._at.has_updates |= bool(page.updates)
        self._next = Page()
        page.written_s = max((record.timestamp / 1000 for record in records), default=None)
        return page

    def _assign(self, count: int) -> None:
        partitions, offsets = [TopicPartition(self._topic, n) for n in range(count)], self._at.offsets
        self._backlog = self._consumer.end_offsets(partitions, ANSWER_TIMEOUT_MS)
        for (_, number), first in self._consumer.beginning_offsets(partitions, ANSWER_TIMEOUT_MS).items():
            # One offset may be the marker of the last transaction that was read.
            if number in offsets and offsets[number] + 1 < first:
                lost = f"offsets {offsets[number]} to {first - 1} of partition {number}"
                self._next.problems.append(f"{self._topic}: Kafka deleted {lost} before they were read")
            offsets[number] = max(offsets.get(number, 0), first)
        self._consumer.assign(partitions)
        self._seek()

    def _seek(self) -> None:
        for partition in self._consumer.assignment():
            self._consumer.seek(partition, self._at.offsets[partition.partition])

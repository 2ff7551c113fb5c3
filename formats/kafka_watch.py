"""Asking the broker which partitions have nothing left to read. It writes nothing, and joins no group."""

import socket
from itertools import cycle
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer
from kafka.admin import OffsetSpec  # pyright: ignore[reportAttributeAccessIssue]  # stubs of 2.x
from kafka.errors import KafkaError
from kafka.structs import TopicPartition

from .kafka_client import ANSWER_TIMEOUT_MS, client_options
from .kafka_settings import KafkaSettings

_PEEK_MS = 200
_PEEK_BYTES = 1 << 14


class TopicWatch:
    def __init__(self, kafka: KafkaSettings) -> None:
        self._topic = kafka.require_topic()
        self._options: dict[str, Any] = client_options(kafka) | {"request_timeout_ms": ANSWER_TIMEOUT_MS}
        self._brokers = cycle(str(kafka.brokers).split(","))
        self._admin: Any = None
        self._consumer: Any = None
        self._earlier_offsets: dict[int, int] = {}
        self._empty_until: dict[int, int] = {}

    def drained(self, offsets: dict[int, int]) -> dict[int, bool] | None:
        """For each partition, whether it has no post from its offset on. None if the broker cannot say."""
        try:
            return self._drained(offsets)
        except (KafkaError, OSError):
            self.close()
            return None

    def close(self) -> None:
        for client in filter(None, (self._admin, self._consumer)):
            client.close()
        self._admin = self._consumer = None

    def _connect(self) -> Any:
        """Makes the consumer, and returns the admin client."""
        # A client whose constructor finds no broker leaks a thread and its sockets, so knock first.
        host, _, port = next(self._brokers).rpartition(":")
        socket.create_connection((host.strip("[]"), int(port)), ANSWER_TIMEOUT_MS / 1000).close()
        self._consumer = KafkaConsumer(
            isolation_level="read_committed",
            auto_offset_reset="earliest",
            enable_auto_commit=False,
            allow_auto_create_topics=False,
            fetch_max_wait_ms=0,
            max_partition_fetch_bytes=_PEEK_BYTES,
            **self._options,
        )
        return KafkaAdminClient(**self._options)

    def _drained(self, offsets: dict[int, int]) -> dict[int, bool]:
        self._admin = self._admin or self._connect()
        [topic] = self._admin.describe_topics([self._topic])
        partitions = [TopicPartition(self._topic, each["partition_index"]) for each in topic["partitions"]]
        # The end includes open transactions, since their posts are still to come.
        ends = self._admin.list_partition_offsets(dict.fromkeys(partitions, OffsetSpec.LATEST))
        drained = {}
        for partition, end in ends.items():
            number = partition.partition
            offset = max(offsets.get(number, 0), self._empty_until.get(number, 0))
            if offset < end.offset and offsets.get(number) == self._earlier_offsets.get(number):
                offset = self._empty_until[number] = self._skip_gap(partition, offset)
            drained[number] = offset >= end.offset
        self._earlier_offsets = offsets
        return drained

    def _skip_gap(self, partition: TopicPartition, offset: int) -> int:
        """Not every offset is a post: there are transaction markers, and aborted or deleted records."""
        consumer = self._consumer
        consumer.assign([partition])
        consumer.seek(partition, offset)
        if records := consumer.poll(timeout_ms=_PEEK_MS, max_records=1):
            return records[partition][0].offset
        return consumer.position(partition, timeout_ms=ANSWER_TIMEOUT_MS) or offset

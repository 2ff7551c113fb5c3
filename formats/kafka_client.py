"""Talking to the broker from Python. Posts and updates go through Flink's own client."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, errors
from kafka.structs import TopicPartition

from ..models.errors import InputError
from .kafka_settings import KafkaSettings
from .times import parse_time_ms

ANSWER_TIMEOUT_MS = 5000

_RECONNECT_MS = 1000


@dataclass(frozen=True)
class Span:
    """For each partition, the first offset to read and, in a bounded run, the first not to."""

    starts: dict[int, int]
    ends: dict[int, int] | None


def client_options(kafka: KafkaSettings) -> dict[str, Any]:
    """For any of kafka-python's clients."""
    security = kafka.security
    for file in (security.ca_file, security.certificate_file):
        if file and not Path(file).is_file():
            raise InputError(f"kafka.security: there is no file {file}")
    options = {
        "bootstrap_servers": kafka.brokers,
        "bootstrap_timeout_ms": ANSWER_TIMEOUT_MS,
        "reconnect_backoff_max_ms": _RECONNECT_MS,
        "security_protocol": security.protocol,
        "ssl_cafile": security.ca_file,
        "ssl_certfile": security.certificate_file,
        "ssl_keyfile": security.certificate_file,
        "ssl_password": security.key_password_env and read_secret(security.key_password_env),
    }
    if security.uses_sasl:
        options["sasl_mechanism"] = security.mechanism
        options["sasl_plain_username"] = security.username
        options["sasl_plain_password"] = read_secret(security.password_env)
    return options


def read_secret(variable: str) -> str:
    if not (secret := os.environ.get(variable)):
        raise InputError(f"the Kafka settings need a secret in the environment variable {variable}")
    return secret


@contextmanager
def explained(kafka: KafkaSettings) -> Iterator[None]:
    """Turn whatever goes wrong with the broker into one line."""
    try:
        yield
    except (errors.KafkaTimeoutError, errors.KafkaConnectionError):
        raise InputError(
            f"cannot connect to Kafka at {kafka.brokers}: check that a broker runs there, "
            "and the protocol, password and certificates in kafka.security"
        ) from None
    except errors.KafkaError as error:
        raise InputError(f"Kafka at {kafka.brokers} refused: {' '.join(str(error).split())}") from None


def describe_topic(kafka: KafkaSettings, topic: str) -> dict[str, Any]:
    """Its `partitions` are none if there is no such topic."""
    with explained(kafka), closing(KafkaAdminClient(**client_options(kafka))) as admin:
        [found] = admin.describe_topics([topic])
        if (error := errors.for_code(found["error_code"])) is errors.TopicAuthorizationFailedError:
            raise error(topic)
        return found


def ensure_topic(kafka: KafkaSettings, topic: str, partitions: int | None = None) -> int:
    """Create it if it is missing, by default with the broker's number of partitions. Returns the number."""
    if found := len(describe_topic(kafka, topic)["partitions"]):
        return found
    with explained(kafka), closing(KafkaAdminClient(**client_options(kafka))) as admin:
        wanted = {topic: {"num_partitions": partitions or -1}}
        created = admin.create_topics(wanted, wait_for_metadata=True)  # pyright: ignore[reportCallIssue]
        return created["topics"][0]["num_partitions"]


def find_span(kafka: KafkaSettings) -> Span:
    """Settled before the job starts, so that the source and the clock agree on it, also after a restart."""
    topic = kafka.require_topic()
    partitions = [TopicPartition(topic, n) for n in range(len(describe_topic(kafka, topic)["partitions"]))]
    if not partitions:
        raise InputError(f"Kafka at {kafka.brokers} has no topic {kafka.topic}")
    options: dict[str, Any] = client_options(kafka) | {
        "isolation_level": "read_committed",
        "enable_auto_commit": False,
    }
    group = kafka.name if kafka.start == "committed" else None
    with explained(kafka), closing(KafkaConsumer(group_id=group, **options)) as consumer:
        return Span(
            _offsets(consumer, partitions, kafka.start),
            _offsets(consumer, partitions, kafka.end) if kafka.until_end else None,
        )


def _offsets(consumer: Any, partitions: list[TopicPartition], position: object) -> dict[int, int]:
    if position in ("earliest", "committed"):
        offsets = consumer.beginning_offsets(partitions)
        if position == "committed":
            offsets = {each: max(first, consumer.committed(each) or 0) for each, first in offsets.items()}
    else:
        offsets = consumer.end_offsets(partitions)
        if position != "latest":
            found = consumer.offsets_for_times(dict.fromkeys(partitions, parse_time_ms(str(position))))
            offsets |= {each: record.offset for each, record in found.items() if record}
    return {each.partition: offset for each, offset in offsets.items()}

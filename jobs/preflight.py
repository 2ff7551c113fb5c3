"""What a job needs of Kafka, checked first: Flink would retry for minutes, and bury the cause in a log."""

from ..formats.kafka_client import ensure_topic, find_span, read_secret
from ..formats.kafka_settings import VARIABLE_REFERENCE
from ..models.errors import InputError
from .jars import ensure_jars
from .settings import RunSettings


def check_source(settings: RunSettings) -> None:
    """The secrets are set, the broker answers and the topic exists. Changes nothing."""
    kafka = settings.kafka
    kafka.require_topic()
    for variable in VARIABLE_REFERENCE.findall(" ".join(map(str, kafka.properties.values()))):
        read_secret(variable)
    if kafka.security.uses_sasl and {'"', "\\"} & set(read_secret(kafka.security.password_env)):
        raise InputError(f"Flink cannot pass on the quote or backslash in {kafka.security.password_env}")
    find_span(kafka)


def check_kafka(settings: RunSettings) -> None:
    """Also fetches the connector, and creates the output topics that are missing."""
    output = settings.live_output()
    topics = [topic for topic in (output.updates_topic, output.rejected_topic) if topic]
    if len({settings.kafka.topic, *topics}) <= len(topics):
        raise InputError("posts, updates and rejected posts each need a topic of their own")
    check_source(settings)
    ensure_jars("connector")
    for topic in topics:
        ensure_topic(settings.kafka, topic)

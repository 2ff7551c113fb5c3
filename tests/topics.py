"""Writing to and reading from a real broker, as any other program would."""

import json
import uuid
from contextlib import closing

from kafka import KafkaConsumer, KafkaProducer, TopicPartition
from quadwatch.formats.kafka_client import client_options, describe_topic, ensure_topic
from quadwatch.formats.kafka_settings import KafkaSettings


def new_topic(broker, partitions, **settings):
    kafka = KafkaSettings(broker.address, f"posts-{uuid.uuid4().hex[:8]}", **settings)
    if partitions:
        ensure_topic(kafka, kafka.topic, partitions)
    return kafka


def send(kafka, records, transaction=None, timestamp_ms=None):
    """Pairs of partition and value, which a dict is turned into. `transaction` is commit or abort."""
    options = client_options(kafka) | {"transactional_id": transaction and kafka.topic}
    with closing(KafkaProducer(**options)) as producer:
        if transaction:
            producer.init_transactions()
            producer.begin_transaction()
        for partition, value in records:
            value = json.dumps(value).encode() if isinstance(value, dict) else value
            producer.send(kafka.topic, value, key=b"any", partition=partition, timestamp_ms=timestamp_ms)
        producer.flush()
        if transaction:
            getattr(producer, f"{transaction}_transaction")()


def read(kafka, topic):
    """The committed records, by partition and offset."""
    partitions = [TopicPartition(topic, n) for n in range(len(describe_topic(kafka, topic)["partitions"]))]
    records = []
    with closing(
        KafkaConsumer(**client_options(kafka), isolation_level="read_committed", enable_auto_commit=False)
    ) as consumer:
        for partition, end in consumer.end_offsets(partitions).items() if partitions else ():
            consumer.assign([partition])
            consumer.seek(partition, 0)
            while consumer.position(partition) < end:
                records += consumer.poll(timeout_ms=100).get(partition, [])
    return sorted(records, key=lambda record: (record.partition, record.offset))

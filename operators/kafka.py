"""The Kafka source and sinks. They are SQL tables, since only those give Python offsets and keys."""

from collections.abc import Mapping
from typing import Any, Literal

from pyflink.datastream import DataStream
from pyflink.table import Schema, StreamTableEnvironment, Table, TableDescriptor
from pyflink.table.expressions import call_sql, col

from ..formats.kafka_client import Span
from ..formats.kafka_settings import KafkaSettings
from .uids import name_operators

_SHADED = "org.apache.flink.kafka.shaded.org.apache.kafka.common"
_SOURCE_OPTIONS = {
    "scan.topic-partition-discovery.interval": "10 s",
    "properties.isolation.level": "read_committed",
    "properties.allow.auto.create.topics": "false",
}
_SINK_OPTIONS = {
    "key.format": "raw",
    "key.fields": "id",
    "value.fields-include": "EXCEPT_KEY",
    # The most that a stock broker allows. The connector's own default, an hour, is refused.
    "properties.transaction.timeout.ms": "900000",
}


def kafka_records(tables: StreamTableEnvironment, kafka: KafkaSettings, span: Span) -> Table:
    """Rows of partition, offset, timestamp and value. Values stay bytes: a string would mend bad UTF-8."""
    options = _SOURCE_OPTIONS | {"properties.group.id": kafka.name} | _offset_options("startup", span.starts)
    if span.ends is not None:
        options |= _offset_options("bounded", span.ends)
    schema = (
        Schema.new_builder()
        .column_by_metadata("partition", "INT")
        .column_by_metadata("offset", "BIGINT")
        .column_by_metadata("timestamp", "TIMESTAMP_LTZ(3)")
        .column("value", "BYTES")
        .build()
    )
    tables.create_temporary_table("posts", _table(kafka, kafka.require_topic(), schema, options))
    return tables.from_path("posts")


def write_topic(
    tables: StreamTableEnvironment,
    lines: DataStream,
    kafka: KafkaSettings,
    topic: str,
    name: str,
    guarantee: Literal["exactly-once", "at-least-once"] = "exactly-once",
) -> None:
    """Lines of JSON, each keyed by its `id`."""
    schema = Schema.new_builder().column("id", "STRING").column("line", "STRING").build()
    options = _SINK_OPTIONS | {
        "sink.delivery-guarantee": guarantee,
        "sink.transactional-id-prefix": f"{kafka.name}-{topic}",
    }
    tables.create_temporary_table(name, _table(kafka, topic, schema, options))
    keyed = tables.from_data_stream(lines).select(call_sql("JSON_VALUE(f0, '$.id')"), col("f0"))
    tables.create_statement_set().add_insert(name, keyed).attach_as_datastream()
    java_stream: Any = lines._j_data_stream
    [*_, sink] = java_stream.getExecutionEnvironment().getTransformations()
    sink.setUid(f"{name}-topic")
    name_operators(sink, f"{name}-topic")


def _table(kafka: KafkaSettings, topic: str, schema: Schema, options: Mapping[str, str]) -> TableDescriptor:
    properties = {f"properties.{name}": value for name, value in _client_properties(kafka).items()}
    table = TableDescriptor.for_connector("kafka").schema(schema)
    for name, value in {"topic": topic, "value.format": "raw", **options, **properties}.items():
        table.option(name, value)
    return table.build()


def _offset_options(mode: str, offsets: Mapping[int, int]) -> dict[str, str]:
    listed = ";".join(f"partition:{number},offset:{offset}" for number, offset in offsets.items())
    return {f"scan.{mode}.mode": "specific-offsets", f"scan.{mode}.specific-offsets": listed}


def _client_properties(kafka: KafkaSettings) -> dict[str, str]:
    """Secrets stay references, which each client resolves: Flink logs these, and stores them with the job."""
    security = kafka.security
    properties = {
        "bootstrap.servers": kafka.brokers,
        "config.providers": "env",
        "config.providers.env.class": f"{_SHADED}.config.provider.EnvVarConfigProvider",
        "security.protocol": security.protocol,
    }
    if security.uses_sasl:
        module = "plain.PlainLoginModule" if security.mechanism == "PLAIN" else "scram.ScramLoginModule"
        login = f'username="{security.username}" password="${{env:{security.password_env}}}"'
        properties["sasl.mechanism"] = security.mechanism
        properties["sasl.jaas.config"] = f"{_SHADED}.security.{module} required {login};"
    for store, file in (("truststore", security.ca_file), ("keystore", security.certificate_file)):
        if file:
            properties |= {f"ssl.{store}.type": "PEM", f"ssl.{store}.location": file}
    if security.key_password_env:
        properties["ssl.key.password"] = f"${{env:{security.key_password_env}}}"
    return {name: str(value) for name, value in (properties | kafka.properties).items()}

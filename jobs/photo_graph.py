"""The photo job's graph. It is a job of its own, or its checkpoints would make alerts wait for photos."""

from itertools import count
from pathlib import Path
from typing import Any

from pyflink.common import Time, Types
from pyflink.datastream import AsyncDataStream, DataStream, StreamExecutionEnvironment
from pyflink.java_gateway import get_gateway
from pyflink.table import StreamTableEnvironment, Table
from pyflink.table.expressions import col, lit

from ..formats.feed import SINK_FOLDER
from ..formats.kafka_client import find_span
from ..operators.kafka import kafka_records, write_topic
from ..operators.photo_albums import KeepAlbums
from ..operators.photo_fetch import REQUESTS_IN_FLIGHT, FetchPhotos
from ..operators.photo_folder import FollowFolder
from ..operators.photo_review import ReviewPhotos
from ..operators.records import NOTES, by_key, bytes_type
from ..operators.sinks import line_sink
from ..operators.uids import with_source_uid, with_uids
from .jars import ensure_jars
from .photo_source import photo_kafka, photo_source
from .settings import RunSettings
from .workspace import Workspace


def build_photo_job(env: StreamExecutionEnvironment, settings: RunSettings, workspace: Workspace) -> None:
    """For a run with an end: a file of its updates -> the photo operators -> where its updates went."""
    tables = _tables(env, settings)
    lines = _lines(tables, workspace.photo_input)
    updates = _photo_operators(tables, lines, KeepAlbums(settings, live=False), settings, live=False)
    _write(tables, updates, settings, workspace.updates)
    notes = with_uids(updates.get_side_output(NOTES), "notes")
    notes.sink_to(line_sink(workspace.notes)).name("notes").uid("notes")


def build_live_photo_job(env: StreamExecutionEnvironment, settings: RunSettings) -> None:
    """The topic of updates, or else their folder -> the photo operators -> the same topic and folder."""
    tables, output = _tables(env, settings), settings.live_output()
    folder = Path(output.folder, SINK_FOLDER) if output.folder else None
    tables.execute_sql(
        "CREATE TEMPORARY TABLE ticks (tick BOOLEAN) WITH ('connector' = 'datagen', 'rows-per-second' = '1')"
    )
    if folder and not output.updates_topic:
        source, albums = (
            tables.sql_query("SELECT CAST(x'' AS BYTES) AS `value` FROM ticks"),
            FollowFolder(settings, folder),
        )
    else:
        kafka = photo_kafka(settings)
        source, albums = kafka_records(tables, kafka, find_span(kafka)), KeepAlbums(settings, live=True)
    _write(tables, _photo_operators(tables, source, albums, settings, live=True), settings, folder)


def _photo_operators(
    tables: StreamTableEnvironment, source: Table, albums: KeepAlbums, settings: RunSettings, live: bool
) -> DataStream:
    """albums -> fetch -> review."""
    parallelism = settings.photos.parallelism
    keyed = source.where(col("value").is_not_null).select(lit("albums").alias("key"), col("value"))
    rows = tables.to_append_stream(keyed, _row_type())
    with_uids(with_source_uid(rows, photo_source(settings) if live else "file"), "read")

    requests = by_key(rows).process(albums, bytes_type()).name("albums").uid("albums")

    keys = _key_for_each_subtask(parallelism, rows)
    fetch = FetchPhotos(settings, keys)
    no_limit = Time.seconds(0)
    fetched = AsyncDataStream.unordered_wait(
        with_uids(requests.rebalance(), "spread"), fetch, no_limit, REQUESTS_IN_FLIGHT, _row_type()
    )
    fetched = fetched.name("fetch").uid("fetch").set_parallelism(parallelism)
    if live:
        fetched = fetched.union(with_uids(_ticks(tables, keys), "ticks"))

    updates = by_key(fetched).process(ReviewPhotos(settings, live), Types.STRING())
    return with_uids(updates.name("review").uid("review").set_parallelism(parallelism), "fetched")


def _tables(env: StreamExecutionEnvironment, settings: RunSettings) -> StreamTableEnvironment:
    env.set_parallelism(1)  # a file's updates stay in order
    if _topic(settings):
        env.add_jars(*(jar.as_uri() for jar in ensure_jars("connector")))
    return StreamTableEnvironment.create(env)


def _lines(tables: StreamTableEnvironment, path: Path) -> Table:
    quoted = str(path).replace("'", "''")
    tables.execute_sql(
        "CREATE TEMPORARY TABLE lines (`value` BYTES) "
        f"WITH ('connector' = 'filesystem', 'format' = 'raw', 'path' = '{quoted}')"
    )
    return tables.from_path("lines")


def _ticks(tables: StreamTableEnvironment, keys: list[str]) -> DataStream:
    """An empty value for each key, every second.

    The keys are a column of the ticks. Joined as a table, they would be state, and outlive a rescaling.
    """
    listed = ", ".join(f"CAST('{key}' AS STRING)" for key in keys)
    query = (
        f"SELECT name, CAST(x'' AS BYTES) FROM (SELECT ARRAY[{listed}] AS names FROM ticks) "
        "CROSS JOIN UNNEST(names) AS each_name (name)"
    )
    return tables.to_append_stream(tables.sql_query(query), _row_type())


def _write(
    tables: StreamTableEnvironment, updates: DataStream, settings: RunSettings, folder: Path | None
) -> None:
    if _topic(settings):
        kafka = photo_kafka(settings)
        # An open transaction of this job's would hide every later update from the topic's readers.
        write_topic(tables, updates, kafka, kafka.require_topic(), "updates", "at-least-once")
    if folder:
        updates.sink_to(line_sink(folder)).name("updates").uid("updates")


def _topic(settings: RunSettings) -> str | None:
    return settings.live_output().updates_topic if settings.kafka.brokers else None


def _row_type() -> Any:
    return Types.ROW([Types.STRING(), bytes_type()])


def _key_for_each_subtask(parallelism: int, stream: DataStream) -> list[str]:
    """A batch is one key's, so more keys would make batches small, and any few keys could miss a subtask."""
    jvm: Any = get_gateway().jvm
    key_groups = stream.get_execution_environment().get_max_parallelism()
    keys: dict[int, str] = {}
    for key in map(str, count()):
        row = jvm.org.apache.flink.types.Row(1)
        row.setField(0, key)
        assign = jvm.org.apache.flink.runtime.state.KeyGroupRangeAssignment.assignKeyToParallelOperator
        keys.setdefault(assign(row, key_groups, parallelism), key)
        if len(keys) == parallelism:
            break
    return list(keys.values())

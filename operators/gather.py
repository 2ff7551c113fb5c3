"""Packing Kafka records into chunks, so that no Python operator is called for a single post.

No SQL window can do this: on processing time the last one is lost when the input ends, and on event time
records can be late. A vectorised SQL function can. Flink hands it records in Arrow batches, and sends off
a partial batch before each checkpoint and at the end, so it has no state, and keeps each partition in order.
"""

from typing import Any

import numpy as np
import pandas as pd
from pyflink.common import Types
from pyflink.datastream import DataStream
from pyflink.table import DataTypes, StreamTableEnvironment, Table
from pyflink.table.expressions import col, lit
from pyflink.table.udf import udf

from ..formats.clock import Record
from ..models.codec import decode, encode
from .records import bytes_type

CHUNK_RECORDS = 4000
CHUNK_MS = 500
"""A chunk that is not full leaves after this long."""

_Columns = tuple[np.ndarray, np.ndarray, np.ndarray, list[bytes | None]]


def gather(tables: StreamTableEnvironment, records: Table) -> DataStream:
    """Rows of partition, offset, timestamp and value become rows of one fixed key and a chunk."""
    pack: Any = udf(_pack, result_type=DataTypes.BYTES(), func_type="pandas", deterministic=False)
    packed = records.select(pack(*map(col, records.get_resolved_schema().get_column_names())).alias("chunk"))
    stream = _under_one_key(tables, packed.where(col("chunk").is_not_null))
    java_stream: Any = stream._j_data_stream
    for transformation in java_stream.getTransformation().getTransitivePredecessors():
        if "PythonCalc" in transformation.getName():
            options = transformation.getOperatorFactory().getOperator().getConfiguration()
            options.setString("python.fn-execution.bundle.time", str(CHUNK_MS))
            options.setString("python.fn-execution.bundle.size", str(CHUNK_RECORDS))
            options.setString("python.fn-execution.arrow.batch.size", str(CHUNK_RECORDS))
    return stream


def ticks(tables: StreamTableEnvironment) -> DataStream:
    """Empty chunks without end, by which the clock notices quiet.

    A processing-time timer that sets itself again is no substitute: it can fail to come back after a restore.
    """
    tables.execute_sql(
        "CREATE TEMPORARY TABLE ticks (tick BOOLEAN) WITH "
        f"('connector' = 'datagen', 'rows-per-second' = '{1000 // CHUNK_MS}', 'scan.parallelism' = '1')"
    )
    return _under_one_key(tables, tables.sql_query("SELECT CAST(x'' AS BYTES) AS chunk FROM ticks"))


def _under_one_key(tables: StreamTableEnvironment, chunks: Table) -> DataStream:
    keyed = chunks.select(lit("posts").alias("key"), col("chunk"))
    return tables.to_append_stream(keyed, Types.ROW([Types.STRING(), bytes_type()]))


def unpack(chunk: bytes) -> list[Record]:
    if not chunk:
        return []
    partitions, offsets, timestamps_ms, values = decode(chunk, _Columns)
    columns = (
        partitions.tolist(),
        offsets.tolist(),
        timestamps_ms.tolist(),
        (value or b"" for value in values),
    )
    return list(zip(*columns, strict=True))


def _pack(partitions: pd.Series, offsets: pd.Series, timestamps: pd.Series, values: pd.Series) -> pd.Series:
    """The function must give a row for each that it gets: the first holds them all, and the rest are null."""
    timestamps_ms = timestamps.to_numpy("datetime64[ms]").view(np.int64)
    chunk = bytes(encode((partitions.to_numpy(), offsets.to_numpy(), timestamps_ms, values.tolist())))
    return pd.Series([chunk, *[None] * (len(values) - 1)], dtype=object)

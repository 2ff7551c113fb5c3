"""Packing Kafka records into chunks in the JVM, so that Python never sees single posts.

No SQL window can do this: on processing time the last one is lost when the input ends, and on event time
records can be late. So it is a small operator, which the compiler inside Flink builds when the job starts.
It flushes before each checkpoint, and so has no state, and keeps each partition in order.
"""

from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np
from pyflink.datastream import DataStream
from pyflink.java_gateway import get_gateway
from pyflink.util.java_utils import to_jarray

from ..formats.clock import Record
from .records import envelope_type

CHUNK_BYTES = 1 << 20
TICK_MS = 500
"""A chunk goes out at least this often, even an empty one, so the clock needs no timer to notice quiet."""

Chunk = tuple[int, bytes]
"""A number of records, and their headers followed by their values."""

_HEADER = np.dtype([("partition", ">i4"), ("offset", ">i8"), ("timestamp_ms", ">i8"), ("size", ">i4")])


def gather(records: DataStream) -> DataStream:
    """Rows of value, partition, offset and timestamp become envelopes of chunks, all under one key."""
    jvm: Any = get_gateway().jvm
    runtime = jvm.org.apache.flink.table.runtime
    operator = runtime.generated.GeneratedOperator(
        "Gather",
        (files("quadwatch.operators") / "Gather.java").read_text(),
        to_jarray(jvm.Object, [CHUNK_BYTES, TICK_MS]),
        jvm.org.apache.flink.configuration.Configuration(),
    )
    java_stream: Any = records._j_data_stream
    streaming = jvm.org.apache.flink.streaming.api
    transformation = streaming.transformations.OneInputTransformation(
        java_stream.getTransformation(),
        "gather",
        runtime.operators.CodeGenOperatorFactory(operator),
        envelope_type().get_java_type_info(),
        java_stream.getParallelism(),
    )
    return DataStream(streaming.datastream.DataStream(java_stream.getExecutionEnvironment(), transformation))


def unpack(chunk: Chunk) -> Iterator[Record]:
    count, data = chunk
    headers = np.frombuffer(data, _HEADER, count)
    ends = headers.nbytes + np.cumsum(headers["size"])
    values = [
        data[start:end] for start, end in zip((ends - headers["size"]).tolist(), ends.tolist(), strict=True)
    ]
    return zip(
        *(headers[name].tolist() for name in ("partition", "offset", "timestamp_ms")), values, strict=True
    )

"""Batches enter the job in parts. A record costs PyFlink over 100 µs, so Python never sees single posts."""

from functools import partial
from pathlib import Path
from typing import Any

from pyflink.common import Types, WatermarkStrategy
from pyflink.common.typeinfo import TypeInformation
from pyflink.datastream import DataStream, StreamExecutionEnvironment
from pyflink.datastream.connectors.file_system import FileSource, StreamFormat
from pyflink.java_gateway import get_gateway

from ..formats.parts import TimedPart
from ..formats.spool import read_spool_line
from .records import Wrap, bytes_type


def spooled_parts(env: StreamExecutionEnvironment, spool: Path, wrap: Wrap) -> DataStream:
    """Timed parts, in order."""
    source = FileSource.for_record_stream_format(StreamFormat.text_line_format(), str(spool)).build()
    lines = env.from_source(source, WatermarkStrategy.no_watermarks(), "spool").set_parallelism(1)
    return lines.map(partial(_unspool, wrap), timed_part_type()).name("unspool").set_parallelism(1)


def _unspool(wrap: Wrap, line: str) -> TimedPart:
    part, time_ms = read_spool_line(line)
    return wrap(part), time_ms


def timed_part_type() -> TypeInformation:
    return Types.TUPLE([bytes_type(), Types.LONG()])


def with_stream_time(timed_parts: DataStream) -> DataStream:
    """The parts, under a watermark just behind their event times.

    `assign_timestamps_and_watermarks` uses the same two classes, behind one more Python operator.
    """
    jvm: Any = get_gateway().jvm
    event_time = jvm.org.apache.flink.streaming.api.functions.python.eventtime
    strategy: Any = WatermarkStrategy.for_monotonous_timestamps()._j_watermark_strategy
    java_stream: Any = timed_parts._j_data_stream
    timed = java_stream.assignTimestampsAndWatermarks(
        strategy.withTimestampAssigner(event_time.CustomTimestampAssigner())
    )
    return DataStream(timed.map(event_time.RemoveTimestampMapFunction(), bytes_type().get_java_type_info()))

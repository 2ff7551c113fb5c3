"""Batching in the JVM. A record costs PyFlink over 100 µs, so Python must never see single posts."""

from pathlib import Path

from pyflink.datastream import DataStream, StreamExecutionEnvironment
from pyflink.table import StreamTableEnvironment

from ..formats.spool import PART_DIGITS, STAMP_DIGITS
from ..models.stage import STEP_MS

_LABEL = f"CAST(CAST(line AS BINARY({STAMP_DIGITS + PART_DIGITS})) AS STRING)"

# A line's event time is the last millisecond before its stamp, so the window that holds it ends at the
# stamp. The watermark stays just behind, since more lines with that stamp may follow.
_SPOOL_TABLE = f"""
    CREATE TEMPORARY TABLE spool (
        line BYTES,
        label AS {_LABEL},
        event_time AS TO_TIMESTAMP_LTZ(CAST(SUBSTRING({_LABEL}, 1, {STAMP_DIGITS}) AS BIGINT) - 1, 3),
        WATERMARK FOR event_time AS event_time - INTERVAL '0.001' SECOND
    ) WITH ('connector' = 'filesystem', 'format' = 'raw', 'path' = '{{path}}')
"""

# Lines stay bytes, since a Java string would silently mend invalid UTF-8.
_BATCHES = f"""
    SELECT label, ARRAY_AGG(line) AS lines
    FROM TABLE(TUMBLE(TABLE spool, DESCRIPTOR(event_time), INTERVAL '{STEP_MS // 1000}' SECOND))
    GROUP BY window_start, window_end, label
"""


def spool_batches(env: StreamExecutionEnvironment, spool: Path) -> DataStream:
    """One row for each part of a batch: its label, which starts with the stamp, and its lines."""
    tables = StreamTableEnvironment.create(env)
    tables.execute_sql(_SPOOL_TABLE.format(path=str(spool).replace("'", "''")))
    return tables.to_data_stream(tables.sql_query(_BATCHES))

"""Where the job's output goes."""

from pathlib import Path

from pyflink.common import Encoder
from pyflink.datastream.connectors.file_system import FileSink, RollingPolicy


def line_sink(folder: Path) -> FileSink:
    """Lines of text, exactly once: a file gets its final name only when a checkpoint covers it."""
    return (
        FileSink.for_row_format(str(folder), Encoder.simple_string_encoder())
        .with_rolling_policy(RollingPolicy.on_checkpoint_rolling_policy())
        .build()
    )

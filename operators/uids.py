"""Stable uids, by which a savepoint finds each operator's state again."""

import re
from collections import Counter
from typing import Any

from pyflink.datastream import DataStream


def with_uids(stream: DataStream, prefix: str) -> DataStream:
    """Give a uid to every operator up to this stream that has none, such as those that SQL planned.

    Each is named for its kind. Flink's own uids for SQL hold a counter, which shifts with any other query.
    """
    java_stream: Any = stream._j_data_stream
    name_operators(java_stream.getTransformation(), prefix)
    return stream


def with_source_uid(stream: DataStream, uid: str) -> DataStream:
    """Give this uid to the one source that a stream comes from."""
    java_stream: Any = stream._j_data_stream
    [*_, source] = java_stream.getTransformation().getTransitivePredecessors()
    source.setUid(uid)
    return stream


def name_operators(last: Any, prefix: str) -> None:
    """The same for a Java transformation, such as a sink."""
    seen: Counter[str] = Counter()
    for transformation in last.getTransitivePredecessors():
        if transformation.getUid() is None:
            kind = "-".join(re.findall("[a-z]+", transformation.getName().lower()))
            seen[kind] += 1
            transformation.setUid(f"{prefix}-{kind}-{seen[kind]}")

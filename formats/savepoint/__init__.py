"""Reading Flink's savepoints and retained checkpoints as plain data, with no JVM.

Flink's own readers are not used, because they run what a savepoint tells them to: `MetadataV4Serializer`
hands the end of `_metadata` to an unfiltered `ObjectInputStream`, and each serializer snapshot names a
class to be built. The State Processor API stands on both. Each module here names the classes it mirrors.
"""

from .keyed import KeyedValues, read_keyed_state
from .metadata import Operator, Savepoint, read_savepoint
from .stream import reading

__all__ = ["KeyedValues", "Operator", "Savepoint", "read_keyed_state", "read_savepoint", "reading"]

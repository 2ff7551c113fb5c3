"""Rows with typed columns, as JSON, GeoJSON, Parquet or a DataFrame."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import inspect

from ..models.event import Update
from .events import as_json_values

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

UPDATE_ONLY_FIELDS = ("updated_at", "added_post_ids", "added_posts", "photos")

_PLAIN_TYPES = {
    inspect.BoolType: pa.bool_(),
    inspect.DateTimeType: pa.timestamp("ms", "UTC"),
    inspect.FloatType: pa.float64(),
    inspect.IntType: pa.int64(),
    inspect.LiteralType: pa.string(),
    inspect.StrType: pa.string(),
}


@dataclass(frozen=True)
class Table:
    """The columns are declared, so that they are the same whatever the rows hold, and with none."""

    columns: dict[str, Any]
    """The Python type of each."""
    rows: list[Row]

    @staticmethod
    def of(kind: type[msgspec.Struct], records: Iterable[msgspec.Struct]) -> "Table":
        return Table(columns_of(kind), list(map(msgspec.structs.asdict, records)))

    def to_json(self) -> bytes:
        return _json_array(self.rows)

    def to_geojson(self, geometry: Callable[[Row], Row]) -> bytes:
        features = [{"type": "Feature", "geometry": geometry(row), "properties": row} for row in self.rows]
        return b'{"type": "FeatureCollection", "features": %b}\n' % _json_array(features).rstrip()

    def to_parquet(self) -> bytes:
        sink = pa.BufferOutputStream()
        pq.write_table(self._to_arrow(), sink)
        return sink.getvalue().to_pybytes()

    def to_frame(self) -> "pd.DataFrame":
        """Lists and dicts stay what they are in JSON, where Arrow would give arrays and pairs."""
        table = self._to_arrow()
        frame = table.to_pandas()
        for column in table.schema:
            if pa.types.is_nested(column.type):
                frame[column.name] = [row[column.name] for row in self.rows]
        return frame

    def _to_arrow(self) -> pa.Table:
        schema = pa.schema(
            {name: _arrow_type(inspect.type_info(kind)) for name, kind in self.columns.items()}
        )
        return pa.Table.from_pylist(self.rows, schema)


def columns_of(kind: type[msgspec.Struct]) -> dict[str, Any]:
    return {field.name: field.type for field in msgspec.structs.fields(kind)}


def event_columns() -> dict[str, Any]:
    """The fields of events.jsonl."""
    columns = {name: kind for name, kind in columns_of(Update).items() if name not in UPDATE_ONLY_FIELDS}
    return columns | {"post_ids": list[str]}


def _json_array(items: list[Row]) -> bytes:
    """An item a line. All in ASCII, so that no post's text can steer a terminal."""
    return ("[\n" + ",\n".join(map(json.dumps, as_json_values(items))) + "\n]\n").encode()


def _arrow_type(kind: inspect.Type) -> pa.DataType:
    match kind:
        case inspect.UnionType(types=(optional, inspect.NoneType())):
            return _arrow_type(optional)
        case inspect.ListType() | inspect.VarTupleType():
            return pa.list_(_arrow_type(kind.item_type))
        case inspect.DictType():
            return pa.map_(_arrow_type(kind.key_type), _arrow_type(kind.value_type))
        case inspect.StructType():
            return pa.struct({field.name: _arrow_type(field.type) for field in kind.fields})
    return _PLAIN_TYPES[type(kind)]

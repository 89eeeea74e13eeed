"""What must be known of a Parquet file before an engine reads it. The cache keeps that, so a file is opened once."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.io import FileIO
from pyiceberg.utils.concurrent import ExecutorFactory

from dqs_core.adapters.iceberg.storage import Stamp, reading, stamp_of
from dqs_core.domain.canonical import digest
from dqs_core.service.ports import Cache

Notes = dict[str, Any]


class StoredColumn(NamedTuple):
    name: str
    id: int | None
    is_uuid: bool
    children: tuple["StoredColumn", ...]


class Footers:
    """`describe` makes the notes on a file. They are kept under `section`, which must change when it does."""

    def __init__(
        self, io: FileIO, cache: Cache, what: str, section: str, describe: Callable[[pq.ParquetFile], Notes]
    ) -> None:
        self._io, self._cache, self._what, self._describe = io, cache.section(section), what, describe
        self._known: dict[str, tuple[Stamp, Notes]] = {}

    def of(self, locations: list[str]) -> Mapping[str, tuple[Stamp, Notes]]:
        new = [location for location in dict.fromkeys(locations) if location not in self._known]
        is_remote = any(location.startswith("s3") for location in new)
        each = ExecutorFactory.get_or_create().map if is_remote else map
        stamps = dict(zip(new, each(lambda location: stamp_of(self._io, self._what, location), new), strict=True))
        keys = {location: digest(stamp) for location, stamp in stamps.items()}
        notes = self._cache.load(keys.values())
        if unread := [location for location in new if keys[location] not in notes]:
            read = dict(zip(map(keys.__getitem__, unread), each(self._read, unread), strict=True))
            self._cache.save(read)
            notes |= read
        self._known |= {location: (stamps[location], notes[keys[location]]) for location in new}
        return self._known

    def _read(self, location: str) -> Notes:
        with reading(self._what, location), self._io.new_input(location).open() as stream:
            return self._describe(pq.ParquetFile(stream))


def describe_data(file: pq.ParquetFile) -> Notes:
    """The layout is one text, since most files of a table share it."""
    leaves = (file.schema.column(place).logical_type.type == "UUID" for place in range(file.metadata.num_columns))
    return {"rows": file.metadata.num_rows, "layout": json.dumps([_column(f, leaves) for f in file.schema_arrow])}


def _column(field: pa.Field, are_uuids: Iterator[bool]) -> StoredColumn:
    type = getattr(field.type, "storage_type", field.type)
    # Writers name the parts of lists and maps in several ways, and a name mapping in one.
    if pa.types.is_map(type):
        parts = [type.key_field.with_name("key"), type.item_field.with_name("value")]
    elif hasattr(type, "value_field"):
        parts = [type.value_field.with_name("element")]
    else:
        parts = list(type) if pa.types.is_struct(type) else []
    children = tuple(_column(part, are_uuids) for part in parts)
    id = (field.metadata or {}).get(b"PARQUET:field_id")
    return StoredColumn(field.name, id and int(id), not children and next(are_uuids), children)


def columns_in(layout: str) -> tuple[StoredColumn, ...]:
    def column(name: str, id: int | None, is_uuid: bool, children: list[Any]) -> StoredColumn:
        return StoredColumn(name, id, is_uuid, tuple(column(*child) for child in children))

    return tuple(column(*each) for each in json.loads(layout))

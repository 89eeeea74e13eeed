"""DuckDB behind the engine protocol."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from dqs_core.adapters.duckdb import scans
from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.relation import ROW, Relation
from dqs_core.adapters.duckdb.render import fetchable
from dqs_core.domain.snapshot import DataFile, Table
from dqs_core.domain.values import show
from dqs_core.planning.measures import Measure, Partial, Repeated, Repeats
from dqs_core.planning.tree import Column

if TYPE_CHECKING:
    import pyarrow as pa

_FILES_PER_READ = 200


@dataclass(frozen=True)
class DuckDBEngine:
    """Work that needs more than `memory_limit` spills to the temporary folder."""

    threads: int | None
    memory_limit: str
    name = "duckdb"

    @contextmanager
    def session(self, seconds: float | None) -> Iterator["_Session"]:
        with closing(Connection(seconds, self.threads, self.memory_limit)) as connection:
            yield _Session(connection)

    def read(self, table: Table, columns: Sequence[Column]) -> "pa.RecordBatchReader":
        import pyarrow as pa

        from dqs_core.adapters.arrow import arrow_type

        schema = pa.schema([(column.name, arrow_type(column.type)) for column in columns])
        return pa.RecordBatchReader.from_batches(schema, self._batches(table, columns, schema))

    def _batches(self, table: Table, columns: Sequence[Column], schema: Any) -> Iterator[Any]:
        import pyarrow as pa

        with closing(Connection(None, self.threads, self.memory_limit)) as connection:
            connection.fetch("SET preserve_insertion_order = true")
            for start in range(0, len(table.files), _FILES_PER_READ):
                part = replace(table, files=table.files[start : start + _FILES_PER_READ])
                relation = Relation(part, connection.register)
                selected = ", ".join(map(relation.logical, columns))
                for batch in connection.stream(f"SELECT {selected} FROM {relation.sql()}", part):
                    arrays = [
                        pa.nulls(len(batch)) if pa.types.is_null(field.type) else array.cast(field.type)
                        for array, field in zip(batch.columns, schema, strict=True)
                    ]
                    yield pa.RecordBatch.from_arrays(arrays, schema=schema)


@dataclass(frozen=True)
class _Session:
    connection: Connection

    def cancel(self) -> None:
        self.connection.cancel()

    def measure(self, table: Table, measures: Sequence[Measure]) -> list[list[Partial]]:
        return scans.measure(self.connection, table, measures)

    def repeats(self, table: Table, repeats: Repeats, versions: Sequence[Sequence[int]]) -> list[Repeated]:
        from dqs_core.adapters.duckdb.repeats import find_repeats  # only keys need NumPy and Arrow

        return find_repeats(self.connection, table, repeats, versions)

    def cells(
        self, table: Table, file: DataFile, rows: Sequence[int], columns: Sequence[Column]
    ) -> dict[int, list[str | None]]:
        one_file = replace(table, files=(replace(file, deleted=None),))
        relation = Relation(one_file, self.connection.register)
        selected = [
            fetchable(relation.plain(c), c.type) if c.type.is_scalar else f"CAST({relation.logical(c)} AS VARCHAR)"
            for c in columns
        ]
        query = (
            f"SELECT {ROW}, {', '.join(selected)} FROM {relation.sql()} WHERE {ROW} IN ({', '.join(map(str, rows))})"
        )
        return {
            row: [show(cell, c.type) for cell, c in zip(cells, columns, strict=True)]
            for row, *cells in self.connection.fetch(query, one_file)
        }

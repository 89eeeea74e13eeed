"""DuckDB behind the engine protocol."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from dqs_core.adapters.duckdb import scans
from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.relation import ROW, Relation
from dqs_core.adapters.duckdb.render import fetchable
from dqs_core.domain.snapshot import DataFile, Table
from dqs_core.domain.values import show
from dqs_core.planning.measures import Blame, Clashing, Measure, Overlaps, Partial, Queried, Query, Repeats
from dqs_core.planning.tree import Column, Tree

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass(frozen=True)
class DuckDBEngine:
    """Work that needs more than `memory_limit` spills to the temporary folder."""

    threads: int | None
    memory_limit: str
    name = "duckdb"

    @contextmanager
    def session(self, seconds: float | None) -> Iterator["_Session"]:
        with closing(self._connect(seconds)) as connection:
            yield _Session(connection)

    def read(self, table: Table, columns: Sequence[tuple[str, Tree]]) -> "pa.RecordBatchReader":
        from dqs_core.adapters.duckdb import streams

        return streams.read(self._connect, table, columns)

    def blamed(
        self, table: Table, columns: Sequence[tuple[str, Tree]], blames: Sequence[Blame | Query], reason: str
    ) -> "pa.RecordBatchReader":
        from dqs_core.adapters.duckdb import streams

        return streams.blamed(self._connect, table, columns, blames, reason)

    def _connect(self, seconds: float | None = None) -> Connection:
        return Connection(seconds, self.threads, self.memory_limit)


@dataclass(frozen=True)
class _Session:
    connection: Connection

    def cancel(self) -> None:
        self.connection.cancel()

    def measure(self, table: Table, measures: Sequence[Measure]) -> list[list[Partial]]:
        return scans.measure(self.connection, table, measures)

    def repeats(self, table: Table, repeats: Repeats, versions: Sequence[Sequence[int]]) -> list[Clashing]:
        from dqs_core.adapters.duckdb.clashes import find_repeats  # only keys need NumPy and Arrow

        return find_repeats(self.connection, table, repeats, versions)

    def overlaps(self, table: Table, overlaps: Overlaps) -> Clashing:
        from dqs_core.adapters.duckdb.clashes import find_overlaps

        return find_overlaps(self.connection, table, overlaps)

    def query(self, table: Table, query: Query) -> Queried:
        from dqs_core.adapters.duckdb.queries import answer

        with self.connection.apart(query.seconds) as connection:
            return answer(connection, table, query)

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

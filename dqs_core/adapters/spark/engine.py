"""Spark behind the engine protocol."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from dqs_core.adapters.relational import clashes, scans
from dqs_core.adapters.relational.explaining import SqlOnly, sql_of
from dqs_core.adapters.spark.relation import SparkRelation
from dqs_core.domain.snapshot import DataFile, Table
from dqs_core.planning.measures import Clashing, Measure, Need, Overlaps, Partial, Repeats

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

    from dqs_core.adapters.spark.connection import Connection


@dataclass(frozen=True)
class SparkEngine:
    spark: Callable[[], "SparkSession"]
    name = "spark"

    @contextmanager
    def session(self, seconds: float | None) -> Iterator["_Session"]:
        spark = self.spark()
        from dqs_core.adapters.spark.connection import Connection  # only now is PySpark known to be there

        with closing(Connection(spark, seconds)) as connection:
            yield _Session(connection)

    def files_read_for(self, table: Table, repeats: Repeats) -> Sequence[DataFile]:
        return table.files

    def sql(self, table: Table, needs: Sequence[Need]) -> str:
        return sql_of(
            SqlOnly(lambda own, register: SparkRelation(own, register, lambda *_: "data_files")),
            table,
            needs,
            scans.measuring_sql,
        )


@dataclass(frozen=True)
class _Session:
    connection: "Connection"

    @property
    def cores(self) -> int:
        return self.connection.cores

    def cancel(self) -> None:
        self.connection.cancel()

    def measure(self, table: Table, measures: Sequence[Measure]) -> list[list[Partial]]:
        return scans.measure(self.connection, table, measures, scans.measuring_sql)

    def repeats(self, table: Table, repeats: Repeats, versions: Sequence[Sequence[int]]) -> list[Clashing]:
        return clashes.find_repeats(self.connection, table, repeats, versions, clashes.by_repeated_hashes)

    def overlaps(self, table: Table, overlaps: Overlaps) -> Clashing:
        return clashes.find_overlaps(self.connection, table, overlaps)

"""Questions to the lineage graph, inside one transaction."""

import json
from collections.abc import Collection, Iterator
from typing import Any

from dqs_core.adapters.store.bulk import Bulk
from dqs_core.domain.lineage.accounts import Edge, Rank, Run
from dqs_core.domain.lineage.names import COLUMN_MARK, table_of

_AS_OF = (
    "shape = (SELECT r.shape FROM dqs_lineage_runs r WHERE r.job = e.job AND r.shape IS NOT NULL AND r.started <= ? "
    "ORDER BY r.started DESC, r.run_id DESC LIMIT 1)"
)
#: The character after the mark of a column, so that a range holds all of a table's.
AFTER_COLUMNS = chr(ord(COLUMN_MARK) + 1)


def run_from(job: str, id: str, started: int, ended: int, body: str) -> Run:
    state, inputs, outputs, edges, exact = json.loads(body)
    tables = (set(map(tuple, each)) for each in (inputs, outputs))
    return Run(job, id, started, ended, state, next(tables), next(tables), {Edge(*edge) for edge in edges}, exact)


class SqlLineageGraph:
    """`as_of` is in microseconds, and None for each job's latest lineage."""

    def __init__(self, bulk: Bulk) -> None:
        self._run = bulk.run

    def step(self, names: Collection[str], downstream: bool, as_of: int | None) -> list[tuple[str, str, bool]]:
        near, far = ("source", "target") if downstream else ("target", "source")
        return self._edges(f"{near}, {far}, tables_only", f"{near} IN ?", as_of, names)

    def edges(self, as_of: int | None, source: str | None = None) -> list[Edge]:
        condition, values = ("source = ?", [source]) if source else ("true", [])
        rows = self._edges("source, target, gated, tables_only", condition, as_of, *values)
        return [Edge(near, far, bool(gated), bool(tables_only)) for near, far, gated, tables_only in rows]

    def edges_ever(self, source: str) -> list[Edge]:
        query = "SELECT DISTINCT target, gated, tables_only FROM dqs_lineage_edges WHERE source = ?"
        return [Edge(source, far, bool(gated), bool(only)) for far, gated, only in self._run(query, source)]

    def _edges(self, columns: str, condition: str, as_of: int | None, *values: Any) -> list[Any]:
        select = f"SELECT {columns} FROM dqs_lineage_edges e WHERE {condition} AND "
        return (
            self._run(select + "latest = true", *values)
            if as_of is None
            else self._run(select + _AS_OF, *values, as_of)
        )

    def knows(self, name: str) -> bool:
        columns = ("source", "edges"), ("target", "edges"), ("name", "outputs"), ("name", "facts"), ("name", "aliases")
        return any(self._run(f"SELECT 1 FROM dqs_lineage_{table} WHERE {c} = ? LIMIT 1", name) for c, table in columns)

    def names_like(self, ending: str) -> set[str]:
        """Of tables. This reads every name, so it is for when `knows` has failed."""
        columns = ("source", "edges"), ("target", "edges"), ("name", "outputs"), ("name", "aliases")
        ends = "substr(lower({0}), length({0}) - ? + 1) = ?"
        queries = (f"SELECT DISTINCT {c} FROM dqs_lineage_{table} WHERE {ends.format(c)}" for c, table in columns)
        found = (name for query in queries for (name,) in self._run(query, len(ending), ending.lower()))
        return {name for name in found if COLUMN_MARK not in name}

    def columns_of(self, table: str) -> set[str]:
        queries = (
            f"SELECT DISTINCT {c} FROM dqs_lineage_edges WHERE {c} > ? AND {c} < ?" for c in ("source", "target")
        )
        return {name for query in queries for (name,) in self._run(query, table + COLUMN_MARK, table + AFTER_COLUMNS)}

    def canonical(self, names: Collection[str]) -> dict[str, str]:
        """Of those that have other names."""
        return dict(self._run("SELECT name, canonical FROM dqs_lineage_aliases WHERE name IN ?", names))

    def aliases(self, tables: Collection[str]) -> dict[str, dict[str, Rank]]:
        found: dict[str, dict[str, Rank]] = {}
        query = "SELECT canonical, name, rank FROM dqs_lineage_aliases WHERE canonical IN ? ORDER BY name"
        for table, name, rank in self._run(query, tables):
            found.setdefault(table, {})[name] = Rank(rank)
        return found

    def facts(self, tables: Collection[str]) -> dict[str, dict[str, str]]:
        """The newest of each, under any of a table's names."""
        owners = {name: table for table, own in self.aliases(tables).items() for name in own}
        found: dict[str, dict[str, str]] = {}
        query = "SELECT name, fact, value FROM dqs_lineage_facts WHERE name IN ? ORDER BY at, value"
        for name, fact, value in self._run(query, {*tables, *owners}):
            found.setdefault(owners.get(name, name), {})[fact] = value
        return found

    def personal_columns(self) -> set[str]:
        """Those that any producer calls so."""
        query = "SELECT name FROM dqs_lineage_facts WHERE fact IN ('personal', 'personal_in_dbt') AND value <> ''"
        names = [name for (name,) in self._run(query)]
        tables = self.canonical(set(map(table_of, names)))
        return {tables.get(table_of(name), table_of(name)) + name[len(table_of(name)) :] for name in names}

    def runs_named(self, id: str) -> list[Run]:
        query = "SELECT job, run_id, started, ended, body FROM dqs_lineage_runs WHERE run_id = ? ORDER BY job"
        return [run_from(*row) for row in self._run(query, id)]

    def runs_writing(self, table: str, since: int) -> Iterator[Run]:
        query = (
            "SELECT DISTINCT job, run_id, started, ended, body FROM dqs_lineage_outputs "
            "JOIN dqs_lineage_runs USING (job, run_id) WHERE name IN ? AND ended >= ?"
        )
        return (run_from(*row) for row in self._run(query, {table, *self.aliases([table]).get(table, ())}, since))

"""Fused scans: many measures over many files in one query, with a state for each file."""

from collections.abc import Sequence
from typing import Any

from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.relation import FILE, ROW, Relation, select_list
from dqs_core.adapters.duckdb.render import from_engine
from dqs_core.domain.errors import EvaluationError, UnreadableError
from dqs_core.domain.snapshot import Table
from dqs_core.domain.values import show
from dqs_core.planning.measures import MAX_GROUPS, SAMPLE_ROWS, Group, Lookup, Measure, Partial, too_many_groups
from dqs_core.planning.tree import Tree

_AGGREGATES = {
    "count": "count_if({})",
    "first": f"min(CASE WHEN {{}} THEN {ROW} END, {SAMPLE_ROWS})",
    "sum": "sum({})",
    "min": "min({})",
    "max": "max({})",
}
_ESTIMATE_MARGIN = 3  # DuckDB's distinct estimate is rough; the exact limit is applied after merging


def measure(connection: Connection, table: Table, measures: Sequence[Measure]) -> list[list[Partial]]:
    shared = measures[0]
    refuse_too_many_groups(connection, table, shared.groups)
    relation, keys = Relation(table, connection.register), (*shared.groups, *shared.bins)
    trees = {measure.value.key: measure.value for measure in measures}
    aliases = {key: f"v{place}" for place, key in enumerate(trees)}
    grouping = relation.aliased("g", keys)
    joined = relation.aliased("k", shared.lookup.child_key if shared.lookup else ())
    columns = grouping | joined | relation.aliased("v", trees.values())
    rows = f"(SELECT {FILE}, {ROW}, {select_list(columns)} FROM {relation.sql()})"
    if shared.lookup:
        rows += f" ANTI JOIN {_parent_keys(connection, shared.lookup)} USING ({', '.join(joined)})"
    aggregates = ", ".join(_AGGREGATES[m.aggregate].format(aliases[m.value.key]) for m in measures)
    group_by = ", ".join([FILE, *grouping])

    states: list[list[Partial]] = [[{} for _ in measures] for _ in table.files]
    for file, *cells in connection.fetch(f"SELECT {group_by}, {aggregates} FROM {rows} GROUP BY {group_by}", table):
        group = group_of(cells, keys)
        for each, state, cell in zip(measures, states[file], cells[len(keys) :], strict=True):
            if each.aggregate in ("min", "max") and cell is not None:
                state[group] = from_engine(cell, each.value.type)
            elif cell:
                state[group] = cell
    return states


def group_of(cells: Sequence[Any], keys: Sequence[Tree]) -> Group:
    """Floats become text, since a NaN would not equal itself as a key."""
    plain = ((from_engine(cell, key.type), key.type) for cell, key in zip(cells, keys, strict=False))
    return tuple(show(value, type) if type.is_floating else value for value, type in plain)


def refuse_too_many_groups(connection: Connection, table: Table, groups: Sequence[Tree]) -> None:
    if groups:
        relation = Relation(table, connection.register)
        hashed = f"hash({', '.join(map(relation.plain, groups))})"
        [(estimate,)] = connection.fetch(f"SELECT approx_count_distinct({hashed}) FROM {relation.sql()}", table)
        if estimate > _ESTIMATE_MARGIN * MAX_GROUPS:
            raise too_many_groups()


def _parent_keys(connection: Connection, lookup: Lookup) -> str:
    parent = Relation(lookup.parent, connection.register)
    keys, scope = parent.aliased("k", lookup.parent_key), parent.plain(lookup.parent_scope)
    try:
        return f"(SELECT {select_list(keys)} FROM {parent.sql()} WHERE {scope})"
    except UnreadableError as error:
        raise EvaluationError(f"the parent cannot be read: {error}") from None

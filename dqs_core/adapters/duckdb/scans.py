"""Fused scans: many measures over many files in one query, with a state for each file."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.relation import FILE, ROW, Relation, select_list
from dqs_core.adapters.duckdb.render import fetchable
from dqs_core.adapters.duckdb.shortcuts import with_shortcuts
from dqs_core.domain.errors import EvaluationError, UnreadableError
from dqs_core.domain.snapshot import Table
from dqs_core.domain.values import show
from dqs_core.planning.measures import MAX_GROUPS, SAMPLE_ROWS, Group, Lookup, Measure, Partial, too_many_groups
from dqs_core.planning.tree import Tree

_AGGREGATES = {
    "count": "count({})",
    "first": f"min({{}}, {SAMPLE_ROWS})",
    "sum": "sum({})",
    "min": "min({})",
    "max": "max({})",
}
_ESTIMATE_MARGIN = 3  # DuckDB's distinct estimate is rough; the exact limit is applied after merging


def measure(connection: Connection, table: Table, measures: Sequence[Measure]) -> list[list[Partial]]:
    shared = measures[0]
    refuse_too_many_groups(connection, table, shared.groups)
    relation, keys = Relation(table, connection.register), (*shared.groups, *shared.bins)
    values = {each.value.key: each.value for each in measures}
    quickened = {key: with_shortcuts(connection, table, value) for key, value in values.items()}
    relation.share([*quickened.values(), *keys])
    inputs = [_input(relation, each.aggregate, quickened[each.value.key]) for each in measures]
    aliases = {sql: f"v{place}" for place, sql in enumerate(dict.fromkeys(inputs))}
    grouping = relation.aliased("g", keys)
    joined = relation.aliased("k", shared.lookup.child_key if shared.lookup else ())
    columns = grouping | joined | {alias: sql for sql, alias in aliases.items()}
    rows = f"(SELECT {FILE}, {ROW}, {select_list(columns)} FROM {relation.sql()})"
    if shared.lookup:
        rows += f" ANTI JOIN {parent_keys(connection, shared.lookup)} USING ({', '.join(joined)})"
    aggregates = (_aggregate(each, aliases[sql]) for each, sql in zip(measures, inputs, strict=True))
    selected = ", ".join([FILE, *fetchable_groups(grouping, keys), *aggregates])
    query = f"SELECT {selected} FROM {rows} GROUP BY {', '.join([FILE, *grouping])}"

    states: list[list[Partial]] = [[{} for _ in measures] for _ in table.files]
    group_of, keeps_zero = group_reader(shared.groups), [each.aggregate in ("min", "max") for each in measures]
    for file, *cells in connection.fetch(query, table, *([shared.lookup.parent] if shared.lookup else [])):
        group = group_of(cells[: len(keys)])
        for state, cell, zero_counts in zip(states[file], cells[len(keys) :], keeps_zero, strict=True):
            if cell or (zero_counts and cell is not None):
                state[group] = cell
    return states


def _input(relation: Relation, aggregate: str, value: Tree) -> str:
    """A condition becomes the numbers of the rows that meet it, which both counts and locates them."""
    if aggregate in ("count", "first"):
        return f"CASE WHEN {relation.test(value)} THEN {ROW} END"
    return relation.plain(value)


def _aggregate(measure: Measure, value: str) -> str:
    sql = _AGGREGATES[measure.aggregate].format(value)
    return fetchable(sql, measure.value.type) if measure.aggregate in ("min", "max") else sql


def fetchable_groups(aliases: Iterable[str], keys: Sequence[Tree]) -> list[str]:
    return [fetchable(alias, key.type) for alias, key in zip(aliases, keys, strict=True)]


def group_reader(keys: Sequence[Tree]) -> Callable[[Sequence[Any]], Group]:
    """Floats among `keys` become text, since a NaN would not equal itself. Bins, which follow, are never NaN."""
    if not any(key.type.is_floating for key in keys):
        return tuple
    floats = {place: key.type for place, key in enumerate(keys) if key.type.is_floating}
    return lambda cells: tuple(show(c, floats[place]) if place in floats else c for place, c in enumerate(cells))


def refuse_too_many_groups(connection: Connection, table: Table, groups: Sequence[Tree]) -> None:
    if groups:
        relation = Relation(table, connection.register)
        hashed = f"hash({', '.join(map(relation.plain, groups))})"
        [(estimate,)] = connection.fetch(f"SELECT approx_count_distinct({hashed}) FROM {relation.sql()}", table)
        if estimate > _ESTIMATE_MARGIN * MAX_GROUPS:
            raise too_many_groups()


def parent_keys(connection: Connection, lookup: Lookup) -> str:
    parent = Relation(lookup.parent, connection.register)
    keys, scope = parent.aliased("k", lookup.parent_key), parent.test(lookup.parent_scope)
    try:
        return f"(SELECT {select_list(keys)} FROM {parent.sql()} WHERE {scope})"
    except UnreadableError as error:
        raise EvaluationError(f"the parent cannot be read: {error}") from None

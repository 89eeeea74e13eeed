"""Finds the rows that clash with others: by their key, once for the files of many versions, or by their range.

Sorting 64-bit hashes of the keys names the few suspects far more cheaply than grouping by the keys.
Only the suspects' real values are then compared, so a collision changes nothing.
"""

import math
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.relation import FILE, ROW, Relation, select_list
from dqs_core.adapters.duckdb.scans import fetchable_groups, group_reader, refuse_too_many_groups
from dqs_core.domain.snapshot import Table
from dqs_core.planning.measures import SAMPLE_ROWS, Clashing, Overlaps, Repeats

HASHES_PER_PASS = 50_000_000
MAX_SUSPECTS = 2_000_000


def find_repeats(
    connection: Connection, table: Table, repeats: Repeats, versions: Sequence[Sequence[int]]
) -> list[Clashing]:
    refuse_too_many_groups(connection, table, repeats.groups)
    relation = Relation(table, connection.register)
    key, groups = relation.aliased("k", repeats.parts), relation.aliased("g", repeats.groups)
    scope, hashed = relation.test(repeats.scope), f"hash({', '.join(key)})"
    everything = relation.sql()
    rows = f"(SELECT {FILE}, {ROW}, {select_list(key | groups)} FROM {everything} WHERE {scope})"

    found = [Clashing() for _ in versions]
    [(size,)] = connection.fetch(f"SELECT count(*) FROM {everything}", table)
    suspects = _repeated_hashes(connection, table, f"(SELECT {hashed} AS h FROM {rows})", size)
    if suspects is not None:
        if not len(suspects):
            return found
        rows += f" SEMI JOIN {connection.register(pa.table({'h': suspects}))} ON h = {hashed}"

    holders = [(version, file) for version, files in enumerate(versions) for file in files]
    membership = pa.table({"version": [v for v, _ in holders], FILE: pa.array([f for _, f in holders], pa.int32())})
    keys, both = ", ".join(key), ", ".join([*key, *groups])
    by_group = ", ".join(["version", *groups])
    query = f"""
        WITH per_file AS (
            SELECT {both}, {FILE}, count(*) AS n, min({ROW}) AS first_row, max({ROW}) AS last_row
            FROM {rows} GROUP BY ALL
        ), shared AS (
            SELECT * FROM per_file JOIN {connection.register(membership)} USING ({FILE})
            QUALIFY sum(n) OVER (PARTITION BY version, {keys}) > 1
        )
        SELECT {", ".join(["version", *fetchable_groups(groups, repeats.groups)])}, sum(n), count(DISTINCT row({keys})),
            arg_min([{FILE}, first_row, last_row], row({hashed}, {FILE}), {SAMPLE_ROWS})
        FROM shared GROUP BY {by_group}
    """
    group_of = group_reader(repeats.groups)
    for version, *cells, row_count, key_count, examples in connection.fetch(query, table):
        group = group_of(cells)
        found[version].rows[group], found[version].keys[group] = row_count, key_count
        places = ((table.files[file].key, row) for file, *ends in examples for row in ends)
        found[version].places[group] = list(dict.fromkeys(places))
    return found


def _repeated_hashes(connection: Connection, table: Table, hashes: str, size: int) -> npt.NDArray[np.uint64] | None:
    """None if there are so many that narrowing the rows down would gain nothing."""
    passes = math.ceil(size / HASHES_PER_PASS)
    suspects = [np.empty(0, np.uint64)]
    for remainder in range(passes):
        narrowed = f" WHERE h % {passes} = {remainder}" if passes > 1 else ""
        # Pages that are never written cost no memory, so room for every row is free.
        buffer, filled = np.empty(size, np.uint64), 0
        for batch in connection.stream(f"SELECT h FROM {hashes}{narrowed}", table):
            buffer[filled : filled + len(batch)] = batch.column(0).to_numpy()
            filled += len(batch)
        ordered = buffer[:filled]
        ordered.sort()
        again = ordered[1:] == ordered[:-1]
        again[1:] &= ~again[:-1]
        suspects.append(ordered[1:][again])
        if sum(map(len, suspects)) > MAX_SUSPECTS:
            return None
    return np.concatenate(suspects)


def find_overlaps(connection: Connection, table: Table, overlaps: Overlaps) -> Clashing:
    refuse_too_many_groups(connection, table, overlaps.groups)
    groups = [f"g{place}" for place in range(len(overlaps.groups))]
    selected = [*fetchable_groups(groups, overlaps.groups), "count(*)", f"min([{FILE}, {ROW}], {SAMPLE_ROWS})"]
    query = f"SELECT {', '.join(selected)} FROM {clashing_rows(connection, table, overlaps)} GROUP BY ALL"
    found, group_of = Clashing(), group_reader(overlaps.groups)
    for *cells, count, examples in connection.fetch(query, table):
        if count:
            found.rows[group_of(cells)] = count
            found.places[group_of(cells)] = [(table.files[file].key, row) for file, row in examples]
    return found


def clashing_rows(connection: Connection, table: Table, need: Repeats | Overlaps) -> str:
    """A query for the place and the groups of each."""
    relation = Relation(table, connection.register)
    key, scope = relation.aliased("k", need.parts), relation.test(need.scope)
    columns = key | relation.aliased("g", need.groups)
    partition = f"PARTITION BY {', '.join(key)}" if key else ""
    clash = f"count(*) OVER ({partition}) > 1"
    if isinstance(need, Overlaps):
        columns |= {"low": relation.plain(need.start), "high": relation.plain(need.end)}
        # In order of their starts, a range overlaps an earlier one that ends after it starts, or the very next.
        ordered = f"{partition} ORDER BY low, {FILE}, {ROW}"
        earlier, after = (
            f"({ordered} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
            ">=" if need.inclusive else ">",
        )
        clash = (
            f"max(high) OVER {earlier} {after} low OR bool_or(high IS NULL) OVER {earlier} "
            f"OR coalesce(high {after} lead(low) OVER ({ordered}), lead(low) OVER ({ordered}) IS NOT NULL)"
        )
    rows = f"(SELECT {FILE}, {ROW}, {select_list(columns)} FROM {relation.sql()} WHERE {scope})"
    return f"(SELECT * FROM {rows} QUALIFY {clash})"

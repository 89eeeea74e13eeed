"""Finds repeated keys. Hashes name suspects, whose real values are then compared, so a collision changes nothing."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.duckdb.key_hashes import Hashes, KeyHashes, name_of
from dqs_core.adapters.relational import clashes
from dqs_core.adapters.relational.dialect import select_list
from dqs_core.adapters.relational.relation import FILE, ROW
from dqs_core.adapters.relational.scans import fetchable_groups, group_reader, refuse_too_many_groups
from dqs_core.domain.canonical import digest
from dqs_core.domain.snapshot import Table
from dqs_core.planning.measures import SAMPLE_ROWS, Clashing, Repeats
from dqs_core.planning.tree import key_of, keys_in
from dqs_core.service.ports import Cache

MAX_SUSPECTS = 2_000_000
#: Up to so many sightings of suspects are remembered, so that the next commit need not read the old files for them.
MAX_SIGHTINGS = 50_000

#: By file and by hash: a digest of the real key, its group, its rows, and the first and the last of them.
_Sightings = Mapping[str, Mapping[str, list[list[Any]]]]


def find_repeats(
    connection: Connection, cache: Cache, table: Table, repeats: Repeats, versions: Sequence[Sequence[int]]
) -> list[Clashing]:
    holders = None
    try:
        hashes = KeyHashes(connection, cache, table, repeats)
        suspects = hashes.suspects(MAX_SUSPECTS)
        if suspects is not None and len(suspects) <= MAX_SIGHTINGS:
            holders = hashes.holders(suspects)
    except OSError:
        suspects = None
    if holders is not None and sum(map(len, holders.values())) <= MAX_SIGHTINGS:
        sightings = _sightings(connection, cache, table, repeats, holders)
        return [_tally([table.files[place].key for place in places], sightings) for places in versions]
    return clashes.find_repeats(connection, table, repeats, versions, _among(connection, suspects))


def _among(connection: Connection, suspects: Hashes | None) -> clashes.Narrowing:
    if suspects is None:
        return lambda rows, _: rows
    import pyarrow as pa

    return lambda rows, hashed: f"{rows} SEMI JOIN {connection.register(pa.table({'h': suspects}))} ON h = {hashed}"


def _sightings(
    connection: Connection, cache: Cache, table: Table, repeats: Repeats, holders: Mapping[str, list[int]]
) -> _Sightings:
    name = key_of("sightings", name_of(repeats), keys_in(repeats.groups))
    cached = cache.load(holders)
    known = {key: cached.get(key, {}).get(name, {}) for key in holders}
    lacking = {key: new for key, own in holders.items() if (new := [h for h in own if str(h) not in known[key]])}
    if lacking:
        part = replace(table, files=tuple(file for file in table.files if file.key in lacking))
        found = _look_up(connection, part, repeats, {h for own in lacking.values() for h in own})
        for key, own in lacking.items():
            known[key] |= {str(h): found[key, h] for h in own}
        cache.save({key: {name: known[key]} for key in lacking})
    return {key: {str(h): known[key][str(h)] for h in own} for key, own in holders.items()}


def _look_up(
    connection: Connection, table: Table, repeats: Repeats, hashes: set[int]
) -> Mapping[tuple[str, int], list[Any]]:
    refuse_too_many_groups(connection, table, repeats.groups)
    relation, trees = connection.relation(table), (*repeats.parts, *repeats.groups)
    columns, scope, width = relation.aliased("g", trees), relation.test(repeats.scope), len(repeats.parts)
    hashed = relation.dialect.hash(list(columns)[:width])
    rows = f"(SELECT {FILE}, {ROW}, {select_list(columns)} FROM {relation.sql()} WHERE {scope})"
    wanted = f"(SELECT unnest(CAST('{sorted(hashes)}' AS UBIGINT[])) AS h)"
    query = (
        f"SELECT {FILE}, {hashed}, count(*), min({ROW}), max({ROW}), {', '.join(fetchable_groups(relation, trees))} "
        f"FROM {rows} SEMI JOIN {wanted} ON h = {hashed} GROUP BY ALL"
    )
    found, readable = defaultdict(list), group_reader(trees)
    for place, hash, count, first, last, *cells in connection.fetch(query, table):
        values = readable(cells)
        found[table.files[place].key, hash].append([digest(values[:width]), values[width:], count, first, last])
    return found


def _tally(files: Sequence[str], sightings: _Sightings) -> Clashing:
    by_key = defaultdict(list)
    for file in files:
        for seen in sightings.get(file, {}).values():
            for key, group, count, *rows in seen:
                by_key[key].append((tuple(group), count, [(file, row) for row in dict.fromkeys(rows)]))
    found = Clashing()
    for shared in (own for own in by_key.values() if sum(count for _, count, _ in own) > 1):
        for group in {group for group, _, _ in shared}:
            found.keys[group] = found.keys.get(group, 0) + 1
        for group, count, places in shared:
            found.rows[group] = found.rows.get(group, 0) + count
            found.places[group] = [*found.places.get(group, []), *places][:SAMPLE_ROWS]
    return found

"""Names the keys that may be repeated, from sorted 64-bit hashes of each file's keys.

The hashes are kept in packs beside the cache, so a commit costs the hashing of its own files, and a sort.
"""

import uuid
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import duckdb
import numpy as np
import numpy.typing as npt

from dqs_core.adapters.duckdb.connection import Connection
from dqs_core.adapters.relational.relation import FILE
from dqs_core.domain.snapshot import DataFile, Table, slices
from dqs_core.planning.measures import Repeats
from dqs_core.planning.tree import key_of, keys_in
from dqs_core.service.ports import Cache

HASHES_AT_ONCE = 2_000_000
_BYTES_AT_ONCE = 128 * 2**20
_FILES_AT_ONCE = 1_000
Hashes = npt.NDArray[np.uint64]


class Run(NamedTuple):
    """One file's sorted hashes, of which none is there more than twice: a stretch of a pack."""

    pack: str
    start: int
    size: int
    checksum: int


def name_of(repeats: Repeats) -> str:
    return key_of("hashes", duckdb.__version__, keys_in(repeats.parts), repeats.scope.key)


def hashing_sql(connection: Connection, table: Table, repeats: Repeats) -> str:
    relation = connection.relation(table)
    hashed, scope = relation.dialect.hash(list(map(relation.plain, repeats.parts))), relation.test(repeats.scope)
    return f"SELECT {FILE}, {hashed} AS h FROM {relation.sql()} WHERE {scope}"


def cached_runs(cache: Cache, files: Sequence[DataFile], repeats: Repeats) -> dict[str, Run]:
    name = name_of(repeats)
    return {key: Run(*entry[name]) for key, entry in cache.load([file.key for file in files]).items() if name in entry}


class KeyHashes:
    """Raises OSError if the packs cannot be written."""

    def __init__(self, connection: Connection, cache: Cache, table: Table, repeats: Repeats) -> None:
        self._folders = [folder / "keys" for folder in cache.folders()]
        runs = cached_runs(cache, table.files, repeats)
        self._runs = {
            key: runs[key] for key, hashes in self._each(runs) if zlib.crc32(hashes.data) == runs[key].checksum
        }
        for part in slices([f for f in table.files if f.key not in self._runs], _BYTES_AT_ONCE, _FILES_AT_ONCE):
            packed = self._pack(connection, replace(table, files=tuple(part)), repeats)
            cache.save({key: {name_of(repeats): run} for key, run in packed.items()})
            self._runs |= packed

    def _pack(self, connection: Connection, table: Table, repeats: Repeats) -> dict[str, Run]:
        places, hashes = connection.arrays(hashing_sql(connection, table, repeats), table)
        pieces = defaultdict(list)
        for start, end in pairwise(
            [0, *(np.flatnonzero(places[1:] != places[:-1]) + 1), len(places)] if len(places) else ()
        ):
            pieces[places[start]].append(hashes[start:end])
        runs, start, name = {}, 0, uuid.uuid4().hex
        self._folders[-1].mkdir(parents=True, exist_ok=True)
        with (self._folders[-1] / name).open("wb") as pack:
            for place, file in enumerate(table.files):
                own = np.concatenate([hashes[:0], *pieces.pop(place, ())])
                own.sort()
                if (third := own[2:] == own[:-2]).any():
                    own = np.concatenate([own[:2], own[2:][~third]])
                pack.write(own.data)
                runs[file.key], start = Run(name, start, len(own), zlib.crc32(own.data)), start + len(own)
        return runs

    def _each(self, wanted: dict[str, Run]) -> Iterator[tuple[str, Hashes]]:
        """Each file's hashes. Only one pack is in memory at a time."""
        by_pack = defaultdict(list)
        for key, run in wanted.items():
            by_pack[run.pack].append((key, run))
        for name, runs in by_pack.items():
            pack = next(filter(len, (_mapped(folder / name) for folder in self._folders)), np.empty(0, np.uint64))
            yield from ((key, pack[run.start : run.start + run.size]) for key, run in runs)

    def _whole(self) -> Iterator[tuple[str, Hashes]]:
        for key, hashes in self._each(self._runs):
            if len(hashes) != self._runs[key].size:
                raise OSError("a pack of hashes was removed meanwhile")
            yield key, hashes

    def suspects(self, most: int) -> Hashes | None:
        """The hashes that occur more than once, in order. None if there are over `most`."""
        passes = sum(run.size for run in self._runs.values()) // HASHES_AT_ONCE + 1
        limits = np.array([2**64 * number // passes for number in range(passes)], np.uint64)
        cuts = {key: [*hashes.searchsorted(limits).tolist(), len(hashes)] for key, hashes in self._whole()}
        found = [np.empty(0, np.uint64)]
        for number in range(passes):
            merged, filled = np.empty(sum(at[number + 1] - at[number] for at in cuts.values()), np.uint64), 0
            for key, hashes in self._whole():
                piece = hashes[cuts[key][number] : cuts[key][number + 1]]
                merged[filled : (filled := filled + len(piece))] = piece
            merged.sort()
            found.append(np.unique(merged[1:][merged[1:] == merged[:-1]]))
            if sum(map(len, found)) > most:
                return None
        return np.concatenate(found)

    def holders(self, suspects: Hashes) -> dict[str, list[int]]:
        """Those of the hashes that each file has."""
        found = {}
        for key, hashes in self._whole():
            if len(hashes) and (
                own := suspects[hashes[hashes.searchsorted(suspects) % len(hashes)] == suspects].tolist()
            ):
                found[key] = own
        return found


def _mapped(path: Path) -> Hashes:
    with suppress(OSError, ValueError):
        return np.asarray(np.memmap(path, np.uint64, mode="r"))
    return np.empty(0, np.uint64)

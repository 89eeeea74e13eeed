"""The cache of per-file states: one disposable SQLite file, apart from the store."""

import json
import sqlite3
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

#: Raise this whenever a measure's state could come out differently, so that old entries are not used.
_TABLE = "states_1"


@dataclass(frozen=True)
class FileCache:
    """Entries carry a checksum and their own key, so a damaged one is a miss and never a wrong state."""

    path: Path
    writable: bool = True
    prefix: str = ""

    def read_only(self) -> "FileCache":
        return replace(self, writable=False)

    def section(self, name: str) -> "FileCache":
        return replace(self, prefix=f"{name} ")

    def empty(self) -> "FileCache":
        return FileCache(Path(_scratch().name, "nothing", self.path.name), writable=False)

    def folders(self) -> list[Path]:
        return [self.path.parent, *([] if self.writable else [Path(_scratch().name)])]

    def load(self, files: Collection[str]) -> dict[str, dict[str, Any]]:
        if self.path.parent.is_dir() and files:
            with suppress(sqlite3.Error, OSError), self._connect("rw") as database:
                found = _entries(database, [self.prefix + file for file in files])
                return {key.removeprefix(self.prefix): entry for key, entry in found.items()}
        return {}

    def save(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        if not self.writable:
            return
        entries = {self.prefix + file: entry for file, entry in entries.items()}
        with suppress(sqlite3.Error, OSError):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self._connect("rwc") as database:
                database.execute("PRAGMA synchronous = OFF")
                database.execute("BEGIN IMMEDIATE")
                database.execute(f"CREATE TABLE IF NOT EXISTS {_TABLE} (file TEXT PRIMARY KEY, entry BLOB)")
                known = _entries(database, entries)
                rows = (
                    (file, zlib.compress(json.dumps([file, {**known.get(file, {}), **entry}]).encode(), 1))
                    for file, entry in entries.items()
                )
                database.executemany(f"INSERT OR REPLACE INTO {_TABLE} VALUES (?, ?)", rows)
                database.execute("COMMIT")

    def clear(self) -> None:
        if self.writable:
            with suppress(sqlite3.Error, OSError), self._connect("rw") as database:
                database.execute("PRAGMA secure_delete = ON")
                database.execute(f"DELETE FROM {_TABLE} WHERE file GLOB ?", [f"{self.prefix}*"])

    @contextmanager
    def _connect(self, mode: str) -> Iterator[sqlite3.Connection]:
        uri = f"{self.path.absolute().as_uri()}?mode={mode}"
        try:
            with closing(sqlite3.connect(uri, uri=True, timeout=10, isolation_level=None)) as database:
                yield database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:  # SQLite's complaint may quote a damaged schema
            if self.writable and not isinstance(error, sqlite3.OperationalError):
                self.path.unlink(missing_ok=True)  # it is corrupt, and the next save starts afresh
            if isinstance(error, UnicodeDecodeError):
                raise sqlite3.DatabaseError("its schema is damaged") from None
            raise


@cache
def _scratch() -> TemporaryDirectory[str]:
    """It is removed when the process ends."""
    return TemporaryDirectory(prefix="dqs-")


def _entries(database: sqlite3.Connection, files: Collection[str]) -> dict[str, dict[str, Any]]:
    entries = {}
    for file in files:
        for (packed,) in database.execute(f"SELECT entry FROM {_TABLE} WHERE file = ?", [file]):
            with suppress(zlib.error, ValueError, TypeError):
                owner, entry = json.loads(zlib.decompress(packed))
                if owner == file:
                    entries[file] = entry
    return entries

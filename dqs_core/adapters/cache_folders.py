"""Prunes the folders beside the cache's entries. Each function returns the sizes of the files that go."""

import time
import uuid
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from os import stat_result
from pathlib import Path

#: A check or a reader may still be streaming a copy that it opened so lately, and cannot do without it.
_IN_USE_SECONDS = 86_400


def prune_packs(folder: Path, named: Collection[str], before: float, *, dry_run: bool) -> list[int]:
    """Those that no entry names. A check that loses one meanwhile compares the keys themselves."""
    sizes = []
    for pack, status in _files(folder.glob("*")):
        if pack.name not in named and status.st_mtime < before:
            sizes.append(status.st_size)
            if not dry_run:
                pack.unlink(missing_ok=True)
    return sizes


def prune_copies(folder: Path, before: float, *, dry_run: bool) -> list[int]:
    """Whoever opens a copy sets its time of modification. What a killed process left unfinished goes too."""
    before = min(before, time.time() - _IN_USE_SECONDS)
    old = [(copy, status) for copy, status in _files(folder.glob("*/*")) if status.st_mtime < before]
    return [status.st_size for copy, status in old if dry_run or _remove_unless_used(copy, before)]


def _remove_unless_used(copy: Path, before: float) -> bool:
    """It is moved aside for the last look, so that no one can take it up between that and its removal."""
    with suppress(FileNotFoundError):
        if copy.stat().st_mtime < before:
            aside = copy.rename(copy.with_name(f"{uuid.uuid4().hex}.tmp"))
            if aside.stat().st_mtime < before:
                aside.unlink()
                return True
            aside.replace(copy)
    return False


def _files(paths: Iterable[Path]) -> Iterator[tuple[Path, stat_result]]:
    for path in paths:
        with suppress(FileNotFoundError):
            if path.is_file():
                yield path, path.stat()

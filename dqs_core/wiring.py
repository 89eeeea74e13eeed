"""Reads the settings, and plugs the adapters into a workspace. Heavy ones are imported on first use."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from dqs_core.adapters.cache import FileCache
from dqs_core.domain.errors import UsageError
from dqs_core.domain.policy import Policy
from dqs_core.domain.schema import Schema
from dqs_core.service.ports import Cache, Engine, Files, Source
from dqs_core.service.workspace import Workspace

if TYPE_CHECKING:
    from dqs_core.domain.dataset import Dataset
    from dqs_core.service.definition import Definition

Location = str | os.PathLike[str]
ENGINES = ("duckdb",)


def definitions_folder(chosen: Location | None = None) -> Path:
    return Path(chosen or os.environ.get("DQS_DEFINITIONS") or "quality").absolute()


def open_workspace(
    definitions: "Location | Sequence[Dataset] | None" = None, home: Location | None = None, store: str | None = None
) -> Workspace:
    from sqlalchemy import URL

    from dqs_core.adapters.store.database import SqlStore, parse_url

    folder = Path(home or os.environ.get("DQS_HOME") or ".dqs").absolute()
    written = store or os.environ.get("DQS_STORE")
    return Workspace(
        definitions=_definitions(definitions),
        store=SqlStore(parse_url(written) if written else URL.create("sqlite", database=str(folder / "store.sqlite"))),
        cache=FileCache(folder / "cache.sqlite"),
        engine=_engine,
        locate=locate,
        now=lambda: datetime.now(UTC),
    )


def _definitions(chosen: "Location | Sequence[Dataset] | None") -> Callable[[], Mapping[str, "Definition"]]:
    if chosen is not None and not isinstance(chosen, str | os.PathLike):
        from dqs_core.adapters.definitions import define

        defined = define(chosen)
        return lambda: defined
    folder = definitions_folder(chosen)
    return lambda: _loader(folder)()


@lru_cache(maxsize=8)
def _loader(folder: Path) -> Callable[[], Mapping[str, "Definition"]]:
    """Shared, so that a sensor does not parse unchanged files at every tick."""
    from dqs_core.adapters.definitions import DefinitionFolder

    return DefinitionFolder(folder)


def _engine() -> Engine:
    from dqs_core.adapters.duckdb import DuckDBEngine

    written = os.environ.get("DQS_THREADS")
    if written and not (written.isdecimal() and int(written) > 0):
        raise UsageError(f"DQS_THREADS is {written!r}; set it to a whole number from 1, or unset it")
    threads = int(written) if written else None
    default_memory = f"{max(1280, 320 * (threads or os.cpu_count() or 1))}MiB"
    return DuckDBEngine(threads, os.environ.get("DQS_MEMORY_LIMIT") or default_memory)


def locate(policy: Policy, cache: Cache) -> Source | Files:
    from dqs_core.adapters.delta import DeltaSource
    from dqs_core.adapters.files import PlainFiles, are_plain_files

    if are_plain_files(policy.location, policy.format):
        return PlainFiles(policy.location, policy.format, policy.parsing, cache)
    return DeltaSource(policy.location)


def schema_at(location: Path) -> Schema:
    """The columns of a table or of files that no dataset names yet. It leaves nothing behind."""
    from dqs_core.service.sources import open_source

    workspace = open_workspace([], store="sqlite://")
    source = open_source(replace(workspace, cache=workspace.cache.read_only()), "", Policy("", str(location)))
    return source.snapshot(source.versions()[-1]).table.schema

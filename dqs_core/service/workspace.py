"""Everything that a use case is handed: definitions, store, engine, sources and the clock."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from dqs_core.domain.errors import UsageError, suggest
from dqs_core.service.ports import Cache, Engine, Progress, Source, Store

if TYPE_CHECKING:
    from dqs_core.service.definition import Definition


@dataclass(frozen=True)
class Workspace:
    """Definitions and the engine load on demand, since reading a state needs neither."""

    definitions: Callable[[], Mapping[str, "Definition"]]
    store: Store
    cache: Cache
    engine: Callable[[], Engine]
    open_source: Callable[[str], Source]
    now: Callable[[], datetime]
    progress: Progress = lambda task, done, total: None

    def pinned(self) -> "Workspace":
        """For one use case, which sees one set of definitions even if the files change meanwhile."""
        return replace(self, definitions=cache(self.definitions))

    def definition(self, name: str) -> "Definition":
        definitions = self.definitions()
        if name not in definitions:
            raise UsageError(f"there is no dataset {name!r}; {suggest(name, definitions)}")
        return definitions[name]

"""A promoted version as consumers are given it: less the rows in quarantine."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from dqs_core.domain.canonical import digest
from dqs_core.domain.gate import Served
from dqs_core.domain.moves import Move
from dqs_core.domain.snapshot import DataFile, DeletedRows, Snapshot
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class _AlsoDeleted:
    before: DeletedRows | None
    rows: Sequence[int]

    def positions(self) -> Iterable[int]:
        return [*(self.before.positions() if self.before else ()), *self.rows]


def served_digest(snapshot: str, move: Move | None) -> str:
    return digest([snapshot, move.left_out.key]) if move and move.left_out else snapshot


def served_snapshot(workspace: Workspace, snapshot: Snapshot, move: Move | None) -> Snapshot:
    """Raises UnreadableError rather than give rows that were to be left out."""
    if move is None or move.left_out is None:
        return snapshot
    listed = workspace.open_quarantine(move.dataset).list_of(move.left_out)
    rows = defaultdict(list)
    for place, row in zip(listed["file"].to_pylist(), listed["row"].to_pylist(), strict=True):
        rows[place].append(row)

    def less(file: DataFile, own: Sequence[int]) -> DataFile:
        return replace(file, key=digest([file.key, own]), deleted=_AlsoDeleted(file.deleted, own)) if own else file

    files = tuple(less(file, rows[place]) for place, file in enumerate(snapshot.table.files))
    return replace(snapshot, digest=served_digest(snapshot.digest, move), table=replace(snapshot.table, files=files))


def served_by_spark(workspace: Workspace, location: str, move: Move) -> Served:
    if move.left_out is None:
        return Served(location, move.position.number)
    path = workspace.open_quarantine(move.dataset).path_of(move.left_out)
    return Served(location, move.position.number, path, move.left_out.columns)

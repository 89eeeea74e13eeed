"""Shows the audit log, and checks that it is whole."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, get_args

from dqs_core.domain.audit import breaks_in
from dqs_core.domain.errors import UsageError
from dqs_core.domain.moves import MoveKind
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class AuditEntry:
    sequence: int
    at: datetime
    dataset: str
    action: str
    actor: str
    reason: str
    refers_to: int | None
    detail: dict[str, Any]
    hash: str


@dataclass(frozen=True)
class Audit:
    entries: tuple[AuditEntry, ...]


@dataclass(frozen=True)
class Verification:
    """Whoever can rewrite the whole store can also forge the chain. Keep `head` elsewhere, and expect it later."""

    intact: bool
    entries: int
    head: str | None
    problems: tuple[str, ...]


def audit(workspace: Workspace, dataset: str | None, limit: int, before: int | None = None) -> Audit:
    if limit < 1:
        raise UsageError("the limit is a number of entries, from 1")
    with workspace.store.reading() as ledger:
        found = ledger.audit.newest(dataset, limit, before)
        known = dataset is None or ledger.revision(dataset) is not None
    if dataset and not known:
        workspace.definition(dataset)
    return Audit(
        tuple(
            AuditEntry(e.sequence, e.moment, e.dataset, e.action, e.actor, e.reason, e.refers_to, e.facts, e.hash)
            for e in found
        )
    )


def verify(workspace: Workspace, expected: str | None) -> Verification:
    """`expected` is the head at some earlier time, which must still be in the chain."""
    with workspace.store.reading() as ledger:
        problems = list(breaks_in(ledger.audit, ledger.audit.end()))
        count, moves, head, found = 0, 0, None, expected is None
        for entry in ledger.audit:
            count, head = count + 1, entry.hash
            moves += entry.action in get_args(MoveKind)
            found |= entry.hash == expected
        if moves != (recorded := ledger.count_moves()):
            problems.append(
                f"the log has {moves:,} entries for moves of a pointer, but the store has {recorded:,} moves"
            )
    if not found:
        problems.append("no entry has the expected hash, so the log was cut short or rewritten")
    return Verification(not problems, count, head, tuple(problems))

"""Gives consumers the promoted version."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from dqs_core.domain.decision import State, decide
from dqs_core.domain.errors import EvaluationError, RefusedError, StoreError, UnreadableError, UsageError, suggest
from dqs_core.domain.gate import Move, Read, Standing
from dqs_core.domain.schema import MissingColumnError, Schema, resolve
from dqs_core.domain.snapshot import Snapshot
from dqs_core.planning.cells import for_readers
from dqs_core.planning.tree import Column
from dqs_core.service.index import find_standing
from dqs_core.service.observation import inspect
from dqs_core.service.sources import load_snapshot, open_source
from dqs_core.service.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

_PATIENCE_SECONDS = 5  # with a busy store, the read matters more than its record
_logger = logging.getLogger("dqs")


def read(
    workspace: Workspace,
    dataset: str,
    columns: Sequence[str] | None,
    consumer: str,
    run_id: str | None = None,
    *,
    allow_unsafe: bool = False,
) -> "pa.RecordBatchReader":
    with workspace.store.reading() as ledger:
        standing = find_standing(ledger, dataset)
    if standing is None:
        workspace.definition(dataset)
    if standing is None or standing.pointer is None:
        raise RefusedError(f"no version of {dataset} has been promoted; `dqs state {dataset}` says why")
    if not allow_unsafe:
        _refuse_unsafe(standing)
    snapshot = _promoted_snapshot(workspace, standing, standing.pointer)
    typed = [(c.name, for_readers(c, standing.policy.timezone)) for c in _columns(snapshot.table.schema, columns)]
    reader = workspace.engine().read(snapshot.table, typed)
    try:
        with workspace.store.writing(_PATIENCE_SECONDS) as ledger:
            ledger.add_read(Read(dataset, standing.pointer.position, consumer, workspace.now(), run_id))
    except StoreError as error:
        _logger.warning("The read of %s by %s was not recorded: %s", dataset, consumer, error)
    return reader


def _refuse_unsafe(standing: Standing) -> None:
    assert standing.promoted is not None
    subject = f"{standing.dataset} version {standing.promoted.version.number}"
    if standing.replaced:
        raise RefusedError(f"{subject} was promoted, but its table has been replaced; check and promote the new one")
    if standing.promoted.damaged:
        raise RefusedError(f"{subject} was promoted, but {standing.promoted.problem}")
    decision = decide(standing.policy, standing.promoted)
    if decision.state == State.BAD and standing.policy.mode != "monitor":
        raise RefusedError(
            f"{subject} was promoted, but has since been condemned ({decision.reasons[0]}); repair the table, "
            "go back with `dqs rollback`, or read it anyway with allow_unsafe=True"
        )


def _promoted_snapshot(workspace: Workspace, standing: Standing, pointer: Move) -> Snapshot:
    """Only ever the content that was promoted, whatever now has its version number."""
    assert standing.promoted is not None
    policy = replace(standing.policy, location=pointer.location) if standing.replaced else standing.policy
    try:
        snapshot = load_snapshot(open_source(workspace, standing.dataset, policy), standing.promoted.version)
        if snapshot.digest != pointer.snapshot:
            raise UnreadableError("its files were replaced after it was promoted")
    except UnreadableError as error:
        with suppress(StoreError):
            inspect(workspace, standing, standing.promoted)
        raise UnreadableError(
            f"promoted version {pointer.position.number} of {standing.dataset} is no longer there: {error}; "
            "check and promote a newer one"
        ) from None
    return snapshot


def _columns(schema: Schema, names: Sequence[str] | None) -> list[Column]:
    if names is None:
        return [Column((field,)) for field in schema]
    if isinstance(names, str) or not names:
        raise UsageError("`columns` is a list of one or more names")
    try:
        return [Column(resolve(schema, name)) for name in names]
    except MissingColumnError as missing:
        remedy = suggest(missing.column, (field.name for field in schema))
        raise UsageError(f"the promoted version has no column {missing.column!r}; {remedy}") from None
    except EvaluationError as error:
        raise UsageError(str(error)) from None

"""Moves the pointer: forwards by the gate, or backwards by a person. It judges nothing."""

from dataclasses import dataclass, replace
from typing import Literal

from dqs_core.domain.decision import decide
from dqs_core.domain.dossier import Dossier
from dqs_core.domain.errors import RefusedError, UsageError
from dqs_core.domain.gate import Move, Standing, newest_eligible
from dqs_core.domain.policy import PREVIOUS
from dqs_core.domain.snapshot import Position
from dqs_core.service.index import dossier_of, open_candidates, recorded_standing, refresh_with_children
from dqs_core.service.lookup import check_number
from dqs_core.service.observation import inspect, observe
from dqs_core.service.ports import Ledger
from dqs_core.service.retention import promoted_at_risk
from dqs_core.service.views import update_view
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class Promotion:
    """Where the pointer is now. `withheld` is true unless it is on the newest version, and that is eligible."""

    dataset: str
    promoted_version: int | None
    latest_version: int | None
    moved: bool
    withheld: bool
    reasons: tuple[str, ...]
    warnings: tuple[str, ...] = ()


def promote(workspace: Workspace, dataset: str, up_to: int | None = None) -> Promotion:
    """Promotes the newest eligible version, or the newest up to `up_to`."""
    sighting = observe(workspace, dataset)
    if sighting.problem:
        reasons = (f"the table cannot be read: {sighting.problem}",)
        return replace(
            _outcome(sighting.standing, moved=False),
            withheld=True,
            reasons=reasons,
            warnings=tuple(update_view(workspace, dataset)),
        )
    standing, moved = inspect(workspace, sighting.standing, sighting.standing.promoted), False
    while not moved:
        with workspace.store.reading() as ledger:
            standing = recorded_standing(ledger, dataset)
            candidate = _candidate(ledger, standing, up_to)
        if candidate is None:
            break
        # Files are checked outside the lock. The swap happens only if the choice still stands inside it.
        inspect(workspace, standing, candidate)
        with workspace.store.writing() as ledger:
            standing = recorded_standing(ledger, dataset)
            if candidate.snapshot and _candidate(ledger, standing, up_to) == candidate:
                standing, moved = _move(workspace, ledger, standing, "promotion", candidate), True
    before, after = sighting.standing.pointer, standing.pointer
    moved = moved and not (before and after and (before.position, before.snapshot) == (after.position, after.snapshot))
    return replace(
        _outcome(standing, moved=moved),
        warnings=(*promoted_at_risk(workspace, standing), *update_view(workspace, dataset)),
    )


def _candidate(ledger: Ledger, standing: Standing, up_to: int | None) -> Dossier | None:
    """The promoted version counts too when it first passes an enforcing assertion, so that probation begins."""
    policy, promoted, pointer = standing.policy, standing.promoted, standing.pointer
    if newer := newest_eligible(policy, open_candidates(ledger, standing, up_to)):
        return newer
    if pointer and promoted and not (pointer.guarded or pointer.pin or standing.replaced):
        enforcing = any(rule.enforces for rule in policy.rules)
        return promoted if enforcing and decide(policy, promoted).state.vouched_for else None
    return None


def _move(
    workspace: Workspace,
    ledger: Ledger,
    standing: Standing,
    kind: Literal["promotion", "rollback"],
    to: Dossier,
    by: str | None = None,
    reason: str | None = None,
) -> Standing:
    assert to.snapshot is not None, "a version is inspected before the pointer moves to it"
    before, policy, at = standing.pointer, standing.policy, to.version.position
    guarded = bool(before and before.guarded) or any(rule.enforces for rule in policy.rules)
    ledger.add_move(
        Move(
            dataset=standing.dataset,
            sequence=before.sequence + 1 if before else 1,
            kind=kind,
            position=at,
            snapshot=to.snapshot,
            location=policy.location,
            moved_at=workspace.now(),
            guarded=guarded,
            moved_by=by,
            reason=reason,
            preceded_by=standing.compared_by_gate(at)[PREVIOUS]
            if before and before.position < at
            else _preceded_by(ledger, standing, at),
        )
    )
    return refresh_with_children(ledger, standing.dataset)


def _preceded_by(ledger: Ledger, standing: Standing, at: Position) -> Position | None:
    """A version that the pointer comes back to is still compared with the one that it first replaced."""
    return next((move.preceded_by for move in reversed(ledger.moves(standing.dataset)) if move.position == at), None)


def _outcome(standing: Standing, *, moved: bool) -> Promotion:
    latest, pointer = standing.latest, standing.pointer
    reasons, current = [], False
    if latest:
        decision = decide(standing.policy, latest)
        current = bool(pointer and pointer.position == latest.version.position and decision.eligible)
        reasons = [f"version {latest.version.number} is {decision.state}", *decision.reasons]
        if current and standing.policy.mode == "monitor" and not decision.state.vouched_for:
            reasons.append("monitor mode withholds nothing")
    return Promotion(
        dataset=standing.dataset,
        promoted_version=pointer.position.number if pointer else None,
        latest_version=latest.version.number if latest else None,
        moved=moved,
        withheld=not current or standing.replaced,
        reasons=(*reasons, *([pointer.pin] if pointer and pointer.pin else [])),
    )


def roll_back(workspace: Workspace, dataset: str, version: int, by: str, reason: str) -> Promotion:
    """Moves the pointer back to a version that the gate would accept, and pins it there."""
    require_signature(by, reason)
    check_number(version)
    sighting = observe(workspace, dataset)
    at = Position(sighting.latest.generation, version)
    with workspace.store.reading() as ledger:
        target = _rollback_target(ledger, sighting.standing, at)
    inspect(workspace, sighting.standing, target)
    with workspace.store.writing() as ledger:
        standing = recorded_standing(ledger, dataset)
        target = _rollback_target(ledger, standing, at)
        if not (decision := decide(standing.policy, target)).eligible:
            raise RefusedError(
                f"{dataset} version {version} is {decision.state} ({decision.reasons[0]}); "
                f"choose another from `dqs history {dataset}`, or judge it with `dqs backfill {dataset}`"
            )
        standing = _move(workspace, ledger, standing, "rollback", target, by, reason)
    return replace(_outcome(standing, moved=True), warnings=tuple(update_view(workspace, dataset)))


def _rollback_target(ledger: Ledger, standing: Standing, at: Position) -> Dossier:
    pointer, name = standing.pointer, standing.dataset
    if pointer is None or standing.replaced:
        raise UsageError(f"{name} has no promoted version to go back from; run `dqs promote {name}`")
    if at > pointer.position:
        raise UsageError(f"{name} is promoted at version {pointer.position.number}; name that or an earlier one")
    if not ledger.versions(name, at, at.number):
        raise UsageError(f"version {at.number} of {name} has expired from the log; name a later one")
    before = _preceded_by(ledger, standing, at)
    return dossier_of(ledger, standing, at, {PREVIOUS: before} if before else {}, promoted=True)


def release(workspace: Workspace, dataset: str, by: str, reason: str) -> Promotion:
    """Ends a rollback's pin. The pointer stays until the gate next runs."""
    require_signature(by, reason)
    workspace.definition(dataset)
    with workspace.store.writing() as ledger:
        if not ((pinned := ledger.pointer(dataset)) and pinned.pin):
            raise UsageError(f"{dataset} is not pinned, so there is nothing to release")
        signed = replace(pinned, sequence=pinned.sequence + 1, moved_at=workspace.now(), moved_by=by, reason=reason)
        ledger.add_move(replace(signed, kind="release"))
        return _outcome(refresh_with_children(ledger, dataset), moved=False)


def require_signature(by: str, reason: str) -> None:
    if not by.strip() or not reason.strip():
        raise UsageError("say who is doing this and why: neither `by` nor `reason` may be empty")

"""The pointer that consumers follow, and what may be said about it at a given time."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from dqs_core.domain.decision import State, decide
from dqs_core.domain.dossier import Dossier
from dqs_core.domain.policy import PREVIOUS, Policy
from dqs_core.domain.quantities import show_duration
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.verdict import Outcome


@dataclass(frozen=True)
class Move:
    """One move of a dataset's pointer. A `rollback` pins it until a `release`.

    `guarded` is true from the first promotion under an enforcing assertion onwards. `preceded_by` is what consumers
    read before this version was promoted, and so what it was compared with.
    """

    dataset: str
    sequence: int
    kind: Literal["promotion", "rollback", "release"]
    position: Position
    snapshot: str
    location: str
    moved_at: datetime
    guarded: bool
    moved_by: str | None = None
    reason: str | None = None
    preceded_by: Position | None = None

    @property
    def pin(self) -> str | None:
        if self.kind != "rollback":
            return None
        return f"{self.moved_by} pinned version {self.position.number} ({self.reason}); `dqs release` lets it move"


@dataclass(frozen=True)
class Look:
    """The last look at a table's log, even one that found nothing new."""

    dataset: str
    looked_at: datetime
    problem: str | None = None


@dataclass(frozen=True)
class Read:
    """A consumer was given a version through the gate."""

    dataset: str
    position: Position
    consumer: str
    read_at: datetime
    run_id: str | None = None


@dataclass(frozen=True)
class Standing:
    """A dataset's row in the state index: the facts that its state is decided from.

    Among the most recent versions above the pointer, `promotable` is the newest that is judged and eligible, and
    `to_judge_again` are the newer ones that were compared with a version that is no longer the promoted one.
    """

    dataset: str
    revision: int
    definition_digest: str
    policy: Policy
    awaiting_approval: tuple[str, ...] = ()
    latest: Dossier | None = None
    promoted: Dossier | None = None
    pointer: Move | None = None
    promoted_parents: dict[str, Position] = field(default_factory=dict)
    promotable: Version | None = None
    to_judge_again: tuple[Version, ...] = ()

    @property
    def replaced(self) -> bool:
        """Whether the promoted version's table has been dropped or rewritten since."""
        if not (self.pointer and self.promoted and self.latest):
            return False
        recreated = self.pointer.position.generation != self.latest.version.generation
        return recreated or self.promoted.snapshot not in (None, self.pointer.snapshot)

    @property
    def _promoted_a_change(self) -> bool:
        """Whether the promoted version has since been condemned for how it differs, so that it is no baseline."""
        results = self.promoted.results if self.promoted and self.pointer and self.pointer.preceded_by else {}
        found = (results.get(rule.fingerprint) for rule in self.policy.rules if rule.looks_back and rule.enforces)
        return any(result and result.outcome == Outcome.FAIL for result in found)

    def compared_by_gate(self, at: Position) -> dict[str, Position]:
        """The versions that the gate compares one with, where they may differ from history's."""
        pointer = self.pointer
        if pointer is None:
            return self.promoted_parents
        if at < pointer.position:
            return {}
        before = pointer.preceded_by if at == pointer.position or self._promoted_a_change else pointer.position
        return self.promoted_parents | ({PREVIOUS: before} if before else {})


@dataclass(frozen=True)
class DatasetState:
    """`state` and `score` speak of the newest version; `safe_to_read` of the promoted one."""

    dataset: str
    state: State
    latest_version: int | None = None
    promoted_version: int | None = None
    promoted_state: State | None = None
    safe_to_read: bool = False
    score: float | None = None
    reasons: tuple[str, ...] = ()
    staleness_seconds: float | None = None
    staleness_bound_seconds: float | None = None
    awaiting_approval: tuple[str, ...] = ()


def newest_eligible(policy: Policy, newest_first: Iterable[Dossier]) -> Dossier | None:
    return next((dossier for dossier in newest_first if decide(policy, dossier).eligible), None)


def state_at(now: datetime, standing: Standing, look: Look | None) -> DatasetState:
    policy = standing.policy
    age = None if look is None else max(0.0, (now - look.looked_at).total_seconds())
    doubts = _doubts(policy, look, age)
    reasons = list(doubts)

    latest = decide(policy, standing.latest) if standing.latest else None
    if standing.latest and latest:
        reasons += [f"version {standing.latest.version.number}: {reason}" for reason in latest.reasons]

    promoted = decide(policy, standing.promoted) if standing.promoted else None
    if standing.promoted is None or promoted is None:
        reasons.append("no version has been promoted")
    elif standing.replaced:
        reasons.append(f"promoted version {standing.promoted.version.number} belongs to a table since replaced")
    elif not promoted.state.vouched_for and standing.promoted != standing.latest:
        reasons += [f"promoted version {standing.promoted.version.number}: {r}" for r in promoted.reasons]
    if standing.pointer and standing.pointer.pin:
        reasons.append(standing.pointer.pin)

    return DatasetState(
        dataset=standing.dataset,
        state=latest.state if latest and not doubts else State.UNKNOWN,
        latest_version=standing.latest.version.number if standing.latest else None,
        promoted_version=standing.pointer.position.number if standing.pointer else None,
        promoted_state=promoted.state if promoted else None,
        safe_to_read=bool(promoted and promoted.state.vouched_for and not doubts and not standing.replaced),
        score=latest.score if latest else None,
        reasons=tuple(reasons),
        staleness_seconds=age,
        staleness_bound_seconds=policy.stale_after_seconds,
        awaiting_approval=standing.awaiting_approval,
    )


def _doubts(policy: Policy, look: Look | None, age: float | None) -> list[str]:
    """Why the store may not describe the table as it is now."""
    if look is None or age is None:
        return ["the table has never been looked at; run `dqs check`"]
    doubts = [f"the table cannot be read: {look.problem}"] if look.problem else []
    if age > policy.stale_after_seconds:
        ago, bound = (show_duration(timedelta(seconds=s)) for s in (age, policy.stale_after_seconds))
        doubts.append(f"this answer is stale: the table was last looked at {ago} ago, and the bound is {bound}")
    return doubts


def refusal(standing: Standing) -> str | None:
    """Why consumers are not given the promoted version, if they are not."""
    if standing.promoted is None:
        return f"no version of {standing.dataset} has been promoted; `dqs state {standing.dataset}` says why"
    subject = f"{standing.dataset} version {standing.promoted.version.number} was promoted, but"
    if standing.replaced:
        return f"{subject} its table has been replaced; check and promote the new one"
    if standing.promoted.damaged:
        return f"{subject} {standing.promoted.problem}"
    decision = decide(standing.policy, standing.promoted)
    if decision.state == State.BAD and standing.policy.mode != "monitor":
        return (
            f"{subject} has since been condemned ({decision.reasons[0]}); repair the table, "
            "go back with `dqs rollback`, or read it anyway with allow_unsafe=True"
        )
    return None

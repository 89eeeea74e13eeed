"""The one decision: a version's state, whether the gate may promote it, and why."""

from dataclasses import dataclass
from enum import StrEnum

from dqs_core.domain.dossier import Dossier
from dqs_core.domain.policy import Policy
from dqs_core.domain.score import score
from dqs_core.domain.verdict import Outcome
from dqs_core.domain.wording import seen


class State(StrEnum):
    """In order of precedence: the first that applies is a version's state."""

    BAD = "bad"
    NO_COVERAGE = "no_coverage"
    UNKNOWN = "unknown"
    DEGRADED = "degraded"
    WARN = "warn"
    GOOD = "good"

    @property
    def vouched_for(self) -> bool:
        """Whether verdicts show the version to be fit to read."""
        return self in (State.GOOD, State.WARN)


#: The strictest tier on which a readable version in each state is promoted.
_PROMOTED_FROM_TIER = {State.GOOD: 1, State.WARN: 1, State.NO_COVERAGE: 2, State.UNKNOWN: 3, State.DEGRADED: 3}


@dataclass(frozen=True)
class Decision:
    state: State
    eligible: bool
    score: float | None
    reasons: tuple[str, ...]


def decide(policy: Policy, dossier: Dossier) -> Decision:
    causes = _causes(policy, dossier)
    state = next((state for state in State if causes[state]), State.GOOD)
    allowed = policy.mode == "monitor" or policy.tier >= _PROMOTED_FROM_TIER.get(state, policy.tier + 1)
    reasons = [reason for cause in State if cause != State.WARN or state == cause for reason in causes[cause]]
    return Decision(state, allowed and not dossier.problem, score(policy.rules, dossier.results), tuple(reasons))


def _causes(policy: Policy, dossier: Dossier) -> dict[State, list[str]]:
    causes: dict[State, list[str]] = {state: [] for state in State}
    if dossier.rows == 0 and not policy.allow_empty:
        causes[State.BAD].append("it has no rows; set `allow_empty: true` if that is expected")
    if not policy.rules:
        causes[State.NO_COVERAGE].append("the dataset has no assertions")
    elif policy.tier == 1 and not any(rule.enforces for rule in policy.rules):
        causes[State.NO_COVERAGE].append("no assertion enforces, and Tier 1 needs one that does")
    if dossier.problem:
        causes[State.UNKNOWN].append(f"it cannot be read: {dossier.problem}")
    if dossier.rows is None or (policy.rules and not dossier.results and not dossier.outdated):
        causes[State.UNKNOWN] = causes[State.UNKNOWN] or ["it has not been judged"]
        if not dossier.results:
            return causes
    elif policy.rules and not dossier.results:
        causes[State.UNKNOWN].append("it has no verdict against the promoted versions that it is compared with")
    for name, rule in policy.labelled_rules().items():
        result = dossier.results.get(rule.fingerprint)
        if result is None:
            others = f" of {', '.join(rule.parents)}" if rule.parents else ""
            against = f" against the promoted version{others}" if rule.compares else ""
            state, reason = State.UNKNOWN, f"{name} has not been tried{against}"
        elif result.outcome == Outcome.PASS:
            continue
        else:
            state, verb = _EFFECTS[result.outcome]
            reason = f"{name} {verb}: {seen(result, rule.kind)}"
        causes[state if rule.enforces else State.WARN].append(reason + _STATUS_NOTES[rule.status])
    return causes


_EFFECTS = {
    Outcome.FAIL: (State.BAD, "failed"),
    Outcome.ERROR: (State.UNKNOWN, "is in error"),
    Outcome.DEGRADED: (State.DEGRADED, "was not evaluated"),
    Outcome.WARN: (State.WARN, "warns"),
}
_STATUS_NOTES = {"active": "", "probation": " (on probation)", "retiring": " (it enforces until the edit is approved)"}

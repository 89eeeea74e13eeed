"""Shares out a budget, or a time limit, among the assertions of a case."""

from collections.abc import Sequence
from contextlib import nullcontext
from time import monotonic

from dqs_core.domain.cost import show_bytes
from dqs_core.domain.errors import (
    SkippedError,
    TimeLimitError,
)
from dqs_core.planning.measures import ROW_COUNT
from dqs_core.service.cases import Case
from dqs_core.service.concluding import Judge
from dqs_core.service.ports import Session


def judge_within_budget(judge: Judge, session: Session, case: Case) -> None:
    """What reads no data goes first, whatever the budget. Then comes what enforces, and then the rest."""
    (estimate, admitted), budget, asked = judge.estimate(session, case), judge.policy.budget, case.asked()
    probes, case.probes = case.probes, {}
    for key in probes.keys() - admitted:
        case.errors[key] = _over_budget(
            f"it would read {show_bytes(estimate.bytes([key]))}, which does not fit into the budget of {budget}"
        )
    # A survey for later comparisons is taken only where the assertion that wants it is run.
    paid = {need.key for key in admitted for need in probes[key].needs} | {ROW_COUNT.key}
    surveys = {key: plan for key, plan in case.surveys.items() if paid.issuperset(need.key for need in plan.needs)}
    timed = {key for key in admitted if budget.seconds is not None and estimate.bytes([key])}
    ranks = dict.fromkeys(admitted, 0) | {k: 1 if asked[k].fingerprint in judge.enforcing else 2 for k in timed}
    left = budget.seconds or 0
    for rank in sorted({0, *ranks.values()}):
        case.probes = {key: probes[key] for key in probes if ranks.get(key) == rank}
        case.surveys = surveys if rank == max(ranks.values(), default=0) else {}
        started = monotonic()
        with judge.session(max(left, 0) if rank else None) as wave:
            judge.conclude(wave, [case])
        left -= monotonic() - started if rank else 0
        for key in case.probes if rank and left <= 0 else ():
            if isinstance(case.errors.get(key), TimeLimitError):
                case.errors[key] = _over_budget(f"the budget of {budget} ran out")
        if case.problem:
            return


def judge_in_time(judge: Judge, session: Session, cases: Sequence[Case]) -> None:
    """After a time-out, each assertion first gets a turn of its own, so that a slow one holds up only itself."""
    limit, started = judge.policy.time_limit_seconds, monotonic()
    slow = [case for case in cases if case.ran_long and len(case.probes) > 1]
    for case in slow[:1]:
        probes, surveys, case.surveys = case.probes, case.surveys, {}
        for place, key in enumerate(probes):
            case.probes = {key: probes[key]}
            with judge.session(max(limit / 2 - (monotonic() - started), 0) / (len(probes) - place)) as turn:
                judge.conclude(turn, [case])
        case.probes, case.surveys = {key: probes[key] for key in probes if key in case.errors}, surveys
    with judge.session(max(limit - (monotonic() - started), 0)) if slow else nullcontext(session) as rest:
        judge.conclude(rest, cases)


def _over_budget(cause: str) -> SkippedError:
    return SkippedError(f"{cause}; raise `budget`, or see `dqs explain`")

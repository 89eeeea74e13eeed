"""Folds the append-only records about one version into what is known of it now."""

import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from dqs_core.domain.partitions import Placement, placement_key
from dqs_core.domain.policy import PREVIOUS, Policy, Rule, as_served
from dqs_core.domain.quarantine import LeftOut, are_left_out, breach, choose_screening, screening_key, to_quarantine
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.verdict import Evaluation, Outcome, Result


@dataclass(frozen=True)
class Dossier:
    """`results` are by fingerprint. `rows` is None until the version has been judged.

    `damaged` marks a `problem` that only a scan can find or clear. `outdated` means that a version to compare
    with has moved since a result was reached. `screening` counts the rows to quarantine, and `unscreened` means
    that it is owed. `placements` pin failures on partitions, by fingerprint, and `unplaced` means that one is owed.
    """

    version: Version
    snapshot: str | None = None
    rows: int | None = None
    problem: str | None = None
    results: dict[str, Result] = field(default_factory=dict)
    damaged: bool = False
    outdated: bool = False
    screening: Result | None = None
    unscreened: bool = False
    placements: dict[str, Placement] = field(default_factory=dict)
    unplaced: bool = False

    def lacks_result(self, rules: Sequence[Rule]) -> bool:
        """Whether anything has not been tried."""
        untried = any(rule.fingerprint not in self.results for rule in rules)
        return self.rows is None or self.outdated or self.unscreened or self.unplaced or untried

    def lacks_verdict(self, rules: Sequence[Rule]) -> bool:
        """Whether anything has not been tried, or is in error."""
        results = (self.screening, *(self.results.get(rule.fingerprint) for rule in rules))
        return self.lacks_result(rules) or any(result and result.verdict is None for result in results)


def compile_dossier(
    version: Version,
    evaluations: Sequence[Evaluation],
    policy: Policy,
    gate: Mapping[str, Position] | None = None,
    *,
    promoted: bool = False,
    left_out: LeftOut | None = None,
) -> Dossier:
    """History's view of a version, or the gate's, if `gate` gives the promoted versions to compare with.

    A candidate needs a result against exactly those, though a failure stands until it is judged again. The
    promoted version keeps any last result until then, so it does not turn `unknown` whenever a parent moves.
    Not so when the parent moves back, from a version that the result may owe its pass to.
    """
    snapshot = next((e.snapshot for e in reversed(evaluations) if e.snapshot), None)
    current = [evaluation for evaluation in evaluations if snapshot and evaluation.snapshot == snapshot]
    attempts = defaultdict(list)
    for evaluation in current:
        for attempt in evaluation.results:
            attempts[attempt.fingerprint].append(attempt)
    results, outdated = {}, False
    for rule in policy.rules:
        result, exact = _choose(attempts[rule.fingerprint], rule, gate or {})
        outdated |= result is not None and not exact
        wanted = compared_for(rule, gate or {})
        ahead = result and any(result.compared.get(name, at) > at for name, at in wanted.items() if name != PREVIOUS)
        if result and (exact or (promoted and not ahead) or result.outcome == Outcome.FAIL):
            results[rule.fingerprint] = result
    damage = next((evaluation.problem for evaluation in reversed(current) if evaluation.engine), None)
    failed = {key: r.verdict for key, r in results.items() if r.verdict and r.outcome == Outcome.FAIL}
    placings = {key: _best(attempts[placement_key(verdict)]) for key, verdict in failed.items()}
    dossier = Dossier(
        version,
        snapshot,
        rows=next((e.rows for e in reversed(current) if e.rows is not None), None),
        problem=(evaluations[-1].problem if evaluations else None) or damage,
        results=results,
        damaged=damage is not None,
        outdated=outdated,
        placements={key: Placement.of(each.verdict) for key, each in placings.items() if each and each.verdict},
        unplaced=policy.withhold == "partitions" and None in placings.values(),
    )
    failures = to_quarantine(policy.rules, results)
    if not failures or breach(policy, dossier.rows or 0, failures, None):
        return dossier
    since = screened_since(version, gate)
    screening = choose_screening(attempts[screening_key(failures)], since)
    if screening is None:
        return replace(dossier, unscreened=not are_left_out(failures, left_out))
    in_doubt = screening.verdict is None or breach(policy, dossier.rows or 0, failures, screening) is not None
    moved = in_doubt and screening.compared.get(PREVIOUS) != since
    return replace(dossier, screening=screening, outdated=outdated or moved)


def screened_since(version: Version, gate: Mapping[str, Position] | None) -> Position | None:
    """The version after which each commit is held to the ceiling. With None, all are.

    For history that is only the version's own commit, and for the gate every one that consumers have not been given.
    """
    before = (gate or {}).get(PREVIOUS)
    if gate is None:
        before = Position(version.generation, version.number - 1)
    return before if before and before.generation == version.generation and before.number >= 0 else None


def compared_for(rule: Rule, gate: Mapping[str, Position]) -> dict[str, Position]:
    return {name: gate[name] for name in (*rule.compares, *map(as_served, rule.parents)) if name in gate}


def _choose(attempts: list[Result], rule: Rule, gate: Mapping[str, Position]) -> tuple[Result | None, bool]:
    """The result against the wanted parents and True, or else the nearest earlier one and False."""
    historic = next((result for result in reversed(attempts) if result.historic), None)
    wanted = compared_for(rule, gate)
    if historic is None:
        return None, False
    if exact := _best([result for result in attempts if result.compared == historic.compared | wanted]):
        return exact, True

    def positions(result: Result) -> list[Position]:
        return [result.compared.get(name, Position(0, 0)) for name in wanted]

    earlier = [r for r in attempts if r.verdict and all(map(operator.le, positions(r), wanted.values()))]
    return max(earlier, key=positions, default=historic), False


def _best(attempts: list[Result]) -> Result | None:
    """The last verdict, which no later error undoes, or else the last error."""
    return max(reversed(attempts), key=lambda result: result.verdict is not None, default=None)

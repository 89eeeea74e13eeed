"""Folds the append-only records about one version into what is known of it now."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from dqs_core.domain.policy import Rule
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.verdict import Evaluation, Outcome, Result


@dataclass(frozen=True)
class Dossier:
    """`results` are by fingerprint. `rows` is None until the version has been judged.

    `damaged` marks a `problem` that only a scan can find or clear. `outdated` means that a version to compare
    with has moved since a result was reached.
    """

    version: Version
    snapshot: str | None = None
    rows: int | None = None
    problem: str | None = None
    results: dict[str, Result] = field(default_factory=dict)
    damaged: bool = False
    outdated: bool = False

    def lacks_result(self, rules: Sequence[Rule]) -> bool:
        """Whether anything has not been tried."""
        return self.rows is None or self.outdated or any(rule.fingerprint not in self.results for rule in rules)

    def lacks_verdict(self, rules: Sequence[Rule]) -> bool:
        """Whether anything has not been tried, or is in error."""
        return self.lacks_result(rules) or any(self.results[rule.fingerprint].verdict is None for rule in rules)


def compile_dossier(
    version: Version,
    evaluations: Sequence[Evaluation],
    rules: Sequence[Rule],
    gate: Mapping[str, Position] | None = None,
    *,
    promoted: bool = False,
) -> Dossier:
    """History's view of a version, or the gate's, if `gate` gives the promoted versions to compare with.

    A candidate needs a result against exactly those, though a failure stands until it is judged again. The
    promoted version keeps any last result until then, so it does not turn `unknown` whenever a parent moves.
    """
    snapshot = next((e.snapshot for e in reversed(evaluations) if e.snapshot), None)
    current = [evaluation for evaluation in evaluations if snapshot and evaluation.snapshot == snapshot]
    attempts = defaultdict(list)
    for evaluation in current:
        for attempt in evaluation.results:
            attempts[attempt.fingerprint].append(attempt)
    results, outdated = {}, False
    for rule in rules:
        result, exact = _choose(attempts[rule.fingerprint], rule, gate or {})
        outdated |= result is not None and not exact
        if result and (exact or promoted or result.outcome == Outcome.FAIL):
            results[rule.fingerprint] = result
    damage = next((evaluation.problem for evaluation in reversed(current) if evaluation.engine), None)
    return Dossier(
        version,
        snapshot,
        rows=next((e.rows for e in reversed(current) if e.rows is not None), None),
        problem=(evaluations[-1].problem if evaluations else None) or damage,
        results=results,
        damaged=damage is not None,
        outdated=outdated,
    )


def _choose(attempts: list[Result], rule: Rule, gate: Mapping[str, Position]) -> tuple[Result | None, bool]:
    """The result against the wanted parents and True, or else the nearest earlier one and False."""
    historic = next((result for result in reversed(attempts) if result.historic), None)
    wanted = {parent: gate[parent] for parent in rule.compares if parent in gate}
    if historic is None:
        return None, False
    if exact := _best([result for result in attempts if result.compared == historic.compared | wanted]):
        return exact, True
    earlier = [
        result
        for result in attempts
        if result.verdict and all(p in result.compared and result.compared[p] <= limit for p, limit in wanted.items())
    ]
    return max(earlier, key=lambda result: [result.compared[p] for p in wanted], default=historic), False


def _best(attempts: list[Result]) -> Result | None:
    """The last verdict, which no later error undoes, or else the last error."""
    return max(reversed(attempts), key=lambda result: result.verdict is not None, default=None)

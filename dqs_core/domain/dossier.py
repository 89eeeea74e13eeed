"""Folds the append-only records about one version into what is known of it now."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from dqs_core.domain.policy import Rule
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.verdict import Evaluation, Result


@dataclass(frozen=True)
class Dossier:
    """`results` are by fingerprint. `rows` is None until the version has been judged."""

    version: Version
    snapshot: str | None = None
    rows: int | None = None
    problem: str | None = None
    results: dict[str, Result] = field(default_factory=dict)

    def lacks_result(self, rules: Iterable[Rule]) -> bool:
        """Whether anything has not been tried."""
        return self.rows is None or any(rule.fingerprint not in self.results for rule in rules)

    def lacks_verdict(self, rules: Iterable[Rule]) -> bool:
        """Whether anything has not been tried, or is in error."""
        results = (self.results.get(rule.fingerprint) for rule in rules)
        return self.rows is None or any(result is None or result.verdict is None for result in results)


def compile_dossier(
    version: Version,
    evaluations: Sequence[Evaluation],
    rules: Iterable[Rule],
    gate: Mapping[str, Position] | None = None,
    *,
    promoted: bool = False,
) -> Dossier:
    """History's view of a version, or the gate's, if `gate` gives the parents' promoted versions.

    A candidate needs a result against exactly those. The promoted version keeps its last result until
    it is judged again, so that it does not turn `unknown` each time that a parent moves.
    """
    snapshot = next((e.snapshot for e in reversed(evaluations) if e.snapshot), None)
    current = [evaluation for evaluation in evaluations if snapshot and evaluation.snapshot == snapshot]
    attempts = defaultdict(list)
    for evaluation in current:
        for result in evaluation.results:
            attempts[result.fingerprint].append(result)
    chosen = {r.fingerprint: _choose(attempts[r.fingerprint], r, gate or {}, promoted) for r in rules}
    return Dossier(
        version,
        snapshot,
        rows=next((e.rows for e in reversed(current) if e.rows is not None), None),
        problem=evaluations[-1].problem if evaluations else None,
        results={fingerprint: result for fingerprint, result in chosen.items() if result},
    )


def _choose(attempts: list[Result], rule: Rule, gate: Mapping[str, Position], promoted: bool) -> Result | None:
    historic = next((result for result in reversed(attempts) if result.historic), None)
    wanted = {parent: gate[parent] for parent in rule.parents if parent in gate}
    if historic is None:
        return None
    exact = _best([result for result in attempts if result.compared == historic.compared | wanted])
    if exact or not promoted:
        return exact
    earlier = [
        result
        for result in attempts
        if result.verdict and all(result.compared[parent] <= limit for parent, limit in wanted.items())
    ]
    return max(earlier, key=lambda result: [result.compared[p] for p in wanted], default=historic)


def _best(attempts: list[Result]) -> Result | None:
    """The last verdict, which no later error undoes, or else the last error."""
    return max(reversed(attempts), key=lambda result: result.verdict is not None, default=None)

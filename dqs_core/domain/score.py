"""The quality score."""

import math
from collections.abc import Iterable, Mapping
from fractions import Fraction

from dqs_core.domain.policy import Rule
from dqs_core.domain.verdict import Finding, Outcome, Result

WEIGHTS = {"critical": Fraction(1), "error": Fraction(1, 2), "warning": Fraction(1, 5)}


def score(rules: Iterable[Rule], results: Mapping[str, Result]) -> float | None:
    """From 0 to 100: the mean of pass rates, weighted by severity. None without verdicts."""
    rates = [
        (WEIGHTS[rule.severity], _pass_rate(result.verdict.finding))
        for rule in rules
        if (result := results.get(rule.fingerprint)) and result.verdict
    ]
    if not rates:
        return None
    return float(100 * sum(weight * rate for weight, rate in rates) / sum(weight for weight, _ in rates))


def rounded(score: float | None) -> float | None:
    """For showing: rounded down, so that only a perfect score reads 100."""
    return None if score is None else math.floor(round(score * 100, 9)) / 100


def _pass_rate(finding: Finding) -> Fraction:
    if finding.violations is not None and finding.rows:
        return 1 - Fraction(min(finding.violations, finding.rows), finding.rows)  # a query can give more
    return Fraction(finding.outcome == Outcome.PASS)

"""Probes for the assertions that count violating rows."""

from collections import Counter
from collections.abc import Sequence

from dqs_core.domain.assertions import CountingAssertion, References, RowAssertion, Unique
from dqs_core.domain.options import listed, parse_sql
from dqs_core.domain.schema import MissingColumnError
from dqs_core.domain.snapshot import Table
from dqs_core.domain.verdict import Finding, Outcome
from dqs_core.planning.binder import Binder
from dqs_core.planning.coercion import unify
from dqs_core.planning.faults import fault_of
from dqs_core.planning.measures import SAMPLE_ROWS, Lookup, Measure, Need, Partial, Repeats, States
from dqs_core.planning.scope import Judgement, Probe, Scope, scalar
from dqs_core.planning.tree import FALSE, TRUE, Column, Tree, all_of, any_of, columns_in, present, test


def probe_rows(assertion: RowAssertion, scope: Scope, binder: Binder) -> Probe:
    condition = binder.condition(assertion.condition())
    broken = test("not", test("is_true", condition)) if assertion.nulls == "fail" else test("is_false", condition)
    violation = all_of(scope.rows, any_of(broken, fault_of(condition), scope.doubtful))
    return _counting_probe(assertion, scope, list(columns_in(condition)), [(violation, None)])


def probe_unique(assertion: Unique, scope: Scope, binder: Binder) -> Probe:
    key = [scalar(binder.column(name), "a key") for name in listed(assertion.columns)]
    comparable, excluded = _split_by_key(assertion, scope, key)
    return _counting_probe(assertion, scope, key, excluded, Repeats(tuple(key), comparable, scope.groups))


def probe_references(assertion: References, scope: Scope, binder: Binder, parent: Table, of_parent: Binder) -> Probe:
    key = [binder.column(name) for name in listed(assertion.columns)]
    try:
        targets = [of_parent.column(name) for _, name in assertion.targets()]
        narrowed = of_parent.condition(parse_sql(assertion.parent_where)) if assertion.parent_where else TRUE
    except MissingColumnError as missing:
        prefix = f"{assertion.parents()[0]}."
        raise MissingColumnError(prefix + missing.column, missing.nearest and prefix + missing.nearest) from None
    pairs = [unify(pair, binder.timezone) for pair in zip(key, targets, strict=True)]
    lookup = Lookup(
        parent,
        parent_key=tuple(pair[1] for pair in pairs),
        parent_scope=all_of(narrowed, test("not", fault_of(narrowed))),
        child_key=tuple(pair[0] for pair in pairs),
    )
    comparable, excluded = _split_by_key(assertion, scope, key)
    return _counting_probe(assertion, scope, key, [*excluded, (comparable, lookup)])


Violations = Sequence[tuple[Tree, Lookup | None]]


def _split_by_key(assertion: CountingAssertion, scope: Scope, key: Sequence[Column]) -> tuple[Tree, Violations]:
    """The rows whose keys are compared, and those that are violations without that."""
    whole = all_of(*map(present, key))
    certain = TRUE if scope.doubtful is FALSE else test("not", scope.doubtful)
    broken = any_of(scope.doubtful, all_of(scope.rows, test("not", whole)) if assertion.nulls == "fail" else FALSE)
    return all_of(scope.rows, certain, whole), [] if broken is FALSE else [(broken, None)]


def _counting_probe(
    assertion: CountingAssertion,
    scope: Scope,
    columns: Sequence[Column],
    violations: Violations,
    repeats: Repeats | None = None,
) -> Probe:
    """`violations` and `repeats` each blame rows that the others do not."""
    counts = [Measure("count", rows, scope.groups, lookup=lookup) for rows, lookup in violations]
    firsts = [Measure("first", rows, scope.groups, lookup=lookup) for rows, lookup in violations]
    warn, fail = assertion.tolerances()

    def finding(violations: int, rows: int) -> Finding:
        if fail.exceeded_by(violations, rows):
            return Finding(Outcome.FAIL, rows, violations)
        return Finding(Outcome.WARN if warn and warn.exceeded_by(violations, rows) else Outcome.PASS, rows, violations)

    def judge(states: States) -> Judgement:
        sizes = scope.sizes(states)
        counted: list[Partial] = [states.of(count) for count in counts]
        located: list[Partial] = [states.of(first) for first in firsts]
        if repeats:
            counted.append(states.repeated(repeats).rows)
            located.append(states.repeated(repeats).places)
        totals = sum(map(Counter, counted), Counter())
        summary, worst = scope.summarise({group: finding(totals[group], rows) for group, rows in sizes.items()})
        places = [place for group in worst[:SAMPLE_ROWS] for part in located for place in part.get(group, [])]
        return Judgement(summary, tuple(places[:SAMPLE_ROWS]))

    needs: tuple[Need, ...] = (scope.count(scope.rows), *counts, *firsts, *([repeats] if repeats else []))
    return Probe(needs, judge, (*columns, *columns_in(*scope.groups, scope.rows)))

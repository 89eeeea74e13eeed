"""Compiles an assertion for one version."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from dqs_core.domain.assertions import Assertion, Freshness, Metric, References, RowAssertion, Unique
from dqs_core.domain.errors import EvaluationError
from dqs_core.domain.schema import MissingColumnError, Schema
from dqs_core.domain.snapshot import Table
from dqs_core.domain.verdict import Finding, Outcome
from dqs_core.planning.binder import Binder
from dqs_core.planning.counting import probe_references, probe_rows, probe_unique
from dqs_core.planning.measures import Measure
from dqs_core.planning.metrics import probe_freshness, probe_metric
from dqs_core.planning.scope import Judgement, Probe, Scope
from dqs_core.planning.tree import TRUE

ROW_COUNT = Measure("count", TRUE)


@dataclass(frozen=True)
class Compiled:
    """A probe that does not use `as_of` serves every version with the same schema and parents."""

    probe: Probe
    uses_as_of: bool
    missing: MissingColumnError | None = None


def compile_assertion(
    assertion: Assertion, schema: Schema, timezone: str, as_of: datetime, parents: Mapping[str, Table]
) -> Compiled:
    """Raises EvaluationError if the assertion does not fit the schema's types. A missing column fails."""
    binder = Binder(schema, timezone, as_of)
    of_parents = {name: Binder(table.schema, timezone, as_of) for name, table in parents.items()}
    try:
        scope = Scope.of(assertion, binder)
        match assertion:
            case RowAssertion():
                probe = probe_rows(assertion, scope, binder)
            case Unique():
                probe = probe_unique(assertion, scope, binder)
            case References():
                (parent,) = assertion.parents()
                probe = probe_references(assertion, scope, binder, parents[parent], of_parents[parent])
            case Metric():
                probe = probe_metric(assertion, scope, binder)
            case Freshness():
                probe = probe_freshness(assertion, scope, binder)
            case _:
                raise EvaluationError(f"{type(assertion).__name__} is no kind that DQS can evaluate")
    except MissingColumnError as missing:
        finding = Finding(Outcome.FAIL, detail={"missing_column": missing.column, "nearest": missing.nearest})
        return Compiled(Probe((), lambda _: Judgement(finding)), uses_as_of=False, missing=missing)
    return Compiled(probe, any(each.used_as_of for each in (binder, *of_parents.values())))

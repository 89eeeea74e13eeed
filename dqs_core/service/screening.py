"""Counts the rows that quarantine would take: of the version, and of each commit that brought them.

The counts are recorded like verdicts, and the ceiling is applied when a state is decided.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from typing import Any

from dqs_core.domain.dossier import screened_since
from dqs_core.domain.errors import EvaluationError, GoneError, UnreadableError
from dqs_core.domain.gate import Standing
from dqs_core.domain.policy import PREVIOUS
from dqs_core.domain.probation import LOOKBACK
from dqs_core.domain.quarantine import breach, screening_key, to_quarantine
from dqs_core.domain.snapshot import DataFile, Position, Table, Version
from dqs_core.domain.verdict import Finding, Outcome, Question, Result, Verdict
from dqs_core.service.cases import Case
from dqs_core.service.offenders import Offenders
from dqs_core.service.ports import Session
from dqs_core.service.sources import load_snapshot, open_source
from dqs_core.service.workspace import Workspace


def screenings(
    workspace: Workspace, session: Session, standing: Standing, case: Case, trigger: str, *, for_gate: bool
) -> Iterator[Result]:
    """History's, and then the gate's if that differs."""
    version, pointer, policy = case.version, standing.pointer, standing.policy
    views: dict[bool, Mapping[str, Position] | None] = {True: None}
    if for_gate and (pointer is None or pointer.position <= version.position):
        views[False] = standing.compared_by_gate(version.position)
    asked = []
    for historic, gate in views.items():
        results = {r.fingerprint: r for r in case.results(trigger) if r.historic or not historic}
        failures = to_quarantine(policy.rules, results)
        if not failures or case.snapshot is None or breach(policy, case.rows or 0, failures, None):
            continue
        since = screened_since(version, gate, promoted=pointer is not None and pointer.position == version.position)
        inputs = {"since": since and since.number}
        question = Question(version.dataset, version.number, case.snapshot.digest, screening_key(failures), inputs)
        if question in asked:
            continue
        asked.append(question)
        with workspace.store.reading() as ledger:
            verdict, error = ledger.verdicts([question.key]).get(question.key), None
        try:
            verdict = verdict or Verdict(question, _screen(workspace, session, standing, case, failures, since))
        except (EvaluationError, UnreadableError) as cause:
            error = str(cause)
        yield Result(question.fingerprint, {PREVIOUS: since} if since else {}, historic, trigger, verdict, error)


def _screen(
    workspace: Workspace,
    session: Session,
    standing: Standing,
    case: Case,
    failures: Mapping[str, Verdict],
    since: Position | None,
) -> Finding:
    assert case.snapshot is not None
    table, asked = case.snapshot.table, case.asked()
    probes = {key: probe for key, verdict in failures.items() if (probe := asked[verdict.question.key].probe)}
    offenders = Offenders(workspace, session, table, probes, standing.policy.time_limit_seconds)
    present = offenders.contents(table.files)
    worst: dict[str, Any] | None = None
    for version, added, removed in _commits(workspace, standing, case.version, table, since):
        # A row that a commit only carried over from a file that it replaced is not new, and one since repaired is gone.
        if new := ((offenders.contents(added) - offenders.contents(removed)) & present).total():
            rows = offenders.rows_in(added)
            if worst is None or Fraction(new, rows) > Fraction(worst["new"], worst["rows"]):
                worst = {"version": version.number, "new": new, "rows": rows}
    return Finding(Outcome.WARN, case.rows, present.total(), detail={"worst_commit": worst})


def _commits(
    workspace: Workspace, standing: Standing, last: Version, table: Table, since: Position | None
) -> Iterator[tuple[Version, list[DataFile], list[DataFile]]]:
    """Each with the files that it added, and those that it removed. Without `since`, those of the lookback."""
    with workspace.store.reading() as ledger:
        since_lookback = since is None and ledger.version_at(
            last.dataset, last.generation, last.committed_at - LOOKBACK
        )
        start = since or (since_lookback.position if since_lookback else Position(last.generation, 0))
        versions = ledger.versions(last.dataset, min(start, last.position), last.number)
    source = open_source(workspace, last.dataset, standing.policy)
    before: Table | None = None
    for version in versions:
        try:
            own = table if version == last else load_snapshot(source, version).table
        except UnreadableError as error:
            # Taking two commits for one would dilute a bad one. Plain files are always overwritten, and whole.
            if since and version.logged:
                raise GoneError(
                    f"version {version.number} is needed, but {error}; repair the rows, or override"
                ) from None
            continue
        earlier, held = set(before.files if before else ()), set(own.files)
        is_baseline = before is None and version.position == start and bool(since or since_lookback)
        if not is_baseline and _fits(own, table):
            removed = [file for file in before.files if file not in held] if before and _fits(before, table) else []
            yield version, *_written([file for file in own.files if file not in earlier], removed)
        before = own


def _fits(earlier: Table, table: Table) -> bool:
    """Whether its files can be read as the table's. If not, the commit that replaced them answers for their rows."""
    kept = not set(earlier.files).isdisjoint(table.files)
    old, new = ({(field.stored_as, field.type) for field in each.schema} for each in (earlier, table))
    return kept or (old <= new and earlier.partition_columns == table.partition_columns)


def _written(added: list[DataFile], removed: list[DataFile]) -> tuple[list[DataFile], list[DataFile]]:
    """A file that only lost rows to a deletion vector was not written, so it must not dilute those that were."""
    paths = {file.path for file in removed}
    thinned = {file.path for file in added if file.deleted} & paths
    return [f for f in added if f.path not in thinned], [f for f in removed if f.path not in thinned]

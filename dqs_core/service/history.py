"""A table's past under today's assertions: the timeline, and the corruption windows."""

from dataclasses import dataclass, replace
from datetime import datetime

from dqs_core.domain.decision import State
from dqs_core.domain.errors import UsageError
from dqs_core.domain.gate import Standing
from dqs_core.domain.iceberg import snapshot_id_of
from dqs_core.domain.windows import (
    Exposure,
    Gap,
    Window,
    exposures,
    find_windows,
    gaps_in,
    marks_by_rule,
    marks_by_state,
)
from dqs_core.service.index import history_of
from dqs_core.service.observation import observe
from dqs_core.service.ports import Ledger
from dqs_core.service.reports import VerdictReport, report_on
from dqs_core.service.revisions import coming_policy, rule_named
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class TimelineEntry:
    version: int
    committed_at: datetime
    operation: str | None
    state: State
    score: float | None
    rows: int | None
    promoted: tuple[Exposure, ...]
    reasons: tuple[str, ...]
    verdicts: tuple[VerdictReport, ...]
    snapshot_id: str | None = None


@dataclass(frozen=True)
class History:
    dataset: str
    versions: tuple[TimelineEntry, ...]


@dataclass(frozen=True)
class Windows:
    """`gaps` are all the versions of which nothing can be said, so no window is not the same as clean."""

    dataset: str
    assertion: str | None
    windows: tuple[Window, ...]
    gaps: tuple[Gap, ...]
    predate_column: tuple[int, ...]


def _known(workspace: Workspace, dataset: str) -> tuple[Standing, int, int]:
    """The standing, generation and newest version. What was recorded outlives the table."""
    sighting = observe(workspace, dataset)
    latest = sighting.standing.latest
    return sighting.standing, *(latest.version if latest else sighting.latest).position


def history(workspace: Workspace, dataset: str, limit: int | None = None) -> History:
    if limit is not None and limit < 1:
        raise UsageError("the limit is a number of versions, from 1")
    standing, generation, newest = _known(workspace, dataset)
    with workspace.store.reading() as ledger:
        dossiers = history_of(ledger, standing, 0 if limit is None else max(0, newest - limit + 1))
        served = list(exposures(ledger.moves(dataset), workspace.now()))
    entries = []
    for dossier in dossiers:
        version, report = dossier.version, report_on(dossier, standing.policy)
        entries.append(
            TimelineEntry(
                version=version.number,
                committed_at=version.committed_at,
                operation=version.operation,
                state=report.state,
                score=report.score,
                rows=report.rows,
                promoted=tuple(exposure for at, exposure in served if at == (generation, version.number)),
                reasons=report.reasons,
                verdicts=report.verdicts,
                snapshot_id=snapshot_id_of(version),
            )
        )
    return History(dataset, tuple(entries))


def windows(workspace: Workspace, dataset: str, assertion: str | None = None) -> Windows:
    """The runs of versions that fail one assertion or, without one, that are `bad`."""
    if assertion is not None:
        rule_named(dataset, coming_policy(workspace, dataset), assertion)
    standing = _known(workspace, dataset)[0]
    with workspace.store.reading() as ledger:
        return windows_of(ledger, standing, assertion)


def windows_of(ledger: Ledger, standing: Standing, assertion: str | None = None) -> Windows:
    # A suppression lets a fault through; it must not hide one.
    lasting = (waiver for waiver in standing.policy.waivers if waiver.kind != "suppression")
    standing, dataset = replace(standing, policy=standing.policy.under(lasting)), standing.dataset
    dossiers, moves = history_of(ledger, standing), ledger.moves(dataset)
    reads = ledger.reads(dataset, standing.latest.version.generation) if standing.latest else []
    if assertion is None:
        marks = marks_by_state(dossiers, standing.policy)
    else:
        marks = marks_by_rule(dossiers, rule_named(dataset, standing.policy, assertion))
    versions = {dossier.version.number: dossier.version for dossier in dossiers}
    return Windows(
        dataset,
        assertion,
        tuple(find_windows(versions, marks, moves, reads, ledger.now)),
        tuple(gaps_in(marks)),
        tuple(number for number, mark in marks.items() if mark == "predates_column"),
    )

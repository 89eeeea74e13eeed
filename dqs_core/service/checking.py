"""Checks one version of a dataset."""

from dataclasses import replace

from dqs_core.domain.snapshot import Position
from dqs_core.service.evaluation import Request, evaluate
from dqs_core.service.index import find_standing, refresh_with_children
from dqs_core.service.lookup import check_number, refuse_beyond_newest, verdicts
from dqs_core.service.observation import inspect, observe, observe_all
from dqs_core.service.reports import Report, unknown_report
from dqs_core.service.revisions import coming_policy
from dqs_core.service.workspace import Workspace


def check(
    workspace: Workspace, dataset: str, version: int | None, request: Request, *, as_candidate: bool = False
) -> Report:
    require_version(workspace, dataset, version)
    sighting = observe(workspace, dataset)
    if sighting.problem:
        return unknown_report(dataset, version, f"the table cannot be read: {sighting.problem}")
    standing, head = sighting.standing, sighting.latest
    at = Position(head.generation, head.number if version is None else version)
    if standing.promoted and standing.promoted.version.position != at:
        standing = inspect(workspace, standing, standing.promoted)
    with workspace.store.reading() as ledger:
        versions = ledger.versions(dataset, at, at.number)
    evaluate(workspace, standing, versions, request)
    return verdicts(workspace, dataset, at.number, as_candidate=as_candidate)


def require_version(workspace: Workspace, dataset: str, version: int | None) -> None:
    """Refuses a version that the table has not reached, before anything is recorded."""
    check_number(version)
    if version is not None:
        refuse_beyond_newest(workspace, dataset, coming_policy(workspace, dataset).location, version)


def draft_of(workspace: Workspace, dataset: str) -> Workspace:
    """A workspace that records nothing and knows no probation, but compares with the promoted parents."""
    draft = replace(workspace, store=workspace.store.scratch(), cache=workspace.cache.read_only())
    parents = workspace.definition(dataset).policy({}).parents
    for name, sighting in observe_all(draft, [parent for parent in parents if parent != dataset]).items():
        with workspace.store.reading() as ledger:
            real = find_standing(ledger, name)
        if real is None or real.pointer is None or real.replaced or sighting.problem:
            continue
        at = Position(sighting.latest.generation, real.pointer.position.number)
        with draft.store.writing() as ledger:
            if ledger.versions(name, at, at.number):
                ledger.add_move(replace(real.pointer, position=at, guarded=False))
                refresh_with_children(ledger, name)
    return draft

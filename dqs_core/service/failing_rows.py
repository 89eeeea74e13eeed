"""Streams every row that fails an assertion."""

from typing import TYPE_CHECKING

from dqs_core.domain.errors import UnreadableError, UsageError
from dqs_core.domain.schema import Schema
from dqs_core.planning.tree import Column
from dqs_core.service.checking import find_version
from dqs_core.service.inquiry import Inquirer
from dqs_core.service.offenders import blaming_probe
from dqs_core.service.revisions import coming_policy, rule_named
from dqs_core.service.sources import load_snapshot, open_source
from dqs_core.service.workspace import Workspace

if TYPE_CHECKING:
    import pyarrow as pa

REASON = "dqs_reason"


def failing_rows(workspace: Workspace, dataset: str, assertion: str, number: int | None) -> "pa.RecordBatchReader":
    """The rows that the assertion's verdict counts, whether or not its tolerance bears them. It judges nothing."""
    rule_named(dataset, coming_policy(workspace, dataset), assertion)
    standing, version = find_version(workspace, dataset, number)
    at = version.position
    try:
        snapshot = load_snapshot(open_source(workspace, dataset, standing.policy), version)
    except UnreadableError as error:
        raise UnreadableError(f"version {at.number} of {dataset} cannot be read: {error}") from None
    # As in a report, the newest and the promoted version are seen as the gate sees them.
    current = any(each and each.version == version for each in (standing.latest, standing.promoted))
    inquirer = Inquirer(workspace, standing, [rule_named(dataset, standing.policy, assertion)], for_gate=current)
    *_, inquiry = inquirer.about(version, snapshot)
    probe, table, engine = inquiry.probe, snapshot.table, workspace.embedded()
    if probe is None:
        raise UnreadableError(f"{assertion} is in error: {inquiry.error}")
    with engine.session(standing.policy.time_limit_seconds) as session:
        probe = blaming_probe(session, workspace.cache, table, probe)
    if not probe.blames:
        cause = probe.missing or "it judges the version as a whole"
        raise UsageError(f"{assertion} blames no rows: {cause}; `dqs check {dataset}` shows what it saw")
    columns = [(field.name, Column((field,))) for field in table.schema]
    return engine.blamed(table, columns, probe.blames, _unused(REASON, table.schema))


def _unused(name: str, schema: Schema) -> str:
    return _unused(f"_{name}", schema) if any(field.name.casefold() == name for field in schema) else name

"""Visits to a table in a database. Each is one transaction, recorded as a version for its verdicts to bind to."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from dqs_core.domain.canonical import digest
from dqs_core.domain.databases import address_of
from dqs_core.domain.errors import UnreadableError
from dqs_core.domain.gate import Look, Standing
from dqs_core.domain.policy import Policy
from dqs_core.domain.snapshot import VISIT, Snapshot, Table, Version
from dqs_core.service.index import refresh
from dqs_core.service.observation import Sighting, observe
from dqs_core.service.ports import Ledger
from dqs_core.service.workspace import Workspace

_HALF_AN_ID = 32
_PAUSE_AFTER_OUTAGE_SECONDS = 60


@contextmanager
def visiting(workspace: Workspace, dataset: str) -> Iterator[tuple[Workspace, Sighting]]:
    """A sighting, and a workspace in which its latest version can be read. Any other table is only observed."""
    sighting = observe(workspace, dataset)
    policy, started = sighting.standing.policy, workspace.now()
    if not policy.in_database:
        yield workspace, sighting
        return
    address, seconds, others = address_of(policy.location), policy.time_limit_seconds, workspace.open_database
    defined = workspace.definitions()
    parents = [defined[name].location for name in policy.parents if name in defined]
    together = [location for location in (policy.location, *parents) if address_of(location) == address]
    with ExitStack() as stack:
        try:
            held = stack.enter_context(workspace.open_database(address).holding(together, seconds))
            table = held.describe(policy.location, seconds)
        except UnreadableError as error:
            with workspace.store.writing() as ledger:
                ledger.put_looks([Look(dataset, started, str(error))])
            sighting = Sighting(sighting.standing, str(error))
        else:
            with workspace.store.writing() as ledger:
                ledger.add_versions([version := _next_version(ledger, sighting.standing, table)])
                ledger.put_looks([Look(dataset, started)])
                sighting = Sighting(refresh(ledger, dataset), None)
            workspace = replace(
                workspace,
                visit=Snapshot(version.number, version.commit_id, str(version.commit_id), table),
                cache=workspace.cache.empty(),  # nothing that a visit measures will be asked again
                open_database=lambda own: held if own == address else others(own),
            )
        yield workspace, sighting


def _next_version(ledger: Ledger, standing: Standing, table: Table) -> Version:
    """Its id begins with the source's, since another table begins another generation."""
    head = ledger.head(standing.dataset)
    generation, number = (head.generation + 1 if head else 1), 0
    if head and _is_of_source(head, standing.policy):
        generation, number = head.generation, head.number + 1
    id = digest(standing.policy.source)[:_HALF_AN_ID] + digest(table.files[0].key)[:_HALF_AN_ID]
    return Version(standing.dataset, generation, number, id, ledger.now, ledger.now, True, VISIT, logged=False)


def _is_of_source(version: Version, policy: Policy) -> bool:
    return version.is_visit and str(version.commit_id).startswith(digest(policy.source)[:_HALF_AN_ID])


def is_visit_due(workspace: Workspace, standing: Standing) -> bool:
    """Halfway to being stale, or as soon as something is asserted that the last visit did not try."""
    policy, latest = standing.policy, standing.latest
    with workspace.store.reading() as ledger:
        look = ledger.look(standing.dataset)
    if look is None or (workspace.now() - look.looked_at).total_seconds() >= policy.stale_after_seconds / 2:
        return True
    if look.problem:
        return (workspace.now() - look.looked_at).total_seconds() >= _PAUSE_AFTER_OUTAGE_SECONDS
    if latest is None or not _is_of_source(latest.version, policy):
        return True
    return latest.rows is not None and latest.lacks_result(policy.rules)

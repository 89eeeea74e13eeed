"""Works out which versions of an upstream dataset each version of a downstream one was made from."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime

from dqs_core.domain.gate import Read
from dqs_core.domain.lineage.suspects import Basis
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.values import to_micros
from dqs_core.domain.windows import promoted_at
from dqs_core.service.lineage.nodes import Node, describe, node_of
from dqs_core.service.ports import Ledger


@dataclass(frozen=True)
class Link:
    """To a table one hop away. It is `gated` if every way there leads through the gate."""

    table: str
    datasets: tuple[str, ...]
    gated: bool
    in_graph: bool = True


@dataclass(frozen=True)
class Reading:
    version: Version
    read: int
    through_the_gate: bool
    basis: Basis


def links_from(ledger: Ledger, dataset: str) -> list[Link]:
    """A view holds no rows, so it is no hop. A consumer that is named like a dataset is taken to write that."""
    start, graph = node_of(ledger, dataset), ledger.lineage.graph
    gated: dict[str, bool] = {}
    nodes: dict[str, Node] = {}
    seen, pending = {(start, False)}, [(start, False)]
    while pending:
        source, behind_gate = pending.pop()
        edges = [edge for edge in graph.edges(None, source) if edge.target != start]
        nodes |= describe(ledger, {edge.target for edge in edges}) if edges else {}
        for edge in edges:
            if nodes[edge.target].kind != "view":
                gated[edge.target] = gated.get(edge.target, True) and (behind_gate or edge.gated)
            elif (onwards := (edge.target, behind_gate or edge.gated)) not in seen:
                seen.add(onwards)
                pending.append(onwards)
    links = [Link(table, nodes[table].datasets, gated[table]) for table in sorted(gated)]
    linked = {dataset, *(name for link in links for name in link.datasets)}
    named = (name for name in sorted(set(ledger.consumers(dataset)) - linked) if ledger.revision(name))
    return [*links, *(Link(node_of(ledger, name), (name,), gated=True, in_graph=False) for name in named)]


def datasets_read_by(ledger: Ledger, dataset: str) -> list[str]:
    """Those one hop upstream, again looking through views."""
    found: list[str] = []
    seen = views = {node_of(ledger, dataset)}
    while fresh := {far for _, far, _ in ledger.lineage.graph.step(views, False, None)} - seen:
        seen, nodes = seen | fresh, describe(ledger, fresh).values()
        found += (name for node in nodes for name in node.datasets)
        views = {node.name for node in nodes if node.kind == "view"}
    return sorted(found)


def readings(ledger: Ledger, upstream: Version, link: Link, dataset: str, since: datetime) -> Iterator[Reading]:
    """For the data-changing versions of `dataset` from then on. `upstream` is any version of its present table."""
    if (head := ledger.head(dataset)) is None:
        return
    reads, moves = ledger.reads(upstream.dataset, upstream.generation), ledger.moves(upstream.dataset)
    in_runs, reported = _reads_by_version(ledger, head, reads), _reported(ledger, upstream.dataset, link.table, since)
    own_names = {dataset, *filter(None, [ledger.lineage.graph.facts([link.table]).get(link.table, {}).get("asset")])}
    by_name = [read for read in reads if not own_names.isdisjoint(read.consumer.split(", "))]
    before = ledger.version_at(dataset, head.generation, since)
    before = before and ledger.last_change(dataset, Position(head.generation, before.number - 1))
    for version in ledger.versions(dataset, Position(head.generation, before.number + 1 if before else 0), head.number):
        if not version.changes_data:
            continue
        at, recent = version.committed_at, (r for r in by_name if before is None or before.committed_at < r.read_at)
        if recorded := in_runs.get(version.number) or [read for read in recent if read.read_at <= at]:
            yield from (Reading(version, read.position.number, True, "recorded_read") for read in recorded)
        elif version.number in reported:
            yield from (Reading(version, read, False, "recorded_read") for read in reported[version.number])
        elif link.in_graph:
            if (move := promoted_at(moves, at)) and move.position.generation == upstream.generation:
                yield Reading(version, move.position.number, True, "time")
            if not link.gated and (newest := ledger.version_at(upstream.dataset, upstream.generation, at)):
                yield Reading(version, newest.number, False, "time")
        before = version


def _reads_by_version(ledger: Ledger, head: Version, reads: list[Read]) -> dict[int, list[Read]]:
    """Those of the step that wrote each version or, where that cannot be told, of its whole run."""
    by_run = defaultdict(list)
    found: dict[int, list[Read]] = defaultdict(list)
    for read in reads:
        by_run[read.run_id].append(read)
    for write in ledger.writes(head.dataset, head.generation):
        in_run = by_run.get(write.run_id, [])
        found[write.position.number] += [r for r in in_run if write.producer in r.consumer.split(", ")] or in_run
    return found


def _reported(ledger: Ledger, upstream: str, table: str, since: datetime) -> dict[int, set[int]]:
    """From OpenLineage runs that name the version of both their input and their output."""
    graph, source = ledger.lineage.graph, node_of(ledger, upstream)
    aliases = graph.aliases([source, table])
    found: dict[int, set[int]] = defaultdict(set)

    def versions(uses: set[tuple[str, str]], of: str) -> set[int]:
        return {int(v) for name, v in uses if (name == of or name in aliases.get(of, ())) and v.isdecimal()}

    for run in graph.runs_writing(table, to_micros(since)):
        for written in versions(run.outputs, table) if (read := versions(run.inputs, source)) else ():
            found[written] |= read
    return found

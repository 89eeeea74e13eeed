"""Works out which versions of an upstream dataset each version of a downstream one was made from."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from dqs_core.domain.gate import Read
from dqs_core.domain.lineage.accounts import Edge
from dqs_core.domain.lineage.suspects import Basis
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.values import from_micros, to_micros
from dqs_core.domain.windows import promoted_at
from dqs_core.service.lineage.nodes import describe, node_of
from dqs_core.service.ports import Ledger


@dataclass(frozen=True)
class Link:
    """To a table one hop away, now or in the past. It is `gated` if every way there leads through the gate."""

    table: str
    datasets: tuple[str, ...]
    gated: bool
    is_current: bool


@dataclass(frozen=True)
class Reading:
    version: Version
    read: int
    through_the_gate: bool
    basis: Basis


def links_from(ledger: Ledger, dataset: str) -> list[Link]:
    """A consumer that is named like a dataset is taken to write that."""
    graph = ledger.lineage.graph
    ever, now = _fed(ledger, dataset, graph.edges_ever), _fed(ledger, dataset, partial(graph.edges, None))
    nodes = describe(ledger, ever) if ever else {}
    links = [
        Link(table, tuple(name for name in nodes[table].datasets if name != dataset), ever[table], table in now)
        for table in sorted(ever)
    ]
    links = [link for link in links if link.datasets or dataset not in nodes[link.table].datasets]
    linked = {dataset, *(name for link in links for name in link.datasets)}
    named = (name for name in sorted(set(ledger.consumers(dataset)) - linked) if ledger.revision(name))
    return [*links, *(Link(node_of(ledger, name), (name,), gated=True, is_current=False) for name in named)]


def was_linked(ledger: Ledger, dataset: str, link: Link, at: datetime) -> bool:
    """Lineage that was only declared afterwards counts too."""
    return link.is_current or link.table in _fed(ledger, dataset, partial(ledger.lineage.graph.edges, to_micros(at)))


def _fed(ledger: Ledger, dataset: str, edges_from: Callable[[str], list[Edge]]) -> dict[str, bool]:
    """The tables one hop away, and whether each is gated. A view holds no rows, so it is no hop."""
    gated: dict[str, bool] = {}
    pending = [(node_of(ledger, dataset), False)]
    seen = set(pending)
    while pending:
        source, behind_gate = pending.pop()
        edges = edges_from(source)
        nodes = describe(ledger, {edge.target for edge in edges}) if edges else {}
        for edge in edges:
            if nodes[edge.target].kind != "view":
                gated[edge.target] = gated.get(edge.target, True) and (behind_gate or edge.gated)
            elif (onwards := (edge.target, behind_gate or edge.gated)) not in seen:
                seen.add(onwards)
                pending.append(onwards)
    return gated


def datasets_read_by(ledger: Ledger, dataset: str) -> list[str]:
    """Those one hop upstream, again looking through views."""
    found = set(ledger.read_by(dataset))
    seen: set[str] = set()
    views = {node_of(ledger, dataset)}
    while fresh := {far for _, far, _ in ledger.lineage.graph.step(views, False, None)} - seen:
        seen, nodes = seen | fresh, describe(ledger, fresh).values()
        found.update(name for node in nodes for name in node.datasets)
        views = {node.name for node in nodes if node.kind == "view"}
    return sorted(found - {dataset})


def readings(ledger: Ledger, upstream: Version, link: Link, dataset: str, since: datetime) -> Iterator[Reading]:
    """For the data-changing versions of `dataset` from then on. `upstream` is any version of its present table."""
    if (head := ledger.head(dataset)) is None:
        return
    reads, moves = ledger.reads(upstream.dataset, upstream.generation), ledger.moves(upstream.dataset)
    in_runs, reports = _reads_by_version(ledger, head, reads), _reports(ledger, upstream.dataset, link.table, since)
    own_names = {dataset, *filter(None, [ledger.lineage.graph.facts([link.table]).get(link.table, {}).get("asset")])}
    by_name = [read for read in reads if not own_names.isdisjoint(read.consumer.split(", "))]

    def current(start: datetime, end: datetime, *, gated: bool) -> Iterator[tuple[int, bool]]:
        """The versions that a reader could have got in that time, and whether through the gate."""
        served = (promoted_at(moves, start), *(move for move in moves if move.serves and start < move.moved_at <= end))
        yield from ((m.position.number, True) for m in served if m and m.position.generation == upstream.generation)
        first, last = (ledger.version_at(upstream.dataset, upstream.generation, at) for at in (start, end))
        if last and not gated:
            yield from ((number, False) for number in range(first.number if first else 0, last.number + 1))

    def of(version: Version, before: Version | None) -> Iterator[Reading]:
        at = version.committed_at
        recent = [r for r in by_name if (before is None or before.committed_at < r.read_at) and r.read_at <= at]
        runs = [run for run in reports if run.wrote(version)]
        exact = [
            *((read.position.number, True) for read in in_runs.get(version.number) or recent),
            *((number, False) for run in runs if run.written for number in run.read),
        ]
        yield from (Reading(version, *each, "recorded_read") for each in exact)
        yield from (Reading(version, n, False, "time") for run in runs if not run.written for n in run.read)
        if not (exact or any(run.read for run in runs)) and (runs or was_linked(ledger, upstream.dataset, link, at)):
            start = min([at, *(run.started for run in runs)])
            yield from (Reading(version, *each, "time") for each in current(start, at, gated=link.gated))

    before = ledger.version_at(dataset, head.generation, since)
    before = before and ledger.last_change(dataset, Position(head.generation, before.number - 1))
    for version in ledger.versions(dataset, Position(head.generation, before.number + 1 if before else 0), head.number):
        if version.changes_data:
            yield from of(version, before)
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


@dataclass(frozen=True)
class _Report:
    """An OpenLineage run from one table to another, with the versions of each that it names."""

    started: datetime
    ended: datetime
    read: set[int]
    written: set[int]

    def wrote(self, version: Version) -> bool:
        return version.number in self.written if self.written else self.started <= version.committed_at <= self.ended


def _reports(ledger: Ledger, upstream: str, table: str, since: datetime) -> list[_Report]:
    graph, source = ledger.lineage.graph, node_of(ledger, upstream)
    aliases = graph.aliases([source, table])

    def named(uses: set[tuple[str, str]], of: str) -> list[str]:
        return [version for name, version in uses if name == of or name in aliases.get(of, ())]

    def numbers(uses: set[tuple[str, str]], of: str) -> set[int]:
        return {int(version) for version in named(uses, of) if version.isdecimal()}

    return [
        _Report(
            from_micros(run.started), from_micros(run.ended), numbers(run.inputs, source), numbers(run.outputs, table)
        )
        for run in graph.runs_writing(table, to_micros(since))
        if named(run.inputs, source)
    ]

"""Marks the versions that read a corruption window as suspect. A mark stays until a person clears it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from dqs_core.domain.audit import DQS, Act, require_signature
from dqs_core.domain.decision import State, decide
from dqs_core.domain.errors import UsageError
from dqs_core.domain.gate import Standing
from dqs_core.domain.lineage.suspects import CLEARANCE, MARK, Basis, Suspect, suspects_in
from dqs_core.domain.snapshot import Position, Version
from dqs_core.domain.windows import Window, promoted_at
from dqs_core.service.history import windows_of
from dqs_core.service.index import find_standing, history_of, refresh
from dqs_core.service.lineage.nodes import describe, node_of
from dqs_core.service.lineage.questions import Reach, walk_from
from dqs_core.service.lineage.readings import Link, Reading, datasets_read_by, links_from, readings, was_linked
from dqs_core.service.observation import observe, observe_all
from dqs_core.service.ports import Ledger
from dqs_core.service.workspace import Workspace


@dataclass(frozen=True)
class SuspectVersion:
    dataset: str
    version: int
    upstream: str
    read_version: int
    basis: Basis


@dataclass(frozen=True)
class PossiblyAffected:
    name: str
    owner: str | None
    path: tuple[str, ...]


@dataclass(frozen=True)
class BlastRadius:
    """`possibly_affected` are the unguarded tables one hop away, and all that lies beyond those and the suspects."""

    dataset: str
    windows: tuple[Window, ...]
    suspects: tuple[SuspectVersion, ...]
    possibly_affected: tuple[PossiblyAffected, ...]
    cut_off: str | None


@dataclass(frozen=True)
class Suspects:
    suspects: tuple[SuspectVersion, ...]


def blast_radius(workspace: Workspace, dataset: str) -> BlastRadius:
    observe(workspace, dataset)
    mark_suspects(workspace, dataset)
    with workspace.store.reading() as ledger:
        standing, links = find_standing(ledger, dataset), links_from(ledger, dataset)
        assert standing is not None
        windows, start = windows_of(ledger, standing).windows, node_of(ledger, dataset)
        marked = [s for link in links for name in link.datasets for s in _marked(ledger, name) if s.upstream == dataset]
        suspected, served = {each.dataset for each in marked}, any(window.promoted for window in windows)
        paths: dict[str, tuple[str, ...]] = {}
        cut_off = None
        times = [at for window in windows for at in (window.first_bad_at, window.ended_at or ledger.now)]
        for link in links:
            exposed = not link.datasets and (served or not link.gated)
            if suspected.intersection(link.datasets) or (
                exposed and any(was_linked(ledger, dataset, link, at) for at in times)
            ):
                found = walk_from(ledger, link.table, Reach(), downstream=True)
                for node in found.came_from if link.datasets else found.depths:
                    path = (start, *found.path_to(node))
                    paths[node] = min(path, paths.get(node, path), key=len)
                cut_off = cut_off or found.cut_off
        nodes = describe(ledger, paths.keys() - {start}).values()
    possible = sorted(
        (PossiblyAffected(n.name, n.owner, paths[n.name]) for n in nodes), key=lambda p: (len(p.path), p.name)
    )
    return BlastRadius(dataset, windows, tuple(marked), tuple(possible), cut_off)


def mark_around(workspace: Workspace, first: Version, *, failed: bool) -> None:
    """After judging versions from `first` on: their readers, if one `failed`, and they, if they read a bad one."""
    with workspace.store.reading() as ledger:
        upstream = datasets_read_by(ledger, first.dataset)
        before = ledger.last_change(first.dataset, Position(first.generation, first.number - 1)) if upstream else None
        bad = [name for name in upstream if _was_bad(ledger, name, before.committed_at if before else None)]
    for name in [*bad, *[first.dataset] * failed]:
        mark_suspects(workspace, name)


def _was_bad(ledger: Ledger, dataset: str, since: datetime | None) -> bool:
    """Whether any version is bad that has been the newest or the promoted one since then."""
    if (standing := find_standing(ledger, dataset)) is None or standing.latest is None:
        return False
    newest = since and ledger.version_at(dataset, standing.latest.version.generation, since)
    served = since and promoted_at(ledger.moves(dataset), since)
    first = min(newest.number if newest else 0, served.position.number if served else standing.latest.version.number)
    dossiers = (*history_of(ledger, standing, first), *filter(None, [standing.promoted]))
    return any(decide(standing.policy.under(()), each).state == State.BAD for each in dossiers)


def mark_suspects(workspace: Workspace, dataset: str) -> None:
    with workspace.store.reading() as ledger:
        links = [link for link in links_from(ledger, dataset) if link.datasets]
    if not links:
        return
    observe_all(workspace, [name for link in links for name in link.datasets])
    with workspace.store.reading() as ledger:
        standing = find_standing(ledger, dataset)
        found = dict(_tainted(ledger, standing, links)) if standing else {}
    if not any(found.values()):
        return
    with workspace.store.writing() as ledger:
        for name, own in found.items():
            marks = suspects_in(ledger.audit.of(name, [MARK]), with_cleared=True)
            known = {(each.position, each.read_version) for each in marks if each.upstream == dataset}
            if fresh := [each for each in own if (each.version.position, each.read) not in known]:
                bases = {(r.version.number, r.read): r.basis for r in sorted(fresh, key=lambda r: r.basis != "time")}
                versions = sorted((*pair, basis) for pair, basis in bases.items())
                facts = {"upstream": dataset, "generation": fresh[0].version.generation, "versions": versions}
                ledger.audit.add(Act(name, MARK, DQS, f"made from bad versions of {dataset}", facts))
                refresh(ledger, name)


def _tainted(ledger: Ledger, standing: Standing, links: Sequence[Link]) -> Iterator[tuple[str, list[Reading]]]:
    if not (standing.latest and (windows := windows_of(ledger, standing).windows)):
        return
    head, since = standing.latest.version, windows[0].first_bad_at
    served_in_part = {move.position.number: move.held for move in ledger.moves(head.dataset) if move.serves}

    def is_tainted(reading: Reading) -> bool:
        """A reader was spared a version's faults if they all lie in the partitions that were held back."""
        if not any(window.first_bad <= reading.read <= window.last_bad for window in windows):
            return False
        if not (reading.through_the_gate and (held := served_in_part.get(reading.read))):
            return True
        (dossier,) = history_of(ledger, standing, reading.read, reading.read)
        return not ((failing := decide(standing.policy, dossier).held) and held.covers(failing))

    for link in links:
        for name in link.datasets:
            yield name, list(filter(is_tainted, readings(ledger, head, link, name, since)))


def _marks(ledger: Ledger, dataset: str) -> tuple[Suspect, ...]:
    return standing.suspects if (standing := find_standing(ledger, dataset)) else ()


def _shown(dataset: str, mark: Suspect) -> SuspectVersion:
    return SuspectVersion(dataset, mark.position.number, mark.upstream, mark.read_version, mark.basis)


def _marked(ledger: Ledger, dataset: str) -> list[SuspectVersion]:
    return [_shown(dataset, mark) for mark in _marks(ledger, dataset)]


def suspects(workspace: Workspace, datasets: Collection[str]) -> Suspects:
    with workspace.store.reading() as ledger:
        recorded = ledger.datasets()
        found = tuple(each for name in datasets or recorded for each in _marked(ledger, name))
    for name in set(datasets).difference(recorded):
        workspace.definition(name)
    return Suspects(found)


def clear(workspace: Workspace, dataset: str, versions: Collection[int] | None, by: str, reason: str) -> Suspects:
    """By default every mark. Returns those that were cleared."""
    require_signature(by, reason)
    with workspace.store.writing() as ledger:
        chosen = [mark for mark in _marks(ledger, dataset) if not versions or mark.position.number in versions]
        unmarked = set(versions or ()) - {mark.position.number for mark in chosen}
        if unmarked or not chosen:
            subject = f"version {min(unmarked)}" if unmarked else "any version"
            raise UsageError(f"there is no mark on {subject} of {dataset}; `dqs lineage suspects` lists them")
        positions = sorted({mark.position for mark in chosen})
        ledger.audit.add(Act(dataset, CLEARANCE, by, reason, {"positions": positions}))
        refresh(ledger, dataset)
    return Suspects(tuple(_shown(dataset, mark) for mark in chosen))

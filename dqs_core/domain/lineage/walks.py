"""Breadth-first walks. Each node is reached once, by a shortest path, so cycles are safe."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from dqs_core.domain.lineage.names import COLUMN_MARK, table_of

#: The edges from some nodes, each as its near end, its far end, and whether it is by tables only.
Step = Callable[[Collection[str]], Sequence[tuple[str, str, bool]]]


@dataclass(frozen=True)
class Walk:
    """`came_from` gives each node's predecessor, and `edges` run away from the start."""

    depths: dict[str, int]
    came_from: dict[str, str]
    edges: list[tuple[str, str]]
    cut_off: str | None

    def path_to(self, node: str) -> tuple[str, ...]:
        path = [node]
        while path[-1] in self.came_from:
            path.append(self.came_from[path[-1]])
        return tuple(reversed(path))


def walk(start: str, step: Step, depth: int | None, limit: int) -> Walk:
    depths, came_from, edges, frontier = {start: 0}, dict[str, str](), list[tuple[str, str]](), [start]
    leads = _from_columns(step) if COLUMN_MARK in start else lambda nodes: [edge[:2] for edge in step(nodes)]
    hops = 0
    while frontier:
        found, frontier, hops = dict.fromkeys(leads(frontier)), [], hops + 1
        for near, far in found:
            if far in depths:
                # The store gives edges in no set order, so of equally short paths the first by name is kept.
                if depths[far] == hops and near < came_from[far]:
                    came_from[far] = near
            elif depth is not None and hops > depth:
                return Walk(depths, came_from, edges, f"there is more beyond depth {depth}")
            elif len(depths) > limit:
                edges += (edge for edge in found if edge[1] in depths)
                return Walk(
                    depths, came_from, edges, f"there are over {limit:,} nodes; raise the limit, or give a depth"
                )
            else:
                depths[far], came_from[far] = hops, near
                frontier.append(far)
        edges += found
    return Walk(depths, came_from, edges, None)


def _from_columns(step: Step) -> Callable[[Collection[str]], list[tuple[str, str]]]:
    """Where it is not known which columns an edge carries, a column leads to the whole table at its far end."""

    def leads(nodes: Collection[str]) -> list[tuple[str, str]]:
        asked, found = set(nodes), step({*nodes, *map(table_of, nodes)})
        traced = {(near, far) for near, far, tables_only in found if not tables_only}
        untraced: dict[str, list[str]] = {}
        for near, far, _ in found:
            if (near, far) not in traced:
                untraced.setdefault(near, []).append(far)
        fallbacks = [(node, far) for node in nodes if COLUMN_MARK in node for far in untraced.get(table_of(node), ())]
        return [*((near, far) for near, far, _ in found if near in asked), *fallbacks]

    return leads


def as_tree(start: str, came_from: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each node, after the lines that join it to its predecessor."""
    children: dict[str, list[str]] = {}
    for node in sorted(came_from):
        children.setdefault(came_from[node], []).append(node)
    pending = [(start, "", "")]
    while pending:
        node, joint, stem = pending.pop()
        yield joint, node
        for place, child in enumerate(reversed(children.get(node, ()))):
            pending.append((child, stem + ("├─ " if place else "└─ "), stem + ("│  " if place else "   ")))

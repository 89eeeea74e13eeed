"""Finds the node that a person means, and says what is known of nodes."""

from collections.abc import Collection
from dataclasses import dataclass

from dqs_core.domain.errors import UsageError, suggest
from dqs_core.domain.lineage.accounts import Rank
from dqs_core.domain.lineage.names import checked, column_name, identifier_of, table_name
from dqs_core.service.ports import Ledger


@dataclass(frozen=True)
class Node:
    """`datasets` are the guarded ones that it is the table of. `kind` is table, view, asset or exposure."""

    name: str
    kind: str
    owner: str | None
    datasets: tuple[str, ...]
    aliases: tuple[str, ...]


def node_of(ledger: Ledger, dataset: str) -> str:
    return ledger.lineage.graph.canonical([dataset]).get(dataset, dataset)


def find_node(ledger: Ledger, name: str, column: str | None = None) -> str:
    """By any of its names, by its path, or by an ending that only it has."""
    graph = ledger.lineage.graph
    try:
        spellings = (name, table_name(*identifier_of(checked(name))))
        table = next(filter(graph.knows, spellings), None)
    except ValueError as error:
        raise UsageError(str(error)) from None
    alike = {table} if table else {each for each in graph.names_like(name) if each[: -len(name)][-1:] in ("", ".", "/")}
    own = graph.canonical(alike)
    if len(found := {own.get(each, each) for each in alike}) != 1:
        remedy = suggest("", found) if found else "run `dqs check` for a new dataset, or see `dqs lineage export`"
        raise UsageError(f"{'several tables end in' if found else 'lineage knows no table'} {name!r}; {remedy}")
    table = found.pop()
    if column is None:
        return table
    try:
        return column_name(table, column)
    except ValueError as error:
        raise UsageError(str(error)) from None


def describe(ledger: Ledger, tables: Collection[str]) -> dict[str, Node]:
    graph, guarded = ledger.lineage.graph, set(ledger.datasets())
    aliases, facts, nodes = graph.aliases(tables), graph.facts(tables), {}
    for table in tables:
        names, own = aliases.get(table, {}), facts.get(table, {})
        datasets = tuple(name for name, rank in names.items() if rank == Rank.DATASET and name in guarded)
        owners = (revision.enforced.owner for name in datasets if (revision := ledger.revision(name)))
        others = (*(name for name in names if name != table), *filter(None, [own.get("dbt")]))
        kind = "table" if datasets else own.get("kind", "table")
        nodes[table] = Node(table, kind, next(filter(None, owners), own.get("owner")), datasets, others)
    return nodes

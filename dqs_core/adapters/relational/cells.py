"""Some rows as text, for a sample."""

from collections.abc import Sequence

from dqs_core.adapters.relational.relation import ROW, Database, Relation
from dqs_core.domain.snapshot import Table
from dqs_core.domain.values import show
from dqs_core.planning.tree import Column


def fetch_cells(
    database: Database, table: Table, relation: Relation, rows: Sequence[int], columns: Sequence[Column]
) -> dict[int, list[str | None]]:
    """By row number. The table has one file."""
    selected = [
        relation.dialect.fetchable(relation.plain(c), c.type)
        if c.type.is_scalar
        else f"CAST({relation.logical(c)} AS VARCHAR)"
        for c in columns
    ]
    query = f"SELECT {ROW}, {', '.join(selected)} FROM {relation.sql()} WHERE {ROW} IN ({', '.join(map(str, rows))})"
    return {
        row: [show(cell, c.type) for cell, c in zip(found, columns, strict=True)]
        for row, *found in database.fetch(query, table)
    }

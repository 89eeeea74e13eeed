"""The one query behind a served state: whether each standing has changed, and its last look."""

from collections.abc import Collection

from sqlalchemy import Connection, bindparam, select

from dqs_core.adapters.store.tables import looks, standings
from dqs_core.adapters.store.verdicts import in_pieces
from dqs_core.domain.gate import Look

_QUERY = (
    select(standings.c.dataset, standings.c.stamp, looks.c.looked_at, looks.c.problem)
    .outerjoin(looks, looks.c.dataset == standings.c.dataset)
    .where(standings.c.dataset.in_(bindparam("datasets", expanding=True)))
)


def glances(connection: Connection, datasets: Collection[str]) -> dict[str, tuple[str, Look | None]]:
    return {
        row.dataset: (row.stamp, row.looked_at and Look(row.dataset, row.looked_at, row.problem))
        for piece in in_pieces(datasets)
        for row in connection.execute(_QUERY, {"datasets": piece}).all()
    }

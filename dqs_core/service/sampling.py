"""Fetches the few failing rows that a scan pointed at."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from dqs_core.domain.errors import EvaluationError, UnreadableError
from dqs_core.domain.samples import Exposure, Sample, conceal
from dqs_core.domain.snapshot import DataFile, Table
from dqs_core.planning.measures import Place
from dqs_core.planning.tree import Column, key_of
from dqs_core.service.ports import CELLS, Cache, Session

_CONTEXT_COLUMNS = 6
_FILES_AT_ONCE = 2


def take_samples(
    session: Session,
    cache: Cache,
    table: Table,
    wanted: Mapping[str, tuple[Sequence[Column], Sequence[Place]]],
    exposure: Exposure,
) -> dict[str, Sample]:
    """Each file is opened once, and its cells are cached already masked. Any failure only costs the samples."""
    cache = cache.section(CELLS)
    context = [Column((field,)) for field in table.schema[:_CONTEXT_COLUMNS]]
    shown = {key: list({c.key: c for c in (*own, *context)}.values()) for key, (own, _) in wanted.items()}

    def name(row: int, column: Column) -> str:
        return key_of("cell", exposure, row, column.key)

    cells = defaultdict(dict, cache.load({file for _, places in wanted.values() for file, _ in places}))
    rows_lacking: dict[str, set[int]] = defaultdict(set)
    columns_lacking: dict[str, dict[str, Column]] = defaultdict(dict)
    for key, (_, places) in wanted.items():
        for file, row in places:
            if lacking := {column.key: column for column in shown[key] if name(row, column) not in cells[file]}:
                rows_lacking[file].add(row)
                columns_lacking[file] |= lacking

    def fetch(file: DataFile) -> dict[str, str | None]:
        columns = list(columns_lacking[file.key].values())
        rows = session.cells(table, file, sorted(rows_lacking[file.key]), columns)
        return {
            name(row, column): conceal(cell, exposure)
            for row, values in rows.items()
            for column, cell in zip(columns, values, strict=True)
        }

    files = [file for file in table.files if file.key in rows_lacking]
    try:
        with ThreadPoolExecutor(_FILES_AT_ONCE) as pool:
            fetched = {file.key: found for file, found in zip(files, pool.map(fetch, files), strict=True)}
    except (EvaluationError, UnreadableError):
        return {}
    cache.save(fetched)
    for file_key, found in fetched.items():
        cells[file_key] |= found
    return {
        key: Sample(
            tuple(column.name for column in shown[key]),
            tuple(tuple(cells[file].get(name(row, column)) for column in shown[key]) for file, row in places),
            masked=exposure != "clear",
        )
        for key, (_, places) in wanted.items()
    }

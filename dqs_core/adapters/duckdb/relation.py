"""A table's rows as a DuckDB relation, read from exactly the files that the log names."""

import glob
from collections.abc import Callable, Iterable
from typing import Any

from dqs_core.adapters.duckdb.render import (
    as_text,
    from_text,
    literal,
    quote,
    render,
    render_test,
    stored_type,
    string,
    to_plain,
    to_stored,
)
from dqs_core.domain.schema import BOOLEAN, DataType, Field
from dqs_core.domain.snapshot import Table
from dqs_core.planning.tree import Column, Op, PerGroup, Tree, Value

FILE = "file_number"
ROW = "row_number"
_MOST_SHARED = 32  # each adds a level to the query


class Relation:
    """Render expressions first, then ask for `sql`: it reads only the columns that they used.

    Columns are renamed by position, so no name in a table can clash with FILE, ROW or a keyword.
    """

    def __init__(self, table: Table, register: Callable[[Any], str]) -> None:
        self._table, self._register = table, register
        self._aliases = {field.name: f"c{place}" for place, field in enumerate(table.schema)}
        self._used: dict[str, Field] = {}
        self._shared: dict[str, tuple[str, str]] = {}
        self._joined: dict[str, tuple[str, str]] = {}

    def share(self, trees: Iterable[Tree]) -> None:
        """Computes once each value that the trees repeat. DuckDB does not do that across conditions."""
        seen, repeated = set(), {}

        def visit(tree: Tree) -> None:
            if isinstance(tree, PerGroup):  # only conditions use one, and they are never shared
                return
            if tree.key in seen and tree.type != BOOLEAN and (isinstance(tree, Op) or tree.type.is_temporal):
                repeated[tree.key] = tree
            elif not isinstance(tree, Value):
                seen.add(tree.key)
                for argument in tree.arguments if isinstance(tree, Op) else ():
                    visit(argument)

        for tree in trees:
            visit(tree)
        for tree in sorted(repeated.values(), key=lambda tree: tree.size)[:_MOST_SHARED]:
            self._shared[tree.key] = f"s{len(self._shared)}", self.plain(tree)

    def plain(self, tree: Tree) -> str:
        if isinstance(tree, Value):
            return literal(tree.value, tree.type)
        if isinstance(tree, PerGroup):
            return self._per_group(tree)
        if tree.key in self._shared:
            return self._shared[tree.key][0]
        return self._plain_column(tree) if isinstance(tree, Column) else render(tree, self.plain)

    def test(self, tree: Tree) -> str:
        return render_test(tree, self.plain)

    def aliased(self, prefix: str, trees: Iterable[Tree]) -> dict[str, str]:
        return {f"{prefix}{place}": self.plain(tree) for place, tree in enumerate(trees)}

    def logical(self, tree: Tree) -> str:
        """A value in its own type, with the names that the schema gives to nested fields."""
        if not isinstance(tree, Column) or tree.steps[0].name in self._table.partition_columns:
            return to_stored(self.plain(tree), tree.type)
        return _renamed(self._stored_column(tree), tree.type)

    def _per_group(self, tree: PerGroup) -> str:
        if not (tree.groups and tree.values):
            return literal(tree.values.get(()), tree.type)
        if tree.key not in self._joined:
            import pyarrow as pa

            alias, types = f"j{len(self._joined)}", [*(group.type for group in tree.groups), tree.type]
            columns = zip(*((*group, value) for group, value in tree.values.items()), strict=True)
            texts = {
                f"x{i}": pa.array([as_text(v, types[i]) for v in own], pa.string()) for i, own in enumerate(columns)
            }
            typed = {f"{alias}_{i}": from_text(f"x{i}", type) for i, type in enumerate(types)}
            same = " AND ".join(f"{self.plain(g)} IS NOT DISTINCT FROM {alias}_{i}" for i, g in enumerate(tree.groups))
            join = f"LEFT JOIN (SELECT {select_list(typed)} FROM {self._register(pa.table(texts))}) ON {same}"
            self._joined[tree.key] = f"{alias}_{len(tree.groups)}", join
        return self._joined[tree.key][0]

    def _plain_column(self, column: Column) -> str:
        top = column.steps[0]
        if top.name not in self._table.partition_columns:
            return to_plain(self._stored_column(column), column.type)
        self._used[top.name] = top
        return self._aliases[top.name]

    def _stored_column(self, column: Column) -> str:
        top, *inner = column.steps
        self._used[top.name] = top
        return self._aliases[top.name] + "".join(f".{quote(step.stored_as)}" for step in inner)

    def sql(self) -> str:
        files, partitions = self._table.files, self._table.partition_columns
        stored = [field for name, field in self._used.items() if name not in partitions]
        selected = {FILE: "CAST(file_index AS INTEGER)", ROW: "file_row_number"}
        selected |= {self._aliases[field.name]: self._aliases[field.name] for field in stored}
        for field in (field for name, field in self._used.items() if name in partitions):
            values = [literal(file.partition_values[field.name], field.type) for file in files]
            listed = ", ".join([*values, literal(None, field.type)])
            selected[self._aliases[field.name]] = f"([{listed}])[CAST(file_index AS BIGINT) + 1]"
        scan = f"(SELECT {select_list(selected)} FROM {self._scan(stored)})"
        if deleted := self._deleted_rows():
            scan = f"(SELECT * FROM {scan} ANTI JOIN {deleted} USING ({FILE}, {ROW}))"
        for alias, value in self._shared.values():
            scan = f"(SELECT *, {value} AS {alias} FROM {scan})"
        for _, join in self._joined.values():
            scan = f"(SELECT * FROM {scan} {join})"
        return scan

    def _scan(self, fields: list[Field]) -> str:
        if not self._table.files:
            empty = {self._aliases[field.name]: f"CAST(NULL AS {stored_type(field.type)})" for field in fields}
            return f"(SELECT {select_list({'file_index': '0', 'file_row_number': '0'} | empty)} WHERE false)"
        # An explicit schema fills added columns with NULL and widens old types. It may not be empty.
        columns = ", ".join(
            f"{string(field.stored_as) if field.id is None else field.id}: {{name: "
            f"'{self._aliases.get(field.name, 'unused')}', type: {string(stored_type(field.type))}, "
            "default_value: NULL}"
            for field in fields or [Field("\x01", DataType("long"))]
        )
        paths = ", ".join(string(glob.escape(file.path)) for file in self._table.files)
        return f"read_parquet([{paths}], schema=MAP {{{columns}}}, hive_partitioning=false, can_have_nan=true)"

    def _deleted_rows(self) -> str | None:
        vectors = {place: file.deleted for place, file in enumerate(self._table.files) if file.deleted}
        if not vectors:
            return None
        import numpy as np
        import pyarrow as pa

        rows = {place: np.asarray(vector.positions(), dtype=np.int64) for place, vector in vectors.items()}
        files = np.repeat(np.array(list(rows), dtype=np.int32), [len(each) for each in rows.values()])
        return self._register(pa.table({FILE: files, ROW: np.concatenate(list(rows.values()))}))


def select_list(columns: dict[str, str]) -> str:
    return ", ".join(f"{sql} AS {alias}" for alias, sql in columns.items())


def _is_mapped(type: DataType) -> bool:
    return any(field.stored_as != field.name or _is_mapped(field.type) for field in type.fields)


def _renamed(sql: str, type: DataType, depth: int = 0) -> str:
    if not _is_mapped(type):
        return sql
    item = f"item{depth}"
    if type.name == "array":
        return f"list_transform({sql}, lambda {item}: {_renamed(item, type.fields[0].type, depth + 1)})"
    if type.name == "map":
        key, value = (_renamed(f"{item}.{quote(part.name)}", part.type, depth + 1) for part in type.fields)
        return (
            f"map_from_entries(list_transform(map_entries({sql}), lambda {item}: {{'key': {key}, 'value': {value}}}))"
        )
    members = (f"{string(f.name)}: {_renamed(f'({sql}).{quote(f.stored_as)}', f.type, depth)}" for f in type.fields)
    return f"(CASE WHEN {sql} IS NOT NULL THEN {{{', '.join(members)}}} END)"

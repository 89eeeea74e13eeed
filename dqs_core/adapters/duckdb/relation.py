"""How DuckDB reads a table's files."""

import glob
from collections.abc import Mapping

from dqs_core.adapters.duckdb.render import DuckDBDialect, stored_type, string, to_stored
from dqs_core.adapters.relational.dialect import quote, select_list
from dqs_core.adapters.relational.relation import FILE, ROW, Relation
from dqs_core.domain.schema import LONG, DataType, Field
from dqs_core.domain.snapshot import Table
from dqs_core.planning.tree import Column, Tree


class DuckDBRelation(Relation):
    dialect = DuckDBDialect()

    def logical(self, tree: Tree) -> str:
        """A value in its own type, with the names that the schema gives to nested fields."""
        if not isinstance(tree, Column) or self._is_partition(tree):
            return to_stored(self.plain(tree), tree.type)
        return _renamed(self._stored(tree), tree.type)

    def _scan(self, stored: Mapping[str, Field], partitions: Mapping[str, Field]) -> str:
        selected = {FILE: "CAST(file_index AS INTEGER)", ROW: "file_row_number"} | {alias: alias for alias in stored}
        for alias, field in partitions.items():
            values = [*(file.partition_values[field.name] for file in self._table.files), None]
            listed = ", ".join(self.dialect.literal(value, field.type) for value in values)
            selected[alias] = f"([{listed}])[CAST(file_index AS BIGINT) + 1]"
        return f"(SELECT {select_list(selected)} FROM {self._files(stored)})"

    def _files(self, fields: Mapping[str, Field]) -> str:
        if not self._table.files:
            empty = {alias: f"CAST(NULL AS {stored_type(field.type)})" for alias, field in fields.items()}
            return f"(SELECT {select_list({'file_index': '0', 'file_row_number': '0'} | empty)} WHERE false)"
        # An explicit schema fills added columns with NULL and widens old types. It may not be empty.
        columns = ", ".join(
            _declared(alias, field) for alias, field in (fields or {"unused": Field("\x01", LONG)}).items()
        )
        options = f"schema=MAP {{{columns}}}, hive_partitioning=false, can_have_nan=true"
        return f"read_parquet({path_list(self._table)}, {options})"


def _declared(name: str, field: Field) -> str:
    """Nested fields are matched by name, unless an id is all that the files know them by."""
    options = f"name: {string(name)}, type: {string(stored_type(field.type))}, default_value: NULL"
    if (inner := field.type.fields) and all(each.id is not None and not each.physical_name for each in inner):
        options += f", children: MAP {{{', '.join(_declared(each.name, each) for each in inner)}}}"
    return f"{string(field.stored_as) if field.id is None else field.id}: {{{options}}}"


def path_list(table: Table) -> str:
    return f"[{', '.join(string(glob.escape(file.path)) for file in table.files)}]"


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

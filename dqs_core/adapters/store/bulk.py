"""Plain SQL over many rows, without SQLAlchemy's work for each."""

import json
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from sqlalchemy import Connection, Table


class Bulk:
    """In a statement, `?` stands for a value, and `IN ?` takes a collection of names."""

    def __init__(self, connection: Connection) -> None:
        self._connection, self._sqlite = connection, connection.dialect.name == "sqlite"

    def run(self, sql: str, *values: Any) -> list[Any]:
        if self._sqlite:
            sql = sql.replace("IN ?", "IN (SELECT value FROM json_each(?))")
            given = tuple(json.dumps(list(value)) if _is_several(value) else value for value in values)
        else:
            sql = sql.replace("IN ?", "= ANY(?)").replace("?", "%s")
            given = tuple(list(value) if _is_several(value) else value for value in values)
        result = self._connection.exec_driver_sql(sql, given)
        return list(result.cursor.fetchall()) if result.returns_rows and result.cursor else []

    def insert(self, table: Table, rows: Iterable[Sequence[Any]]) -> None:
        """Each row has the table's columns, in order."""
        if not (listed := list(map(tuple, rows))):
            return
        target = f"{table.name} ({', '.join(table.c.keys())})"
        if self._sqlite:
            self._connection.exec_driver_sql(f"INSERT INTO {target} VALUES ({', '.join('?' * len(table.c))})", listed)
        elif self._connection.dialect.driver == "psycopg":
            driver: Any = self._connection.connection.driver_connection
            with driver.cursor() as cursor, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in listed:
                    copy.write_row(row)
        else:
            self._connection.exec_driver_sql(
                f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(table.c))})", listed
            )


def _is_several(value: object) -> bool:
    return isinstance(value, Collection) and not isinstance(value, str)

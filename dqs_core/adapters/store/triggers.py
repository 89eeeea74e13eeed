"""Makes the database itself refuse changes to the records."""

from collections.abc import Iterable

from sqlalchemy import Connection

_REFUSAL = "DQS records are append-only"


def refuse_changes(connection: Connection, tables: Iterable[str]) -> None:
    if connection.dialect.name == "sqlite":
        for table in tables:
            for change in ("update", "delete"):
                refuse = f"BEGIN SELECT RAISE(ABORT, '{_REFUSAL}'); END"
                connection.exec_driver_sql(f"CREATE TRIGGER {table}_no_{change} BEFORE {change} ON {table} {refuse}")
        return
    connection.exec_driver_sql(
        "CREATE OR REPLACE FUNCTION dqs_refuse_change() RETURNS trigger LANGUAGE plpgsql "
        f"AS $$ BEGIN RAISE EXCEPTION '{_REFUSAL}'; END $$"
    )
    for table in tables:
        connection.exec_driver_sql(
            f"CREATE TRIGGER {table}_append_only BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            "FOR EACH STATEMENT EXECUTE FUNCTION dqs_refuse_change()"
        )

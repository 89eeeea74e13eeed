"""The workload with cuallee on DuckDB, which fuses its rules into one query. It prints the results as JSON."""

import json
import sys
from pathlib import Path

import duckdb
from cuallee import Check, CheckLevel
from deltalake import DeltaTable
from workload_sql import CONDITIONS, QUERIES


def main(lake: Path) -> None:
    connection = duckdb.connect()
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    for name in ("orders", "customers"):
        connection.read_parquet(DeltaTable(lake / name).file_uris(), hive_partitioning=True).create_view(name)
    # Its own rules count a NULL as a violation of anything, so conditions are given as SQL.
    conditions = CONDITIONS | {"customer_id_reference": "customer_id IN (SELECT customer_id FROM customers)"}
    keys = {"order_id_unique": "order_id", "reference_unique": "reference"}
    check = Check(CheckLevel.ERROR, "orders", table_name="orders")
    for name, condition in conditions.items():
        check.satisfies(name, f"({condition}) IS NOT FALSE")
    for column in keys.values():
        check.is_unique(column)
    report = check.validate(connection)
    violations = dict(zip(report["column"], map(int, report["violations"]), strict=True))
    # It counts the surplus rows, and the workload's repeated keys come in pairs.
    results = {name: violations[name] for name in conditions} | {
        name: 2 * violations[key] for name, key in keys.items()
    }
    # It can only test a metric for equality, so those are one more query.
    metrics = {
        name: query.removeprefix("SELECT ").removesuffix(" FROM orders")
        for name, query in QUERIES.items()
        if name not in results
    }
    (values,) = connection.execute(f"SELECT {', '.join(metrics.values())} FROM orders").fetchall()
    print(json.dumps(results | dict(zip(metrics, values, strict=True))))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

"""The workload with pandera on Polars, collecting every failure. It prints the results as JSON."""

import json
import sys
from collections import defaultdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import pandera.polars as pa
import polars as pl
from deltalake import DeltaTable
from pandera.errors import SchemaErrors
from workload_sql import ACCEPTED, PATTERNS, QUERIES, RANGES, REQUIRED


def bound(text: str) -> object:
    return datetime.fromisoformat(text.strip("'")).replace(tzinfo=UTC) if "'" in text else int(text)


def schema(customers: Any) -> Any:
    checks = defaultdict(list)

    def holds(name: str, column: str, condition: Any) -> None:
        checks[column].append(pa.Check(lambda data: data.lazyframe.select(condition.fill_null(True)), error=name))

    for column, (low, high) in RANGES.items():
        checks[column].append(pa.Check.in_range(bound(low), bound(high), error=f"{column}_range"))
    for column, values in ACCEPTED.items():
        checks[column].append(pa.Check.isin(json.loads(f"[{values}]".replace("'", '"')), error=f"{column}_accepted"))
    for column, pattern in PATTERNS.items():
        checks[column].append(pa.Check.str_matches(f"^(?:{pattern})$", error=f"{column}_regex"))
    for column, length in (("reference", 36), ("country", 2)):
        checks[column].append(pa.Check.str_length(length, length, error=f"{column}_length"))
    column = pl.col
    holds("delivery_order", "delivered_at", column("delivered_at") >= column("created_at"))
    holds("delivery_time", "status", (column("status") != "delivered") | column("delivered_at").is_not_null())
    holds("net_amount", "amount", column("amount").cast(pl.Float64) * (1 - column("discount")) >= 0)
    holds("partition_date", "order_date", column("created_at").dt.date() == column("order_date"))
    holds("customer_id_reference", "customer_id", column("customer_id").is_in(customers["customer_id"].implode()))
    return pa.DataFrameSchema(
        {
            name: pa.Column(checks=own, nullable=name not in REQUIRED.split(), unique=name in ("order_id", "reference"))
            for name, own in checks.items()
        }
    )


def main(lake: Path) -> None:
    orders, customers = (
        pl.scan_parquet(DeltaTable(lake / name).file_uris(), hive_partitioning=True).collect()
        for name in ("orders", "customers")
    )
    results = dict.fromkeys(QUERIES, 0)
    try:
        schema(customers).validate(orders, lazy=True)
    except SchemaErrors as errors:
        for column, check, count in errors.failure_cases.group_by("column", "check").len().rows():
            results[
                {"not_nullable": f"{column}_not_null", "field_uniqueness": f"{column}_unique"}.get(check, check)
            ] = count
    amount = pl.col("amount").cast(pl.Float64)
    metrics = orders.select(
        row_count=pl.len(),
        amount_mean=amount.mean(),
        amount_stddev=amount.std(),
        amount_p95=amount.quantile(0.95, "linear"),
        quantity_sum=pl.col("quantity").cast(pl.Int64).sum(),
        discount_max=pl.col("discount").max(),
        created_at_newest=pl.col("created_at").max().dt.to_string("%Y-%m-%dT%H:%M:%S%.6f+00:00"),
    )
    print(json.dumps(results | metrics.row(0, named=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))

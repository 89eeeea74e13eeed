"""The project's own assets. Neither imports DQS."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import pyarrow as pa

from demo import lake


class Delivery(dg.Config):
    days_ago: int = 1
    faulty: bool = False


@dg.asset(group_name="commerce", kinds={"deltalake"})
def orders(config: Delivery) -> dg.MaterializeResult[None]:
    """Loads one day of orders. Launch it with `faulty: true` to see a version withheld."""
    day = datetime.now(UTC).date() - timedelta(days=config.days_ago)
    return dg.MaterializeResult(metadata={"table_version": lake.write_orders(day, faulty=config.faulty)})


@dg.asset(group_name="commerce", automation_condition=dg.AutomationCondition.eager())
def revenue_by_currency(orders_published: pa.Table) -> dg.MaterializeResult[None]:
    """Sees only versions of orders that passed the gate."""
    totals = orders_published.group_by("currency").aggregate([("amount", "sum")]).sort_by("currency")
    revenue = {row["currency"]: float(row["amount_sum"]) for row in totals.to_pylist()}
    return dg.MaterializeResult(metadata={"orders": len(orders_published), **revenue})

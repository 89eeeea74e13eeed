"""An example code location: a project's own assets, guarded by DQS."""

from pathlib import Path

import dagster as dg

import dqs_dagster
from demo.assets import orders, revenue_by_currency

ROOT = Path(__file__).parent

defs = dg.Definitions.merge(
    dg.Definitions(assets=[orders, revenue_by_currency]),
    dqs_dagster.build_definitions(
        dqs_dagster.DqsResource(definitions=str(ROOT / "quality"), home=str(ROOT / ".demo" / "dqs")),
        external=["customers", "payouts"],
        schedules={"customers": "0 6 * * *"},
    ),
)

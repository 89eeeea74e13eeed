"""An example code location: a project's own assets, guarded by DQS."""

from pathlib import Path

import dagster as dg

import dqs_dagster
from demo.assets import orders, revenue_by_currency
from dqs_dagster.dbt import build_dbt_assets

ROOT = Path(__file__).parent

dqs = dqs_dagster.DqsResource(definitions=str(ROOT / "quality"), home=str(ROOT / ".demo" / "dqs"))
models = build_dbt_assets(ROOT / "dbt_project", dqs, automation_condition=dg.AutomationCondition.eager())

defs = dg.Definitions.merge(
    dg.Definitions(assets=[orders, revenue_by_currency, *models]),
    dqs_dagster.build_definitions(dqs, external=["customers", "payouts"], schedules={"customers": "0 6 * * *"}),
)

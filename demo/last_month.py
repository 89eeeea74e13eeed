"""The demo's incident: nine nights on which payouts in pounds were written in pence, and nobody noticed."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import yaml

import dqs_core
from demo import lake
from dqs_core.wiring import open_workspace

_NIGHTS = 28
NIGHTS_IN_PENCE = range(9, 18)


def live_through_last_month() -> None:
    """Four weeks in which payouts were checked, promoted and read each night, without `plausible_payouts`."""
    then = yaml.safe_load((lake.ROOT / "quality" / "payouts.yaml").read_text())
    then["source"] = str(lake.LAKE / "payouts")
    then["assertions"] = [each for each in then["assertions"] if each.get("name") != "plausible_payouts"]
    totals = yaml.safe_load((lake.ROOT / "quality" / "payout_totals.yaml").read_text())
    totals["source"] = str(lake.LAKE / "payout_totals")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "last_month.yaml").write_text(yaml.safe_dump_all([then, totals], sort_keys=False))
        for night in range(_NIGHTS):
            moment = datetime.now(UTC) - timedelta(days=_NIGHTS - night)
            lake.write_payouts(moment, pounds_as_pence=night in NIGHTS_IN_PENCE)
            project = dqs_core.Project(open_workspace(folder, clock=moment.astimezone))
            project.check("payouts")
            project.promote("payouts")
            for consumer in ("courier_statements", *(["bank_transfers"] if night % 7 == 6 else [])):
                project.read("payouts", consumer=consumer).read_all()
            payouts, later = project.read("payouts", consumer="payout_totals").read_all(), moment + timedelta(minutes=5)
            lake.write_payout_totals(later, payouts)
            project = dqs_core.Project(open_workspace(folder, clock=later.astimezone))
            project.check("payout_totals")
            project.promote("payout_totals")

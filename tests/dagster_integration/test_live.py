"""Under `dagster dev`: a real daemon, webserver and browser."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

import dqs_core
from tests.conftest import ROOT
from tests.postgres import free_port
from tests.support import Lake

pytestmark = pytest.mark.slow
PATIENCE_SECONDS = 300


def eventually(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, "the deployment did not get there"
        time.sleep(0.5)
    return result


@contextmanager
def dagster_dev(folder, home, *target):
    """Yields a function that sends a GraphQL query, with the server's address as `url`."""
    url, programs = f"http://127.0.0.1:{(port := free_port())}", Path(sys.executable).parent
    environment = os.environ | {"DAGSTER_HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"}

    def ask(query):
        request = urllib.request.Request(
            f"{url}/graphql", json.dumps({"query": query}).encode(), {"Content-Type": "application/json"}
        )
        with suppress(OSError), urllib.request.urlopen(request, timeout=60) as reply:
            return json.load(reply)["data"]
        return None

    ask.url = url
    command = [programs / "dagster", "dev", "--port", str(port), *target]
    with subprocess.Popen(command, cwd=folder, env=environment, start_new_session=True) as process:
        try:
            eventually(lambda: (ask("{ assetNodes { id } }") or {}).get("assetNodes"))
            yield ask
        finally:
            process.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_dropped_commit_is_swept_up_and_a_live_run_overtakes_a_backfill(lake):
    lake.define("{range: x, max: 10}")
    for value in (1, 11, 2, 3, 4):
        lake.overwrite({"x": [value]})
    (home := lake.root / "dagster").mkdir()
    shutil.copy(ROOT / "dqs_dagster" / "dagster.yaml", home)
    (lake.root / "definitions.py").write_text(
        "import dqs_dagster\n"
        "defs = dqs_dagster.build_definitions(commit_interval_seconds=86_400, reconciliation_interval_seconds=5)"
    )
    with (
        dagster_dev(lake.root, home, "-f", "definitions.py") as ask,
        dg.DagsterInstance.from_config(str(home)) as instance,
    ):

        def runs(**tags):
            return instance.get_run_records(dg.RunsFilter(tags=tags))

        eventually(lambda: lake.project.state("t").promoted_version == 4)
        eventually(lambda: all(record.dagster_run.is_finished for record in runs()))
        assert instance.get_dynamic_partitions("dqs_versions_t") == list("01234")

        selector = 'repositoryName: "__repository__", repositoryLocationName: "definitions.py"'
        launched = ask(
            "mutation { launchPartitionBackfill(backfillParams: {partitionNames: "
            + json.dumps(list("01234"))
            + ", selector: "
            '{partitionSetName: "dqs_backfill_t_partition_set", repositorySelector: {' + selector + "}}}) "
            "{ ... on LaunchBackfillSuccess { backfillId } } }"
        )
        backfill = {"dagster/backfill": launched["launchPartitionBackfill"]["backfillId"]}
        eventually(lambda: len(runs(**backfill)) == 5)

        lake.overwrite({"x": [5]})  # the commit sensor sleeps for a day, so only a sweep can find this
        eventually(lambda: lake.project.state("t").promoted_version == 5)
        eventually(lambda: all(record.dagster_run.is_success for record in runs(**backfill)))

        (live,) = runs(**{"dqs/version": "5"})
        history = sorted(runs(**backfill), key=lambda record: record.start_time)
        assert live.dagster_run.tags["dqs/trigger"] == "reconciliation"
        assert live.storage_id > history[-1].storage_id
        assert live.start_time < history[-1].start_time
        assert all(earlier.end_time <= later.start_time for earlier, later in pairwise(history))


SALES = """
from datetime import date

import dagster as dg
import pandas as pd
from dagster_deltalake import LocalConfig
from dagster_deltalake_pandas import DeltaLakePandasIOManager

import dqs_dagster

DAILY = dg.DailyPartitionsDefinition("2026-03-01", "2026-03-04")


def writer(name):
    @dg.asset(name=name, partitions_def=DAILY, metadata={"partition_expr": "day"})
    def write(context) -> pd.DataFrame:
        return pd.DataFrame({"day": [date.fromisoformat(context.partition_key)], "x": [2]})

    return write


@dg.asset(partitions_def=DAILY)
def report(whole: pd.DataFrame, parts: pd.DataFrame):
    return dg.MaterializeResult(metadata={"x": [*whole.x.tolist(), *parts.x.tolist()]})


assets = [writer("whole"), writer("parts"), report]
lake = DeltaLakePandasIOManager(root_uri=dg.EnvVar("LAKE"), storage_options=LocalConfig())
defs = dqs_dagster.guard(
    dg.Definitions(assets, resources={"io_manager": lake}, executor=dg.in_process_executor),
    dqs_dagster.DqsResource(select=["whole", "parts"]),
    commit_interval_seconds=5,
    reconciliation_interval_seconds=600,
)
"""
BILLING = """
import dqs_dagster

defs = dqs_dagster.build_definitions(
    dqs_dagster.DqsResource(select=["invoices", "contested"]),
    external=["invoices"],
    commit_interval_seconds=5,
    reconciliation_interval_seconds=600,
)
"""


def test_two_code_locations_share_a_store_and_a_backfill_repairs_a_bad_day(tmp_path, postgres_url, monkeypatch):
    lake, days = Lake(tmp_path, postgres_url), ["2026-03-01", "2026-03-02", "2026-03-03"]
    monkeypatch.setenv("DQS_STORE", postgres_url)
    monkeypatch.setenv("LAKE", str(lake.root / "lake"))
    for name, withhold in (("whole", "version"), ("parts", "partitions")):
        lake.define("{range: x, min: 0}", name=name, source="from_asset", withhold=withhold)
        rows = {"day": list(map(date.fromisoformat, days)), "x": [1, -2, 3]}
        lake.write(rows, f"public/{name}", partition_by="day")
    lake.define("{references: x, to: whole.x}", name="invoices", source="${LAKE}/invoices")
    lake.define("not_null: x", name="contested", source="${LAKE}/invoices")
    lake.write({"x": [2]}, "invoices")
    dqs_core.Project(replace(lake.workspace, code_location="sales")).check("contested")
    for name, code in (("sales", SALES), ("billing", BILLING)):
        (lake.root / f"{name}.py").write_text(code)
    locations = [{"python_file": {"relative_path": f"{n}.py", "location_name": n}} for n in ("sales", "billing")]
    (lake.root / "workspace.yaml").write_text(json.dumps({"load_from": locations}))
    (home := lake.root / "dagster").mkdir()
    shutil.copy(ROOT / "dqs_dagster" / "dagster.yaml", home)
    with (
        dagster_dev(lake.root, home, "-w", "workspace.yaml") as ask,
        dg.DagsterInstance.from_config(str(home)) as instance,
    ):

        def published(name):
            return instance.get_materialized_partitions(dg.AssetKey(f"{name}_published"))

        eventually(lambda: published("parts") == {days[0], days[2]} and lake.project.state("whole").state == "bad")
        assert (published("whole"), lake.project.state("invoices").promoted_version) == (set(), None)

        assets = ", ".join(
            f'{{path: ["{a}"]}}' for a in ("whole", "parts", "whole_published", "parts_published", "report")
        )
        backfill = f'{{partitionNames: ["{days[1]}"], assetSelection: [{assets}]}}'
        assert "Success" in str(
            ask(f"mutation {{ launchPartitionBackfill(backfillParams: {backfill}) {{ __typename }} }}")
        )
        report = eventually(lambda: instance.get_latest_materialization_event(dg.AssetKey("report")))
        assert report.asset_materialization.metadata["x"].value == [2, 2]
        eventually(lambda: published("whole") == published("parts") == set(days))
        eventually(lambda: instance.get_latest_materialization_event(dg.AssetKey("invoices_published")))

    claims = {e.dataset: e.detail["code_location"] for e in lake.project.audit().entries if e.action == "claim"}
    assert claims == {"whole": "sales", "parts": "sales", "contested": "sales", "invoices": "billing"}
    assert lake.project.state("contested").promoted_version is None


def test_the_demo_runs_and_its_checks_show_in_the_browser(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    for name in ("demo", "quality", "dbt_project"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=shutil.ignore_patterns("target", "logs"))
    for name in ("definitions.py", "workspace.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".demo" / "lake" / "orders").mkdir(parents=True)  # left by an earlier run
    story = subprocess.run(
        [sys.executable, "-m", "demo"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "version 2 is bad, and is withheld. The consumer reads version 1: 4000 orders." in story
    assert "version 3 is good, and is promoted. The consumer reads version 3: 6000 orders." in story
    assert "dbt wrote customer_spend version 1. It is good, and is promoted." in story
    assert "dbt wrote payout_totals version 28. It is good, and is promoted." in story
    assert "payouts versions 9 to 17 fail plausible_payouts" in story

    bad_day = "import datetime, demo.lake as lake; lake.write_orders(datetime.date.today(), faulty=True)"
    subprocess.run([sys.executable, "-c", bad_day], cwd=tmp_path, check=True)
    with (
        dagster_dev(tmp_path, tmp_path / ".demo" / "dagster", "-w", "workspace.yaml") as ask,
        sync_playwright() as playwright,
    ):
        query = '{ assetCheckExecutions(assetKey: {path: ["orders"]}, checkName: "dqs_summary", limit: 1)'
        query += " { evaluation { description } } }"
        eventually(lambda: "Version 4 is bad" in str(ask(query)))
        page = playwright.chromium.launch(executable_path=chromium, args=["--disable-background-networking"]).new_page()
        page.route(lambda url: not url.startswith(ask.url), lambda route: route.abort())
        page.goto(f"{ask.url}/assets/orders?view=checks&checkDetail=amount_range", timeout=PATIENCE_SECONDS * 1000)
        for text in ("Version 4: 40 violations", "failing_rows", "dqs_summary"):
            expect(page.get_by_text(text).first).to_be_visible(timeout=PATIENCE_SECONDS * 1000)

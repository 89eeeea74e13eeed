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
from itertools import pairwise
from pathlib import Path

import dagster as dg
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import ROOT
from tests.postgres import free_port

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


def test_the_demo_runs_and_its_checks_show_in_the_browser(tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    for name in ("demo", "quality"):
        shutil.copytree(ROOT / name, tmp_path / name)
    for name in ("definitions.py", "workspace.yaml"):
        shutil.copy(ROOT / name, tmp_path)
    (tmp_path / ".demo" / "lake" / "orders").mkdir(parents=True)  # left by an earlier run
    story = subprocess.run(
        [sys.executable, "-m", "demo"], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "version 2 is bad, and is withheld. The consumer reads version 1: 4000 orders." in story
    assert "version 3 is good, and is promoted. The consumer reads version 3: 6000 orders." in story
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

import dagster as dg
import pytest

POSITIVE = "{range: x, min: 0, name: positive}"
SIGNED = {"by": "payments", "reason": "month end"}


def launch(dagster, action, **options):
    config = {"ops": {f"{action}_in_dqs": {"config": options}}}
    return dagster.launch(dg.RunRequest(job_name=f"dqs_{action}", run_config=config))


def last_observation(dagster):
    (record,) = dagster.instance.fetch_observations(dg.AssetKey("t_published"), limit=1).records
    return {name: entry.value for name, entry in record.asset_observation.metadata.items()}


@pytest.fixture
def blocked(lake, deploy):
    lake.define(POSITIVE, "not_null: x")
    dagster = deploy()
    for x in (1, -1):
        lake.write({"x": [x]})
        dagster.settle()
    return dagster


@pytest.mark.parametrize(("action", "subject"), [("override", {"version": 1}), ("suppress", {"assertion": "positive"})])
def test_a_waiver_is_shown_and_then_its_end(lake, blocked, action, subject):
    assert launch(blocked, action, dataset="t", expires="1h", **subject, **SIGNED).success
    assert all(run.success for run in blocked.settle())
    summary = blocked.check_history()[-1]
    assert (blocked.published(), summary.severity) == (["0", "1"], dg.AssetCheckSeverity.WARN)
    assert "by payments" in summary.description

    lake.advance(hours=2)
    lake.project.reconcile()  # Dagster has the real clock, so the expiry is put on record for it
    blocked.settle()
    assert (blocked.published(), blocked.check_history()[-1].severity) == (["0", "1", "0"], dg.AssetCheckSeverity.ERROR)
    assert (last_observation(blocked)["promoted_version"], last_observation(blocked)["open_debts"]) == (0, 1)

    (debt,) = lake.project.debt().items
    assert launch(blocked, "close_debt", id=debt.id, **SIGNED).success
    blocked.settle()
    assert last_observation(blocked)["open_debts"] == 0


def test_the_other_actions_run_as_jobs(lake, blocked):
    for action, options in {
        "feedback": {"dataset": "t", "assertion": "positive", "version": 1, "false_alarm": True, **SIGNED},
        "rollback": {"dataset": "t", "version": 0, **SIGNED},
        "release": {"dataset": "t", **SIGNED},
        "approve": {"dataset": "t", **SIGNED},
        "debt": {},
        "verify_audit": {},
    }.items():
        assert launch(blocked, action, **options).success
    assert [entry.action for entry in lake.project.audit().entries][1:] == ["false_alarm", "rollback", "release"]
    assert not launch(blocked, "verify_audit", expect="another").success
    refused = launch(blocked, "override", dataset="t", version=1, expires="1y", **SIGNED)
    assert "no expiry" in refused.failure_data_for_node("override_in_dqs").error.message


def test_quarantine_warns_and_publishes_the_rest(lake, deploy):
    lake.define(POSITIVE.replace("}", ", action: quarantine}"))
    lake.write({"x": [*range(99), -1]})
    dagster = deploy()
    assert [run.success for run in dagster.settle()] == [True]
    (check,), (published,) = dagster.check_history("positive"), dagster.materializations("t_published")
    assert (check.passed, check.severity, "quarantine" in check.description) == (
        False,
        dg.AssetCheckSeverity.WARN,
        True,
    )
    metadata = published.asset_materialization.metadata
    assert (metadata["dagster/row_count"].value, metadata["quarantined_rows"].value) == (99, 1)
    assert launch(dagster, "triage", dataset="t", mark="acknowledged", version=0, **SIGNED).success
    assert lake.project.quarantined("t").read_all()["dqs_status"].to_pylist() == ["acknowledged"]

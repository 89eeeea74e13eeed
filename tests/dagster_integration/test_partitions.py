"""A project as people have it: daily pandas assets on dagster-deltalake, with nothing in them about DQS."""

from datetime import UTC, date, datetime

import dagster as dg
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from dagster_deltalake import LocalConfig
from dagster_deltalake_pandas import DeltaLakePandasIOManager

from dqs_core import UsageError
from dqs_dagster import DqsResource, guard
from tests.dagster_integration.conftest import Deployment

SUN, MON, TUE = "2026-03-01", "2026-03-02", "2026-03-03"
DAILY = dg.DailyPartitionsDefinition(SUN, "2026-03-05")
POSITIVE = "{range: x, min: 0, name: positive}"


class Project:
    """`values` says what each day's run writes, and `seen` what its consumers were given."""

    def __init__(self, lake, instance):
        self.lake, self.instance, self.values, self.seen = lake, instance, {SUN: 1, MON: -2, TUE: 3}, {}

        @dg.asset(partitions_def=DAILY, metadata={"partition_expr": "day"})
        def t(context) -> pd.DataFrame:
            key = context.partition_key
            return pd.DataFrame({"day": [date.fromisoformat(key)], "x": [self.values[key]]})

        @dg.asset(partitions_def=DAILY, automation_condition=dg.AutomationCondition.any_deps_updated())
        def report(context, t) -> None:
            self.seen[context.partition_key] = list(t["x"].array)

        @dg.asset(partitions_def=DAILY, deps=["t"])
        def by_resource(context, dqs: DqsResource) -> None:
            self.seen["by_resource"] = dqs.read("t").read_all()["x"].to_pylist()

        @dg.asset
        def whole(t: pl.DataFrame) -> None:
            self.seen["whole"] = sorted(t["x"])

        @dg.asset(ins={"t": dg.AssetIn(metadata={"allow_gaps": True, "columns": ["x"]})})
        def tolerant(t: pl.LazyFrame) -> None:
            self.seen["tolerant"] = t.sort("x").collect().to_dict(as_series=False)

        self.assets = [t, report, by_resource, whole, tolerant]
        self.io_manager = DeltaLakePandasIOManager(root_uri=str(lake.root / "lake"), storage_options=LocalConfig())

    def deploy(self, **settings):
        self.lake.define(POSITIVE, "not_null: day", source="from_asset", **settings)
        own = dg.Definitions(assets=self.assets, resources={"io_manager": self.io_manager})
        resource = DqsResource(definitions=str(self.lake.quality), home=str(self.lake.home))
        self.dagster = Deployment(guard(own, resource), self.instance)
        return self.dagster

    def run(self, day):
        return self.dagster.materialize("t", "t_published", "report", checks=True, partition=day)

    def published(self):
        records = self.dagster.materializations("t_published")
        return [(r.partition_key, int(r.asset_materialization.tags["dagster/data_version"])) for r in records]

    def refusal(self, consumer, day=None):
        result = self.dagster.materialize(consumer, partition=day)
        assert not result.success
        return str(result.failure_data_for_node(consumer).error)


@pytest.fixture
def project(lake, instance):
    return Project(lake, instance)


def test_a_bad_day_holds_back_the_later_ones_and_stops_their_consumers(project):
    dagster = project.deploy()
    assert [project.run(day).success for day in (SUN, MON, TUE)] == [True, False, False]
    dagster.settle()
    assert (project.published(), project.seen) == ([(SUN, 0)], {SUN: [1]})
    assert dagster.check_history("positive")[-1].metadata["failing_partitions"].value == [f"day={MON}"]
    for consumer in ("report", "by_resource"):
        message = project.refusal(consumer, TUE)
        assert f"day={TUE} of t is withheld" in message
        assert "positive failed" in message
    assert "no rows for day=2026-03-04" in project.refusal("report", "2026-03-04")

    project.values[MON] = 2
    assert project.run(MON).success
    assert (project.published(), project.seen[MON]) == ([(SUN, 0), (TUE, 3), (MON, 3)], [2])
    assert project.lake.evaluations()[3][-1].files_scanned == 1
    assert dagster.materialize("by_resource", partition=TUE).success
    assert (project.seen["by_resource"], dagster.settle()) == ([3], [])


def test_with_withhold_partitions_only_the_bad_day_is_held(project):
    dagster = project.deploy(withhold="partitions")
    assert [project.run(day).success for day in (SUN, MON, TUE)] == [True, False, True]
    dagster.settle()
    assert (project.published(), project.seen) == ([(SUN, 0), (TUE, 2)], {SUN: [1], TUE: [3]})
    assert project.lake.project.state("t").withheld_partitions == (f"day={MON}",)
    assert f"promoted without day={MON}" in project.refusal("report", MON)
    assert "allow_gaps" in project.refusal("whole")
    assert dagster.materialize("tolerant").success
    assert project.seen["tolerant"] == {"x": [1, 3]}

    project.values[MON] = 2
    assert project.run(MON).success
    assert dagster.materialize("whole").success
    assert (project.published()[2:], project.seen["whole"]) == ([(MON, 3)], [1, 2, 3])


def test_commits_from_outside_publish_only_the_partitions_that_they_change(project):
    dagster, project.values[MON] = project.deploy(), 2
    for day in (SUN, MON):
        dagster.materialize("t", partition=day)
        dagster.settle()
    for step in (
        lambda: project.lake.write({"day": [date(2026, 3, 2)], "x": [5]}, "public/t"),
        lambda: project.lake.table("public/t").optimize.compact(),
        lambda: project.lake.project.rollback("t", 1, by="a", reason="b"),
    ):
        step()
        assert all(run.success for run in dagster.settle())
    assert project.published() == [(SUN, 0), (MON, 1), (MON, 2), (MON, 1)]
    assert [record.partition_key for record in dagster.materializations("t")] == [SUN, MON, MON, None]


def test_declarative_automation_follows_promotions(project):
    dagster, cursor, asked = project.deploy(), None, []
    for day in (None, SUN, MON):
        if day:
            dagster.materialize("t", partition=day)
            dagster.settle()
        result = dg.evaluate_automation_conditions(
            dagster.definitions, project.instance, cursor=cursor, evaluation_time=datetime(2026, 4, 1, tzinfo=UTC)
        )
        cursor = result.cursor
        asked.append(result.get_requested_partitions(dg.AssetKey("report")))
    assert asked == [set(), {SUN}, set()]


def test_partitions_that_are_written_at_once_are_each_matched_with_their_own_commit(project, monkeypatch):
    """Each run is overtaken by the next, between its commit and its materialization."""
    dagster, project.values[MON], runs = project.deploy(), 2, {}
    handler = type(project.io_manager.type_handlers()[0])
    write, following = handler.handle_output, {SUN: MON, MON: TUE}

    def write_and_be_overtaken(self, context, *arguments):
        write(self, context, *arguments)
        assert dagster.tick("dqs_commit_sensor") == []
        if day := following.get(context.partition_key):
            runs[day] = project.run(day)

    monkeypatch.setattr(handler, "handle_output", write_and_be_overtaken)
    runs[SUN] = project.run(SUN)
    for day, run in runs.items():
        (version,) = {each.metadata["version"].value for each in run.get_asset_check_evaluations()}
        assert f"day={day}" in project.lake.commits("public/t")[version].read_text()
    assert project.seen == {day: [x] for day, x in project.values.items()}
    assert all(run.success for run in dagster.settle())
    assert len(dagster.materializations("t")) == 3


@pytest.mark.parametrize("partitioned_table", [True, False])
def test_an_asset_with_its_own_code_and_two_dimensions(lake, instance, partitioned_table):
    both, seen = (
        dg.MultiPartitionsDefinition({"day": DAILY, "region": dg.StaticPartitionsDefinition(["eu", "o'z"])}),
        [],
    )
    metadata = {"dagster/uri": str(lake.path()), "partition_expr": {"day": "at", "region": "area"}}

    @dg.asset(key_prefix="raw", partitions_def=both, metadata=metadata, group_name="sales")
    def t(context) -> None:
        day, region = context.partition_key.split("|")
        rows = {"at": [datetime.fromisoformat(f"{day}T23:30Z")], "area": [region], "x": [-1 if day == MON else 1]}
        lake.write(rows, partition_by=["at", "area"] if partitioned_table else None)

    @dg.asset(partitions_def=DAILY, ins={"rows": dg.AssetIn(["raw", "t"])})
    def daily(rows: pa.Table) -> None:
        seen.append(sorted(rows["area"].to_pylist()))

    lake.define(POSITIVE, source="from_asset")
    dagster = Deployment(
        guard(dg.Definitions([t, daily]), DqsResource(definitions=str(lake.quality), home=str(lake.home))), instance
    )
    assert dagster.definitions.resolve_assets_def(["raw", "t_published"]).get_asset_spec().group_name == "sales"
    outcomes = []
    for day, region in ((SUN, "eu"), (SUN, "o'z"), (MON, "eu")):
        dagster.materialize("raw/t", partition=dg.MultiPartitionKey({"day": day, "region": region}))
        dagster.settle()
        outcomes.append(dagster.materialize("daily", partition=day).success)
    assert (outcomes, seen) == ([False, True, False], [["eu", "o'z"]])
    assert [r.partition_key for r in dagster.materializations(["raw", "t_published"])] == [f"{SUN}|eu", f"{SUN}|o'z"]


def test_what_cannot_be_guarded_as_it_is_is_refused_on_loading(project, lake):
    lake.define(POSITIVE, source="from_asset")
    resource = DqsResource(definitions=str(lake.quality), store="postgresql://127.0.0.1:1/never_opened")
    with pytest.raises(UsageError, match="source of t cannot be derived"):
        guard(dg.Definitions(project.assets), resource)
    job = dg.define_asset_job("nightly", ["t", "report"])
    own = dg.Definitions(project.assets, jobs=[job], resources={"io_manager": project.io_manager})
    with pytest.raises(UsageError, match="add t_published to its selection"):
        guard(own, resource)
    assert guard(own, resource, reroute=False).resolve_assets_def("report").dependency_keys == {dg.AssetKey("t")}

import dagster as dg
import pyarrow as pa

from dqs_dagster import DqsResource, guard
from tests.dagster_integration.conftest import Deployment

SIGNED = {"by": "finance", "reason": "recomputed"}


def test_the_asset_graph_and_each_runs_reads_give_the_blast_radius(lake, instance):
    lake.define("not_null: x", name="source")
    lake.define("not_null: x")
    declared = dg.TableColumnLineage({"x": [dg.TableColumnDep(dg.AssetKey("source"), "x")]})

    @dg.asset(metadata={"dagster/column_lineage": declared})
    def t(source: pa.Table) -> None:
        lake.overwrite(source)

    @dg.asset(owners=["team:finance"])
    def report(t: pa.Table) -> None: ...

    resource = DqsResource(definitions=str(lake.quality), home=str(lake.home))
    dagster, runs = Deployment(guard(dg.Definitions([t, report]), resource), instance), []
    for x in (1, -1, None):
        lake.overwrite({"x": pa.array([x], pa.int64())}, "source")
        dagster.settle()
        runs.append(dagster.materialize("t", "t_published", checks=True).run_id)
    lineage = lake.project.lineage
    assert lineage.suspects().suspects == (), "the gate kept version 2 from it"
    assert list(lineage.downstream("source", "x").nodes) == ["source#x", "t#x", "dagster/report"]
    (run,) = lineage.run(runs[2])
    assert [(use.name, use.version) for use in (*run.inputs, *run.outputs)] == [("source", "1"), ("t", "2")]

    lake.define("not_null: x", "{range: x, min: 0}", name="source")
    lake.project.backfill("source")
    lake.project.approve("source", **SIGNED)
    radius = lineage.blast_radius("source")
    assert [(s.version, s.read_version, s.basis) for s in radius.suspects] == [(n, 1, "recorded_read") for n in (1, 2)]
    assert [(each.name, each.owner) for each in radius.possibly_affected] == [("dagster/report", "finance")]

    def shown():
        dagster.settle()
        (record,) = instance.fetch_observations(dg.AssetKey("t_published"), limit=1).records
        return record.asset_observation.metadata["suspect_versions"].value, dagster.check_history()[-1].passed

    assert shown() == ([1, 2], False)
    config = {"ops": {"clear_suspects_in_dqs": {"config": {"dataset": "t", **SIGNED}}}}
    assert dagster.launch(dg.RunRequest(job_name="dqs_clear_suspects", run_config=config)).success
    assert shown() == ([], True)


def test_coverage_lists_the_assets_that_have_no_check(lake, deploy):
    lake.write({"x": [1]})
    lake.define("not_null: x")

    @dg.asset(check_specs=[dg.AssetCheckSpec("own", asset="checked")])
    def checked(): ...

    deploy(checked, dg.AssetSpec(["Raw", "alone"]), dg.AssetSpec("reader", deps=["t_published"])).tick(
        "dqs_commit_sensor"
    )
    assert lake.project.coverage().assets == ("Raw/alone", "reader")
    deploy(checked).tick("dqs_commit_sensor")
    assert lake.project.coverage().assets == ()

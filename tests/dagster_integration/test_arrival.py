from datetime import timedelta

import dagster as dg


def tick(dagster):
    """Evaluates the schedule, and launches what it asks for."""
    repository = dagster.definitions.get_repository_def()
    with dg.build_schedule_context(dagster.instance, repository_def=repository) as context:
        requests = repository.get_schedule_def("dqs_arrival_schedule").evaluate_tick(context).run_requests
    return [dagster.launch(dg.RunRequest(job_name="dqs_arrivals")).success for _ in requests]


def test_a_schedule_notices_a_table_that_has_stopped(lake, deploy):
    lake.define("not_null: x", "anomaly: row_count", arrives_every="1d")
    lake.write({"x": [1]}, at=lake.now() - timedelta(hours=2))
    dagster = deploy()
    dagster.settle()
    assert (tick(dagster), [each.passed for each in dagster.check_history("dqs_arrival")]) == ([], [True])
    learning = dagster.check_history("row_count_anomaly")[-1]
    assert (learning.passed, learning.metadata["outcome"].value) == (False, "learning")

    lake.define("not_null: x", "anomaly: row_count", arrives_every="1h")
    assert (tick(dagster), tick(dagster)) == ([True], [])
    late = dagster.check_history("dqs_arrival")[-1]
    assert (late.passed, late.severity, dagster.published()) == (False, dg.AssetCheckSeverity.WARN, ["0"])
    assert "data is late" in late.description
    assert late.target_materialization_data.storage_id == dagster.materializations("t")[-1].storage_id

    lake.write({"x": [2]})
    dagster.settle()
    assert (tick(dagster), dagster.check_history("dqs_arrival")[-1].passed) == ([], True)

"""Everything that DQS needs from Dagster beyond its public interface, so an upgrade can break only this file."""

from collections.abc import Sequence

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData


def as_target(materialization: dg.EventLogRecord) -> AssetCheckEvaluationTargetMaterializationData:
    """Without this, a check's result attaches to whichever materialization is newest."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=materialization.storage_id, run_id=materialization.run_id, timestamp=materialization.timestamp
    )


def checks_in_run(instance: dg.DagsterInstance, run_id: str) -> list[dg.AssetCheckEvaluation]:
    entries = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return [entry.dagster_event.asset_check_evaluation_data for entry in entries if entry.dagster_event]


def is_being_written(instance: dg.DagsterInstance, key: dg.AssetKey) -> bool:
    """Whether a run has yet to report a materialization that it planned."""
    planned = instance.get_latest_planned_materialization_info(key)
    run = instance.get_run_by_id(planned.run_id) if planned else None
    last = instance.get_latest_materialization_event(key)
    return run is not None and not run.is_finished and (last is None or last.run_id != run.run_id)


def partitions_in_same_backfill(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Sequence[str]:
    backfill = instance.get_backfill(run.tags["dagster/backfill"]) if "dagster/backfill" in run.tags else None
    return (backfill.partition_names if backfill else None) or ()

"""Everything that DQS needs from Dagster beyond its public interface, so an upgrade can break only this file."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import dagster as dg
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationTargetMaterializationData
from dagster._core.definitions.resolved_asset_deps import resolve_assets_def_deps
from dagster._record import replace
from dagster._utils.warnings import disable_dagster_warnings


def as_target(materialization: dg.EventLogRecord) -> AssetCheckEvaluationTargetMaterializationData:
    """Without this, a check's result attaches to whichever materialization is newest."""
    return AssetCheckEvaluationTargetMaterializationData(
        storage_id=materialization.storage_id, run_id=materialization.run_id, timestamp=materialization.timestamp
    )


def checks_in_run(instance: dg.DagsterInstance, run_id: str) -> list[dg.AssetCheckEvaluation]:
    entries = instance.all_logs(run_id, of_type=dg.DagsterEventType.ASSET_CHECK_EVALUATION)
    return [entry.dagster_event.asset_check_evaluation_data for entry in entries if entry.dagster_event]


def is_being_written(instance: dg.DagsterInstance, key: dg.AssetKey) -> bool:
    """Whether a run that has started has yet to report a materialization that it planned."""

    def names_it(run_id: str, type: dg.DagsterEventType) -> bool:
        return any(record.asset_key == key for record in instance.get_records_for_run(run_id, of_type=type).records)

    return any(
        names_it(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED)
        and not names_it(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        for run in instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED]))
    )


def location_of(context: dg.SensorEvaluationContext | dg.OpExecutionContext) -> str | None:
    """The code location's name. A run in this process has none."""
    if isinstance(context, dg.SensorEvaluationContext):
        return context.code_location_origin.location_name if context.code_location_origin else None
    return context.run.remote_job_origin.location_name if context.run.remote_job_origin else None


def upstream_specs(context: dg.OpExecutionContext) -> Iterator[tuple[str, dg.AssetSpec]]:
    """What the running asset depends on, by the name of its input."""
    graph = context.job_def.asset_layer.asset_graph
    for name, key in context.assets_def.keys_by_input_name.items() if context.has_assets_def else ():
        if graph.has(key):
            yield name, graph.get(key).to_asset_spec()


def specs_in(context: dg.SensorEvaluationContext) -> Iterator[dg.AssetSpec]:
    return (
        node.to_asset_spec()
        for node in (context.repository_def.asset_graph.asset_nodes if context.repository_def else ())
    )


def checked_in(context: dg.SensorEvaluationContext) -> set[dg.AssetKey]:
    """The assets that have any check, whoever wrote it."""
    keys = context.repository_def.asset_graph.asset_check_keys if context.repository_def else ()
    return {key.asset_key for key in keys}


def reads_every_partition(context: dg.OpExecutionContext, upstream: dg.AssetKey) -> bool:
    graph = context.job_def.asset_layer.asset_graph
    mappings = (graph.get_partition_mapping(key, upstream) for key in context.selected_asset_keys)
    return all(isinstance(mapping, dg.AllPartitionMapping) for mapping in mappings)


def materialized_partitions(instance: dg.DagsterInstance, key: dg.AssetKey) -> Set[str]:
    return instance.get_materialized_partitions(key)


def with_inputs_from(
    assets: dg.AssetsDefinition, replacements: Mapping[dg.AssetKey, dg.AssetKey]
) -> dg.AssetsDefinition:
    return assets.with_attributes(asset_key_replacements=replacements)


def resolved_keys(specs: Sequence[dg.AssetSpec]) -> dict[tuple[dg.AssetKey, dg.AssetKey], dg.AssetKey]:
    """What Dagster takes a dependency to mean if no asset has its key, by consumer and that key.

    It looks for a short name in the consumer's group, or for a table's name. Each is put to it alone, and without an
    input, so that one which is supplied by a later merge is no error.
    """
    known = {spec.key for spec in specs}
    loose = [(spec, dep) for spec in specs for dep in spec.deps if dep.asset_key not in known]
    probes = [
        dg.AssetSpec(
            f"dqs_probe_{n}", group_name=spec.group_name, deps=[dg.AssetDep(dep.asset_key, metadata=dep.metadata)]
        )
        for n, (spec, dep) in enumerate(loose)
    ]
    named = [dg.AssetSpec(spec.key, group_name=spec.group_name, metadata=spec.metadata) for spec in specs if loose]
    with disable_dagster_warnings():
        answers = resolve_assets_def_deps([dg.AssetsDefinition(specs=[spec]) for spec in (*probes, *named)])
    return {
        (spec.key, dep.asset_key): meant.asset_key
        for (spec, dep), answer in zip(loose, answers, strict=False)
        for meant in answer.get_asset_spec().deps
        if meant.asset_key in known
    }


def has_input_manager(assets: dg.AssetsDefinition, key: dg.AssetKey) -> bool:
    def has_one(node: Any, name: str) -> bool:
        if isinstance(node, dg.GraphDefinition):
            inner = (each for each in node.input_mappings if each.graph_input_name == name)
            return any(has_one(node.node_named(e.mapped_node_name).definition, e.mapped_node_input_name) for e in inner)
        return node.input_def_named(name).input_manager_key is not None

    inputs = assets.keys_by_input_name if assets.is_executable else {}
    return any(has_one(assets.node_def, name) for name, upstream in inputs.items() if upstream == key)


def assets_loaded_by_ops(definitions: dg.Definitions) -> Iterator[tuple[str, dg.AssetKey]]:
    """With the name of the job."""
    for job in definitions.resolve_all_job_defs():
        yield from ((job.name, key) for key in job.asset_layer.mapped_source_asset_keys_by_input_handle.values())


def with_assets(definitions: dg.Definitions, assets: Sequence[Any]) -> dg.Definitions:
    return replace(definitions, assets=assets)


def io_manager_key_of(assets: dg.AssetsDefinition, key: dg.AssetKey) -> str:
    return assets.get_io_manager_key_for_asset_key(key)


def parents_of(definitions: dg.Definitions, key: dg.AssetKey) -> Set[dg.AssetKey]:
    return definitions.resolve_asset_graph().get(key).parent_keys


def selections_of(definitions: dg.Definitions) -> Iterator[tuple[str, Set[dg.AssetKey]]]:
    """The assets that each job materializes."""
    return ((job.name, set(job.asset_layer.executable_asset_keys)) for job in definitions.resolve_all_job_defs())


def partitions_in_same_backfill(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Sequence[str]:
    backfill = instance.get_backfill(run.tags["dagster/backfill"]) if "dagster/backfill" in run.tags else None
    return (backfill.partition_names if backfill else None) or ()


def last_evaluations(
    instance: dg.DagsterInstance, keys: Sequence[dg.AssetCheckKey]
) -> dict[dg.AssetCheckKey, dg.AssetCheckEvaluation]:
    """What each check shows. One that a run has only planned shows nothing."""
    records = instance.event_log_storage.get_latest_asset_check_execution_by_key(keys)
    return {
        key: each.evaluation for key, each in records.items() if isinstance(each.evaluation, dg.AssetCheckEvaluation)
    }

"""The job that judges a version and then runs the gate."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from dqs_dagster import tags
from dqs_dagster.checks import judge_in_run
from dqs_dagster.gate import run_gate
from dqs_dagster.resource import DqsResource
from dqs_dagster.runs import max_runtime
from dqs_dagster.translator import Guarded, identifier


def build_check_job(guarded: Guarded) -> Any:  # Dagster does not export the type of an asset job
    """A partitioned asset's step needs a partition, which a version does not have. So there one op does the work."""
    options: dict[str, Any] = {
        "name": guarded.check_job,
        "description": f"Judges a version of {guarded.name}, and promotes it if it may be.",
        "tags": {**tags.LIVE, tags.DATASET: guarded.name},
        "executor_def": dg.in_process_executor,
    }
    if guarded.partitioning is None:
        selection = dg.AssetSelection.checks(*guarded.checks) | dg.AssetSelection.assets(guarded.published.key)
        return dg.define_asset_job(selection=selection, **options)

    @dg.op(name=f"dqs_judge_and_publish_{identifier(guarded.name)}", out={})
    def judge_and_publish(context: dg.OpExecutionContext, dqs: DqsResource) -> Iterator[dg.AssetCheckEvaluation]:
        if context.run.tags.get(tags.TRIGGER) != tags.MIRROR:
            *results, summary = judge_in_run(context, dqs, guarded)
            yield from (*results, summary)
            if summary.severity == dg.AssetCheckSeverity.ERROR:
                raise dg.Failure(summary.description, allow_retries=False)
        run_gate(context, dqs, guarded)

    @dg.graph(name=guarded.check_job)
    def check() -> None:
        judge_and_publish()

    return check.to_job(**options)


def mirroring_run(guarded: Guarded) -> dg.RunRequest:
    """One that judges nothing, and only catches up with the pointer."""
    if guarded.partitioning:
        return dg.RunRequest(job_name=guarded.check_job, tags={tags.TRIGGER: tags.MIRROR, **max_runtime(guarded)})
    return dg.RunRequest(
        job_name=guarded.check_job,
        asset_selection=[guarded.published.key],
        asset_check_keys=[],
        tags=max_runtime(guarded),
    )

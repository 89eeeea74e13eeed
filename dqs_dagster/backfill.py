"""The backfill job: one partition for each table version.

It is a job of ops, not an asset. So its results stay off the checks page, and its partitions cannot clash
with a user's own in a job that selects every asset.
"""

from collections import Counter
from dataclasses import replace

import dagster as dg

from dqs_core.domain.snapshot import Position
from dqs_core.service.backfill import Selection, backfill
from dqs_core.service.gating import promote
from dqs_core.service.observation import observe
from dqs_core.service.ports import Progress
from dqs_dagster import tags
from dqs_dagster.internals import partitions_in_same_backfill
from dqs_dagster.resource import DqsResource, as_failure, workspace_of
from dqs_dagster.translator import Guarded, identifier, position_of

VERSIONS_PER_RUN = 50


class ReplayConfig(dg.Config):
    assertions: list[str] = []  # noqa: RUF012 (Pydantic copies it)


def build_backfill_job(guarded: Guarded) -> dg.JobDefinition:
    @dg.op(name=f"dqs_replay_{identifier(guarded.name)}")
    def replay(context: dg.OpExecutionContext, config: ReplayConfig, dqs: DqsResource) -> None:
        workspace = replace(workspace_of(dqs), progress=_logged_progress(context))
        trigger = context.run.tags.get(tags.TRIGGER, "backfill")
        own, companions = _versions(context)
        with as_failure():
            if own.generation != observe(workspace, guarded.name).latest.generation:
                raise dg.Failure("This version's table has been dropped and recreated.", allow_retries=False)
            sweeping = trigger == "reconciliation"
            selection = Selection({own.number, *companions}, assertions=config.assertions)
            result = backfill(workspace, guarded.name, selection, trigger, context.run_id, for_gate=sweeping)
            if sweeping:  # the version that was lost may be the newest good one
                promote(workspace, guarded.name, up_to=result.versions[-1].version)
        for version in result.versions:
            if version.judged or version.version == own.number:
                context.log.info("; ".join([f"Version {version.version} is {version.state}", *version.reasons]))
        for warning in result.warnings:
            context.log.warning(warning)
        context.add_output_metadata(Counter(version.state.value for version in result.versions))

    @dg.job(
        name=guarded.backfill_job,
        description=f"Judges past versions of {guarded.name} by today's assertions.",
        partitions_def=guarded.partitions,
        tags={**tags.BACKFILL, tags.DATASET: guarded.name},
        executor_def=dg.in_process_executor,
    )
    def replay_versions() -> None:
        replay()

    return replay_versions


def _logged_progress(context: dg.OpExecutionContext) -> Progress:
    logged = {0}

    def report(task: str, done: float, total: float) -> None:
        if (tenths := int(10 * done / total)) not in logged:
            logged.add(tenths)
            context.log.info(f"{task}: {tenths}0% done")

    return report


def _versions(context: dg.OpExecutionContext) -> tuple[Position, list[int]]:
    """The run's own version, and others that were asked for with it.

    Judging them together finds repeated keys once. Their own runs then have nothing left to do.
    """
    if not context.has_partition_key:
        raise dg.Failure("Choose a partition: each is one version of the table.", allow_retries=False)
    own = position_of(context.partition_key)
    if listed := context.run.tags.get(tags.VERSIONS):
        return own, [position_of(label).number for label in listed.split(",")]
    asked = map(position_of, partitions_in_same_backfill(context.instance, context.run))
    block = own.generation, own.number // VERSIONS_PER_RUN
    return own, [at.number for at in asked if (at.generation, at.number // VERSIONS_PER_RUN) == block]

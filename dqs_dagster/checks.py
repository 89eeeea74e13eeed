"""A dataset's asset checks: all from one evaluation, attached to the materialization that was judged."""

import time
from collections.abc import Iterator
from typing import Any

import dagster as dg

from dqs_core.domain.assertions import Assertion
from dqs_core.service.checking import check
from dqs_core.service.evaluation import Request
from dqs_core.service.observation import observe
from dqs_core.service.spending import spending_in_run
from dqs_core.service.workspace import Workspace
from dqs_dagster import tags
from dqs_dagster.materializations import Materializations
from dqs_dagster.resource import DqsResource, as_failure, workspace_of
from dqs_dagster.results import as_markdown, evaluations
from dqs_dagster.translator import SUMMARY_CHECK, Guarded, identifier, position_of


def build_checks(guarded: Guarded) -> dg.AssetChecksDefinition:
    """Each dataset has its own step, so that one table's failure stops only its own consumers."""
    specs = [
        dg.AssetCheckSpec(identifier(name), asset=guarded.candidate, description=_describe(assertion))
        for name, assertion in guarded.dataset.named_assertions.items()
    ]
    description = "The version's state. It blocks when the gate withholds the version."
    specs.append(dg.AssetCheckSpec(SUMMARY_CHECK, asset=guarded.candidate, description=description, blocking=True))

    @dg.multi_asset_check(name=f"dqs_judge_{identifier(guarded.name)}", specs=specs, can_subset=True)
    def judge(context: dg.AssetCheckExecutionContext, dqs: DqsResource) -> Iterator[Any]:
        workspace, started = workspace_of(dqs), time.monotonic()
        with as_failure():
            version, materialization, trigger = _subject(context, workspace, guarded)
            request = Request(
                trigger, context.run.run_id, producer_seconds=_step_seconds(context.instance, materialization)
            )
            report = check(workspace, guarded.name, version, request, as_candidate=True)
            spent = spending_in_run(workspace, guarded.name, report.version, context.run.run_id)
        for evaluation in evaluations(guarded, report, materialization, time.monotonic() - started, spent):
            if evaluation.asset_check_key in context.selected_asset_check_keys:
                # The publishing step waits for the summary's output.
                yield dg.Output(
                    None,
                    context.op_execution_context.assets_def.get_output_name_for_asset_check_key(
                        evaluation.asset_check_key
                    ),
                )
                yield evaluation

    return judge


def _step_seconds(instance: dg.DagsterInstance, materialization: dg.EventLogRecord | None) -> float | None:
    """How long the step took that made the materialization, if a step did."""
    if not (materialization and materialization.run_id and (step := materialization.event_log_entry.step_key)):
        return None
    for stats in instance.get_run_step_stats(materialization.run_id, [step]):
        if stats.start_time:
            return (stats.end_time or materialization.timestamp) - stats.start_time
    return None


def _describe(assertion: Assertion) -> str:
    effects = {"advise": "only advises", "quarantine": "puts the rows into quarantine, up to the ceiling"}
    effect = effects.get(assertion.chosen_action(), f"makes the version bad, through {SUMMARY_CHECK}")
    return as_markdown(f"{assertion.description or ''} Expects: {assertion.expectation()}. A failure {effect}.".strip())


def _subject(
    context: dg.AssetCheckExecutionContext, workspace: Workspace, guarded: Guarded
) -> tuple[int | None, dg.EventLogRecord | None, str]:
    """The version that this run wrote, or else the one that a sensor named, or else the newest."""
    run = context.run
    own = run.tags if run.tags.get(tags.DATASET) == guarded.name else {}
    trigger = own.get(tags.TRIGGER, "manual")
    sighting = observe(workspace, guarded.name)
    if sighting.problem:
        return None, None, trigger
    head = sighting.latest
    known = Materializations(context.instance, workspace, guarded.candidate, head)
    named = position_of(own[tags.VERSION]) if tags.VERSION in own else None
    if (written := known.of_run(run.run_id)) and (number := known.version_of(written)) is not None:
        return number, written, "materialization"
    at = named if named and named.generation == head.generation else head.position
    if known.of_version(at.number) is None:
        with workspace.store.reading() as ledger:
            versions = ledger.versions(guarded.name, at, at.number)
        for version in filter(known.are_behind, versions):
            context.instance.report_runless_asset_event(known.event_for(version))
            known = Materializations(context.instance, workspace, guarded.candidate, head)
    return at.number, known.of_version(at.number), trigger

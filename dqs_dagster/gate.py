"""The published asset: it materializes when the pointer has moved, and at no other time."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from dqs_core.domain.decision import decide
from dqs_core.domain.gate import Standing, refusal
from dqs_core.domain.moves import Move
from dqs_core.domain.score import rounded
from dqs_core.service.gating import promote
from dqs_core.service.index import find_standing
from dqs_core.service.serving import served_digest
from dqs_core.service.views import update_view
from dqs_dagster.internals import checks_in_run
from dqs_dagster.materializations import VERSION_KEY
from dqs_dagster.resource import IO_MANAGER_KEY, DqsResource, as_failure, workspace_of
from dqs_dagster.results import as_markdown
from dqs_dagster.translator import Guarded, identifier, label_of


def build_published(guarded: Guarded) -> dg.AssetsDefinition:
    spec = guarded.published.merge_attributes(deps=[guarded.candidate]).replace_attributes(skippable=True)

    @dg.multi_asset(name=f"dqs_publish_{identifier(guarded.name)}", specs=[spec.with_io_manager_key(IO_MANAGER_KEY)])
    def publish(context: dg.AssetExecutionContext, dqs: DqsResource) -> Iterator[dg.MaterializeResult[None]]:
        workspace = workspace_of(dqs)
        with as_failure():
            # Without a check in the same run, this only shows where the pointer already is.
            if (judged := _judged_in_this_run(context, guarded)) is not None:
                promotion = promote(workspace, guarded.name, up_to=judged)
                context.log.info("; ".join(promotion.reasons))
                warnings = promotion.warnings
            else:
                warnings = tuple(update_view(workspace, guarded.name))
            for warning in warnings:
                context.log.warning(warning)
            with workspace.store.reading() as ledger:
                standing = find_standing(ledger, guarded.name)
        last = context.instance.get_latest_materialization_event(spec.key)
        if not (standing and standing.pointer and standing.promoted) or shows(last, standing.pointer):
            context.log.info(f"Nothing new is promoted; `dqs state {guarded.name}` says why.")
            return
        pointer, decision = standing.pointer, decide(standing.policy, standing.promoted)
        quarantined = pointer.left_out.rows if pointer.left_out else 0
        metadata = {
            VERSION_KEY: pointer.position.number,
            "state": decision.state.value,
            "score": rounded(decision.score),
            "dagster/row_count": standing.promoted.rows and standing.promoted.rows - quarantined,
            "quarantined_rows": quarantined,
            "snapshot": served_digest(pointer.snapshot, pointer),
            "waivers": "; ".join(map(str, standing.policy.waivers)) or None,
            "pinned": pointer.pin,
        }
        yield dg.MaterializeResult(
            metadata={key: value for key, value in metadata.items() if value is not None},
            data_version=dg.DataVersion(label_of(pointer.position)),
        )

    return publish


def _judged_in_this_run(context: dg.AssetExecutionContext, guarded: Guarded) -> int | None:
    for evaluation in checks_in_run(context.instance, context.run.run_id):
        if evaluation.asset_check_key == guarded.summary and "version" in evaluation.metadata:
            return int(str(evaluation.metadata["version"].value))
    return None


def shows(last: dg.EventLogEntry | None, pointer: Move) -> bool:
    """Whether the published asset's last materialization is of the promoted version."""
    event = last.asset_materialization if last else None
    if event is None or "snapshot" not in event.metadata:
        return False
    shown = (event.tags or {}).get("dagster/data_version"), event.metadata["snapshot"].value
    return shown == (label_of(pointer.position), served_digest(pointer.snapshot, pointer))


def observation_of(guarded: Guarded, standing: Standing) -> dg.AssetObservation:
    """What no materialization can show: a promotion that was taken back, and debt."""
    debts: list[dict[str, Any]] = [
        {"id": w.id, "owner": w.owner, "in_force": w in standing.policy.waivers, "what": str(w)} for w in standing.debts
    ]
    promoted = standing.pointer.position.number if standing.pointer else None
    summary = refusal(standing) or f"consumers read version {promoted}"
    metadata: dict[str, Any] = {"promoted_version": promoted, "open_debts": len(debts)}
    if debts:
        columns = [dg.TableColumn(name) for name in debts[0]]
        metadata["debt"] = dg.MetadataValue.table(list(map(dg.TableRecord, debts)), dg.TableSchema(columns))
    return dg.AssetObservation(guarded.published.key, as_markdown(summary), metadata=metadata)

"""Guards the assets that a code location already has."""

from collections.abc import Mapping

import dagster as dg

from dqs_core.domain.policy import FROM_ASSET
from dqs_dagster.candidates import assets_in, fitted, share_s3_settings, source_of
from dqs_dagster.definitions import assemble, datasets_of
from dqs_dagster.rerouting import rerouted
from dqs_dagster.resource import DqsResource, changed
from dqs_dagster.translator import DqsTranslator


def guard(
    definitions: dg.Definitions,
    resource: DqsResource | None = None,
    *,
    translator: DqsTranslator | None = None,
    reroute: bool = True,
    schedules: Mapping[str, str] | None = None,
    commit_interval_seconds: int = 15,
    reconciliation_interval_seconds: int = 60,
) -> dg.Definitions:
    """The definitions with all that `build_definitions` adds, fitted to the assets that they hold.

    Each published asset takes its candidate's partitions, backfill policy and group. A source that is `from_asset` is
    derived from the candidate. A dataset that no asset writes gets an external one.

    Args:
        reroute: Whether the assets that depend on a candidate are made to depend on its published asset instead.

    Example:
        .. code-block:: python

            defs = dqs_dagster.guard(dg.Definitions(assets=[orders, revenue], resources={"io_manager": lake}))
    """
    resource, translator = resource or DqsResource(), translator or DqsTranslator()
    assets = {asset.spec.key: asset for asset in assets_in(definitions)}
    translated = datasets_of(resource, translator)
    moved = {each.name for each in translated if each.candidate != DqsTranslator().candidate_key(each.dataset)}
    guarded = fitted(translated, assets, chosen={*moved, *translator.asset_keys})
    writers = {each.name: assets[each.candidate] for each in guarded if each.candidate in assets}
    for writer in writers.values():
        share_s3_settings(writer)
    derived = [each for each in guarded if each.dataset.source == FROM_ASSET and each.name not in resource.sources]
    ours = assemble(
        changed(
            resource,
            sources={each.name: source_of(each, writers.get(each.name)) for each in derived} | resource.sources,
        ),
        guarded,
        external=[each.name for each in guarded if each.name not in writers],
        schedules=schedules or {},
        intervals=(commit_interval_seconds, reconciliation_interval_seconds),
        pandas_by_default=[name for name, asset in writers.items() if asset.is_by("DeltaLakePandasIOManager")],
    )
    routes = {each.candidate: each.published.key for each in guarded if reroute}
    # dbt's models know a published asset only by the translator's key, which lacks the prefix that was found here.
    prefixed = {
        before.published.key: after.published.key
        for before, after in zip(translated, guarded, strict=True)
        if before.published.key != after.published.key and before.published.key not in assets
    }
    return rerouted(definitions, ours, routes, prefixed)

"""Puts the published assets between candidates and their consumers, and refuses what would go round them."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import dagster as dg

from dqs_core import UsageError
from dqs_dagster.candidates import assets_in
from dqs_dagster.internals import (
    assets_loaded_by_ops,
    has_input_manager,
    parents_of,
    resolved_keys,
    selections_of,
    with_assets,
    with_inputs_from,
)

Routes = Mapping[dg.AssetKey, dg.AssetKey]


def rerouted(theirs: dg.Definitions, ours: dg.Definitions, routes: Routes, renamed: Routes) -> dg.Definitions:
    """The two merged. `routes` lead from candidates to published assets, and `renamed` from other names of those."""
    own = [asset.spec for asset in assets_in(theirs)]
    resolved = resolved_keys([*own, *(asset.spec for asset in assets_in(ours))])
    assets = [_rerouted(asset, {**routes, **renamed}, resolved) for asset in theirs.assets or ()]
    merged = dg.Definitions.merge(with_assets(theirs, assets), ours)
    if routes and (theirs.jobs or theirs.schedules or theirs.sensors):
        edges = (
            (resolved.get((spec.key, dep.asset_key), dep.asset_key), spec.key) for spec in own for dep in spec.deps
        )
        _refuse_ops_that_load_a_candidate(merged, routes)
        if consumers := {(parent, key) for parent, key in edges if parent in routes}:
            _refuse_jobs_without_the_gate(merged, routes, consumers)
            _refuse_jobs_that_lose_assets(dg.Definitions.merge(theirs, ours), merged, {spec.key for spec in own})
    return merged


def _rerouted(asset: Any, routes: Routes, resolved: Mapping[tuple[dg.AssetKey, dg.AssetKey], dg.AssetKey]) -> Any:
    """A step that writes a candidate cannot wait for its promotion, and a check of one is to see it as it is."""
    if not isinstance(asset, dg.AssetsDefinition) or not asset.keys:
        return asset
    own = asset.keys | {check.asset_key for check in asset.check_keys}
    moved = {key: routes[key] for key in asset.dependency_keys if key in routes and key not in own}
    for consumer, written in product(asset.keys, asset.dependency_keys):
        if (meant := resolved.get((consumer, written))) and meant in routes and meant not in own:
            moved[written] = routes[meant]
    if managed := next((key for key in moved if has_input_manager(asset, key)), None):
        raise UsageError(
            f"{min(asset.keys).to_user_string()} loads {managed.to_user_string()} by an input manager, which would go "
            "round the gate; remove `input_manager_key`, or put the asset into `deps` and read it with `dqs.read`"
        )
    return with_inputs_from(asset, moved) if moved else asset


def _refuse_ops_that_load_a_candidate(definitions: dg.Definitions, routes: Routes) -> None:
    for job, key in assets_loaded_by_ops(definitions):
        if key in routes:
            raise UsageError(
                f"an op of the job {job} loads {key.to_user_string()}, which would go round the gate; "
                "give it the resource `dqs`, and read the dataset with `dqs.read`"
            )


def _refuse_jobs_without_the_gate(
    definitions: dg.Definitions,
    routes: Routes,
    consumers: set[tuple[dg.AssetKey, dg.AssetKey]],
) -> None:
    """In such a job the consumer would no longer wait for the writer."""
    for job, keys in selections_of(definitions):
        for candidate, consumer in sorted(consumers):
            published = routes[candidate]
            if (
                {candidate, consumer} <= keys
                and published not in keys
                and published in parents_of(definitions, consumer)
            ):
                raise UsageError(
                    f"the job {job} runs {candidate.to_user_string()} and {consumer.to_user_string()} without the gate "
                    f"between them; add {published.to_user_string()} to its selection"
                )


def _refuse_jobs_that_lose_assets(before: dg.Definitions, after: dg.Definitions, own: set[dg.AssetKey]) -> None:
    """A selection by depth reaches less far once a published asset takes up a step."""
    kept = dict(selections_of(after))
    for job, keys in selections_of(before):
        if lost := sorted(key.to_user_string() for key in (keys & own) - kept.get(job, keys)):
            raise UsageError(
                f"the job {job} would no longer run {', '.join(lost)}, since a published asset now comes between; "
                "select its assets by name, or without a depth"
            )

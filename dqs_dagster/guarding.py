"""Guards the assets that a code location already has."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import dagster as dg

from dqs_core import UsageError
from dqs_core.adapters.object_store import S3Path
from dqs_core.adapters.object_store.settings import use_under
from dqs_core.domain.policy import CATALOG, FROM_ASSET
from dqs_core.domain.s3_uris import is_s3, usable_uri
from dqs_dagster.definitions import assemble, datasets_of
from dqs_dagster.internals import io_manager_key_of, parents_of, selections_of, with_assets, with_inputs_from
from dqs_dagster.partitions import COLUMNS_KEY
from dqs_dagster.resource import DqsResource, changed
from dqs_dagster.translator import DqsTranslator, Guarded

_PATH_KEYS = ("dagster/uri", "table_uri", "path")
#: By the names that dagster-deltalake's S3Config has for them.
_S3_SETTINGS = {
    "endpoint": "endpoint",
    "region": "region",
    "access_key_id": "access_key",
    "secret_access_key": "secret_key",
    "token": "session_token",
}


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
    assets = {asset.spec.key: asset for asset in _assets_in(definitions)}
    translated = datasets_of(resource, translator)
    by_last_part = defaultdict(list)
    for key in assets:
        by_last_part[dg.AssetKey(key.path[-1])].append(key)
    guarded = [_fitted(each, assets, by_last_part[each.candidate]) for each in translated]
    writers = {each.name: assets[each.candidate] for each in guarded if each.candidate in assets}
    for writer in writers.values():
        _share_s3_settings(writer)
    derived = [each for each in guarded if each.dataset.source == FROM_ASSET and each.name not in resource.sources]
    ours = assemble(
        changed(
            resource, sources={each.name: _source(each, writers.get(each.name)) for each in derived} | resource.sources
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
    merged = dg.Definitions.merge(
        with_assets(definitions, [_rerouted(a, routes | prefixed) for a in definitions.assets or ()]), ours
    )
    consumers = {
        (dep.asset_key, key) for key, asset in assets.items() for dep in asset.spec.deps if dep.asset_key in routes
    }
    if consumers and (definitions.jobs or definitions.schedules or definitions.sensors):
        _refuse_jobs_without_the_gate(merged, routes, consumers)
        _refuse_jobs_that_lose_assets(dg.Definitions.merge(definitions, ours), merged, set(assets))
    return merged


@dataclass(frozen=True)
class _Asset:
    spec: dg.AssetSpec
    backfill_policy: dg.BackfillPolicy | None = None
    io_manager: Any = None

    def is_by(self, io_manager: str) -> bool:
        """By name, so that dagster-deltalake need not be installed."""
        return any(cls.__name__ == io_manager for cls in type(self.io_manager).__mro__)


def _assets_in(definitions: dg.Definitions) -> Iterator[_Asset]:
    for asset in definitions.assets or ():
        if isinstance(asset, dg.AssetSpec):
            yield _Asset(asset)
        elif isinstance(asset, dg.SourceAsset):
            yield _Asset(dg.AssetSpec(asset.key, metadata=asset.raw_metadata, partitions_def=asset.partitions_def))
        elif isinstance(asset, dg.AssetsDefinition):
            for spec in asset.specs:
                yield _Asset(
                    spec, asset.backfill_policy, (definitions.resources or {}).get(io_manager_key_of(asset, spec.key))
                )


def _fitted(guarded: Guarded, assets: Mapping[dg.AssetKey, _Asset], namesakes: Sequence[dg.AssetKey]) -> Guarded:
    """A dataset also finds an asset by the last part of its key, if only one has that."""
    if guarded.candidate not in assets and len(namesakes) > 1:
        keys = " and ".join(sorted(key.to_user_string() for key in namesakes))
        raise UsageError(f"{guarded.name} could be {keys}; choose with DqsTranslator({{{guarded.name!r}: KEY}})")
    if guarded.candidate not in assets and namesakes:
        key = guarded.published.key.with_prefix(namesakes[0].path[:-1])
        guarded = replace(guarded, candidate=namesakes[0], published=guarded.published.replace_attributes(key=key))
    if (asset := assets.get(guarded.candidate)) is None:
        return guarded
    spec, published = asset.spec, guarded.published
    published = published.replace_attributes(
        partitions_def=spec.partitions_def, group_name=spec.group_name or published.group_name
    ).merge_attributes(metadata={COLUMNS_KEY: spec.metadata[COLUMNS_KEY]} if COLUMNS_KEY in spec.metadata else {})
    return replace(guarded, published=published, backfill_policy=asset.backfill_policy)


def _plain(value: Any) -> Any:
    return value.get_value() if isinstance(value, dg.EnvVar) else getattr(value, "value", value)


def _share_s3_settings(asset: _Asset) -> None:
    """The table is read where its IO manager writes it, and with its keys. They stay in this process."""
    if asset.is_by("DeltaLakeIOManager") and is_s3(root := _plain(asset.io_manager.root_uri) or ""):
        options = asset.io_manager.storage_options
        use_under(
            str(S3Path.of(usable_uri(root, "the IO manager's root_uri"))),
            **{ours: _plain(getattr(options, theirs, None)) for theirs, ours in _S3_SETTINGS.items()},
        )


def _source(guarded: Guarded, asset: _Asset | None) -> str:
    metadata = {name: _plain(value) for name, value in asset.spec.metadata.items()} if asset else {}
    location = next((str(metadata[key]) for key in _PATH_KEYS if metadata.get(key)), None)
    if asset and asset.is_by("DeltaLakeIOManager") and (root := _plain(asset.io_manager.root_uri)):
        *prefix, table = asset.spec.key.path
        schema = metadata.get("schema") or _plain(asset.io_manager.schema_) or (prefix[-1] if prefix else "public")
        location = f"{root.rstrip('/')}/{schema}/{table}"
    elif location is None and metadata.get("dagster/table_name"):
        location = CATALOG + metadata["dagster/table_name"]
    if location is None:
        cause = (
            "its asset does not say where it writes"
            if asset
            else f"there is no asset {guarded.candidate.to_user_string()}"
        )
        raise UsageError(
            f"the source of {guarded.name} cannot be derived, since {cause}; "
            "write the path as its `source`, or as the asset's `dagster/uri` metadata"
        )
    if "://" in location:
        return usable_uri(location, f"the source of {guarded.name}")
    return str(Path(location).expanduser().absolute())


def _rerouted(asset: Any, routes: Mapping[dg.AssetKey, dg.AssetKey]) -> Any:
    """A step that writes a candidate cannot wait for its promotion, and a check of one is to see it as it is."""
    if not isinstance(asset, dg.AssetsDefinition) or not asset.keys:
        return asset
    own = asset.keys | {check.asset_key for check in asset.check_keys}
    moved = {key: routes[key] for key in asset.dependency_keys if key in routes and key not in own}
    return with_inputs_from(asset, moved) if moved else asset


def _refuse_jobs_without_the_gate(
    definitions: dg.Definitions,
    routes: Mapping[dg.AssetKey, dg.AssetKey],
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

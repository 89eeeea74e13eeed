"""Matches the candidate asset's materializations with the table versions that they made."""

from datetime import UTC, datetime

import dagster as dg

from dqs_core.domain.snapshot import Version
from dqs_core.service.workspace import Workspace
from dqs_dagster.translator import label_of

VERSION_KEY = "table_version"
_RECENT = 200


class Materializations:
    """A materialization names its version in `table_version`. Otherwise it is the newest one at its time."""

    def __init__(self, instance: dg.DagsterInstance, workspace: Workspace, key: dg.AssetKey, head: Version) -> None:
        self._workspace, self._key, self._head = workspace, key, head
        self._newest_first = instance.fetch_materializations(key, limit=_RECENT).records

    def version_of(self, record: dg.EventLogRecord) -> int | None:
        """None for one that was made before the present table."""
        with self._workspace.store.reading() as ledger:
            moment = datetime.fromtimestamp(record.timestamp, UTC)
            newest_then = ledger.version_at(self._head.dataset, self._head.generation, moment)
        metadata = record.asset_materialization.metadata if record.asset_materialization else {}
        generation, named = (metadata[key].value if key in metadata else None for key in ("generation", VERSION_KEY))
        if not isinstance(named, int) or named > self._head.number:
            return newest_then.number if newest_then else None
        # The generation settles it where the writer's clock runs ahead of Dagster's.
        return named if generation == self._head.generation or (newest_then and generation is None) else None

    def of_version(self, number: int) -> dg.EventLogRecord | None:
        return next((record for record in self._newest_first if self.version_of(record) == number), None)

    def of_run(self, run_id: str) -> dg.EventLogRecord | None:
        return next((record for record in self._newest_first if record.run_id == run_id), None)

    def are_behind(self, version: Version) -> bool:
        """Whether one for this version would be in order as the asset's newest."""
        newest = self.version_of(self._newest_first[0]) if self._newest_first else None
        return newest is None or newest < version.number

    def event_for(self, version: Version) -> dg.AssetMaterialization:
        """For a commit that no Dagster step reported. Checks cannot attach to observations."""
        return dg.AssetMaterialization(
            self._key,
            description=f"Version {version.number} was committed outside Dagster.",
            metadata={
                VERSION_KEY: version.number,
                "generation": version.generation,
                "operation": version.operation or "",
                "committed_at": dg.MetadataValue.timestamp(version.committed_at),
            },
            tags={"dagster/data_version": label_of(version.position)},
        )

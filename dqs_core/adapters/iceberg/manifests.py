"""The data files and delete files that a snapshot lists."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from pyiceberg.avro.file import AvroFile
from pyiceberg.io import FileIO, InputFile
from pyiceberg.manifest import DATA_FILE_TYPE, MANIFEST_ENTRY_SCHEMAS, ManifestFile, read_manifest_list
from pyiceberg.table.snapshots import Snapshot
from pyiceberg.typedef import Record

from dqs_core.adapters.iceberg.storage import reading

DATA, POSITION_DELETES, EQUALITY_DELETES = range(3)
_EXISTING, _REMOVED = 0, 2
_FILE_FIELDS = (
    "content", "file_path", "file_format", "partition", "record_count", "key_metadata",
    "referenced_data_file", "content_offset", "content_size_in_bytes",
)  # fmt: skip
_PLACES = [[field.name for field in DATA_FILE_TYPE[3].fields].index(name) for name in _FILE_FIELDS]


class Entry(NamedTuple):
    """`snapshot_id` is that of the snapshot that added the file or, if it is not live, removed it."""

    is_live: bool
    snapshot_id: int | None
    sequence: int
    spec_id: int
    content: int
    location: str
    format: str
    partition: tuple[Any, ...]
    rows: int
    key_metadata: bytes | None
    data_file: str | None
    offset: int | None
    length: int | None

    @property
    def partition_key(self) -> str:
        """As text, in which NaN equals itself."""
        return repr((self.spec_id, self.partition))


def summary_of(snapshot: Snapshot, key: str) -> str | None:
    return snapshot.summary[key] if snapshot.summary else None


class Manifests:
    """Snapshots share most of their manifests, so each is read once."""

    def __init__(self, io: FileIO) -> None:
        self._io = io
        self._entries: dict[str, list[Entry]] = {}

    def of(self, snapshot: Snapshot | None) -> list[ManifestFile]:
        if snapshot is None:
            return []
        with reading("manifest list", snapshot.manifest_list):
            listed = list(read_manifest_list(file := self._io.new_input(snapshot.manifest_list)))
            files = sum(int(summary_of(snapshot, f"{which}-data-files") or 0) for which in ("added", "total"))
            if not _is_whole(file) or (files > 0 and not listed):
                raise ValueError("it is truncated")
        return listed

    def entries(self, manifests: list[ManifestFile]) -> Iterator[Entry]:
        for manifest in manifests:
            if manifest.manifest_path not in self._entries:
                with reading("manifest", manifest.manifest_path):
                    self._entries[manifest.manifest_path] = self._read(manifest)
            yield from self._entries[manifest.manifest_path]

    def _read(self, manifest: ManifestFile) -> list[Entry]:
        """`fetch_manifest_entry` leaves out where a deletion vector is."""
        file = self._io.new_input(manifest.manifest_path)
        with AvroFile[Record](file, MANIFEST_ENTRY_SCHEMAS[3]) as records:
            entries = [_entry(record, manifest) for record in records]
        counts = manifest.added_files_count, manifest.existing_files_count, manifest.deleted_files_count
        if len(entries) < sum(filter(None, counts)) or (None in counts and not _is_whole(file)):
            raise ValueError("it is truncated")
        return entries


def _is_whole(file: InputFile) -> bool:
    """PyIceberg takes an early end for the end. Avro ends each block with a mark that its header gives."""
    with file.open() as stream, AvroFile[Record](file) as records:
        return stream.read().endswith(records.header.sync)


def _entry(record: Record, manifest: ManifestFile) -> Entry:
    status, snapshot_id, sequence, _, file = (record[place] for place in range(5))
    content, location, format, partition, *rest = (file[place] for place in _PLACES)
    if sequence is None and manifest.sequence_number and status == _EXISTING:
        raise ValueError("a file has no sequence number")
    return Entry(
        status != _REMOVED,
        manifest.added_snapshot_id if snapshot_id is None else snapshot_id,
        (manifest.sequence_number or 0) if sequence is None else sequence,
        manifest.partition_spec_id,
        content or DATA,
        location,
        format.upper(),
        tuple(partition[place] for place in range(len(partition))),
        *rest,
    )

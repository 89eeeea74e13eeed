"""Dataframes as a source. Each is written to a scratch Parquet file, so that it is judged exactly as a table is."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dqs_core.adapters.files.schemas import read_footer, unite
from dqs_core.domain.errors import UnreadableError, UsageError
from dqs_core.domain.schema import Schema
from dqs_core.domain.snapshot import Commit, DataFile, Snapshot, Table, Turnover


@dataclass(frozen=True)
class FrameSource:
    """Its versions all date from `as_of`. Without any, it stands for a dataset that was not given."""

    name: str
    tables: Sequence[Table]
    as_of: datetime

    def versions(self) -> Sequence[int]:
        if not self.tables:
            raise UnreadableError(f"no rows were given for it; pass them as `given`, under {self.name!r}")
        return range(len(self.tables))

    def commit(self, number: int) -> Commit:
        return Commit(number, str(number), self.as_of, changes_data=True)

    def snapshot(self, number: int) -> Snapshot:
        return Snapshot(number, str(number), f"frame {number}", self.tables[number])

    def written_by(self, snapshot: Snapshot) -> tuple[DataFile, ...]:
        return snapshot.table.files

    def turnover(self, number: int) -> Turnover:
        return Turnover(frozenset([str(number)]), frozenset([str(number - 1)]))


def write_frame(frame: Any, folder: Path, schema: Schema | None = None) -> Table:
    path = folder / f"{uuid.uuid4().hex}.parquet"
    try:
        rows = _as_arrow(frame)
        with pq.ParquetWriter(path, rows.schema, compression="lz4") as writer:
            for batch in rows:
                writer.write_batch(batch)
        schema = schema or unite({"the frame": read_footer(path)}, as_text_if_mixed=False)
    except (pa.ArrowException, ValueError, TypeError, OverflowError, UnreadableError) as error:
        cause = "; ".join(map(str, error.args)).replace(path.name, "the frame")
        raise UsageError(
            f"the frame cannot be read as a table ({cause}); give each column one name and one type"
        ) from None
    return Table(schema, (), (DataFile(path.stem, str(path), path.stat().st_size),))


def _as_arrow(frame: Any) -> pa.RecordBatchReader:
    """A pandas index counts as columns if it has names."""
    libraries = {cls.__module__.partition(".")[0] for cls in type(frame).__mro__}
    if "pyspark" in libraries and hasattr(frame, "toArrow"):
        frame = frame.toArrow()
    elif "pandas" in libraries and hasattr(frame, "columns"):
        named = [name for name in frame.index.names if name is not None and name not in frame.columns]
        frame = pa.Table.from_pandas(
            (frame.reset_index(named) if named else frame).rename(columns=str), preserve_index=False
        )
        # An Arrow-backed column keeps its NaN.
        columns = [
            pc.if_else(pc.is_nan(c), None, c) if c.type in (pa.float32(), pa.float64()) else c for c in frame.columns
        ]
        frame = pa.table(columns, frame.column_names)
    elif "polars" in libraries and hasattr(frame, "lazy"):
        frame = frame.lazy().collect().to_arrow()
    if not hasattr(frame, "__arrow_c_stream__"):
        raise UsageError(
            f"a {type(frame).__name__} is no frame; give a pandas, Polars or Spark DataFrame, or an Arrow table"
        )
    return pa.RecordBatchReader.from_stream(frame)

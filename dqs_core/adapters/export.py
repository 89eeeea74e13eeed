"""Writes a stream of rows as CSV, Parquet or JSON Lines."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, time
from decimal import Decimal
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from dqs_core.domain.quantities import NUMBER

_PLAIN = json.JSONEncoder(ensure_ascii=False, allow_nan=False)
_FORMULA = "^([\t\r\n]|[\\s\u00a0]*[-=+@\uff1d\uff0b\uff0d\uff20])"


def write_rows(rows: pa.RecordBatchReader, format: str, sink: IO[bytes]) -> int:
    """Returns the number of rows."""
    count = 0
    with _WRITERS[format](rows.schema, sink) as write:
        for batch in rows:
            write(batch)
            count += len(batch)
    return count


@contextmanager
def _parquet(schema: Any, sink: IO[bytes]) -> Iterator[Callable[[Any], None]]:
    with pq.ParquetWriter(sink, schema) as writer:
        yield writer.write_batch


@contextmanager
def _csv(schema: Any, sink: IO[bytes]) -> Iterator[Callable[[Any], None]]:
    names = _inert(pa.array(schema.names, pa.string())).to_pylist()

    def cells(batch: Any) -> Any:
        return pa.RecordBatch.from_arrays([_csv_cells(column) for column in batch.columns], names)

    with pyarrow.csv.CSVWriter(sink, cells(pa.RecordBatch.from_pylist([], schema)).schema) as writer:
        yield lambda batch: writer.write_batch(cells(batch))


def _csv_cells(column: Any) -> Any:
    type = column.type
    if pa.types.is_integer(type) or pa.types.is_decimal(type) or pa.types.is_boolean(type):
        return column
    if pa.types.is_nested(type) or pa.types.is_binary(type) or pa.types.is_interval(type):
        encode = bytes.hex if pa.types.is_binary(type) else _json
        return _inert(pa.array([None if value is None else encode(value) for value in column.to_pylist()], pa.string()))
    return _inert(column.cast(pa.string()))


def _inert(texts: Any) -> Any:
    """A leading apostrophe makes a spreadsheet take a cell for text. A plain number is no formula."""
    is_formula = pc.and_not(pc.match_substring_regex(texts, _FORMULA), pc.match_substring_regex(texts, rf"^{NUMBER}\z"))
    return pc.if_else(is_formula, pc.binary_join_element_wise("'", texts, ""), texts)


@contextmanager
def _json_lines(schema: Any, sink: IO[bytes]) -> Iterator[Callable[[Any], None]]:
    def write(batch: Any) -> None:
        # Arrow writes out the dates that Python cannot hold, and those are just the sort that fail.
        columns = [_iso(column) if pa.types.is_temporal(column.type) else column for column in batch.columns]
        for row in zip(*(column.to_pylist() for column in columns), strict=True):
            sink.write(_json(dict(zip(schema.names, row, strict=True))).encode() + b"\n")

    yield write


def _iso(column: Any) -> Any:
    return column if pa.types.is_interval(column.type) else pc.replace_substring(column.cast(pa.string()), " ", "T")


def _json(value: Any) -> str:
    """Decimals keep every digit, and what JSON has no number for is text."""
    with suppress(TypeError, ValueError):
        return _PLAIN.encode(value)
    match value:
        case dict():
            return "{" + ", ".join(f"{_json(str(key))}: {_json(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(_json, value)) + "]"
        case Decimal():
            return f"{value:f}"
        case float():
            return f'"{json.dumps(value)}"'
        case date() | time() | bytes():
            return _json(value.hex() if isinstance(value, bytes) else value.isoformat())
    return _json(str(value))


_WRITERS = {"csv": _csv, "parquet": _parquet, "jsonl": _json_lines}

"""Parses a CSV file into columns of text. No row is dropped or reshaped without an option that says so."""

import csv
import re
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from dqs_core.adapters.files.csv_layout import Layout, Record, find_layout, is_blank, is_value, read_records
from dqs_core.adapters.files.schemas import path_key
from dqs_core.adapters.files.text import BATCH_CELLS, Examples, MalformedError, Parsed, encoding_of, open_text
from dqs_core.domain.quantities import count_of

_FIRST_LINES = 500
_FOOTER_ROWS = 3
_LONGEST_CELL = 2**28
_TOTAL = re.compile(r"\s*((grand |sub-? ?)?totals?|sum|summe|gesamt|totale?|totaal)\s*(:|\(.*\))?\s*", re.IGNORECASE)


def parse_csv(path: Path, parsing: Mapping[str, Any]) -> Parsed:
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    encoding = encoding_of(path, parsing.get("encoding"))
    with open_text(path, encoding) as file:
        layout = find_layout(list(islice(file, _FIRST_LINES + parsing.get("skip_lines", 0))), parsing)

    def rows() -> Iterator[Record]:
        return _refusing_a_total(_rows(path, encoding, layout, parsing), parsing.get("footer_rows"))

    # Spreadsheets save columns that were only formatted. One without a name is kept if it holds anything.
    unnamed = {place for place, name in enumerate(layout.names) if not name}
    for row in rows() if unnamed else ():
        unnamed -= {place for place in unnamed if row[place].strip()}
    names = {place: name or f"column_{place + 1}" for place, name in enumerate(layout.names) if place not in unnamed}
    _refuse_twins(list(names.values()))
    schema = pa.schema([(name, pa.string()) for name in names.values()])
    examples = {place: Examples() for place in names}
    nulls = pa.array(["", *parsing.get("null_values", ())], pa.string())

    def batches() -> Iterator[Any]:
        remaining = rows()
        while batch := list(islice(remaining, BATCH_CELLS // len(layout.names) + 1)):
            columns = list(zip(*batch, strict=True))
            arrays = []
            for place in names:
                cells = pa.array(columns[place], pa.string())
                arrays.append(pc.if_else(pc.is_in(cells, nulls), None, cells))
                examples[place].add(list(filter(None, columns[place])))
            yield pa.RecordBatch.from_arrays(arrays, schema=schema)

    def notes() -> dict[str, Any]:
        columns = {path_key([name]): examples[place].notes(values=True) for place, name in names.items()}
        return {"columns": columns, "delimiter": layout.delimiter}

    return Parsed(schema, batches(), notes)


def _refuse_twins(names: list[str]) -> None:
    folded = [name.casefold() for name in names]
    if len(set(folded)) < len(names):
        twin = next(name for name in names if folded.count(name.casefold()) > 1)
        raise MalformedError(
            f"has two columns named {twin!r}; rename one, or set `skip_lines` and `columns` under `parsing`"
        )


def _rows(path: Path, encoding: str, layout: Layout, parsing: Mapping[str, Any]) -> Iterator[Record]:
    """Each has a cell for every name."""
    width, blank_rows, blanks = len(layout.names), parsing.get("blank_rows"), 0
    footer = parsing.get("footer_rows", 0)
    with open_text(path, encoding) as file:
        lines = islice(file, layout.start, None)
        reader = read_records(
            (line.rstrip(" \r\n") + "\n" for line in lines) if layout.padded else lines,
            layout.delimiter,
            spaced=layout.spaced,
        )
        line = layout.start + 1
        held: deque[tuple[int, Record]] = deque()
        try:
            for record in reader:
                if not (record and record[0].strip()) and is_blank(record) and (width > 1 or not record):
                    blanks += 1
                elif record != ["\x1a"]:
                    if blanks and (blank_rows == "keep" or (width == 1 and blank_rows is None)):
                        _require_choice(blank_rows, line - 1)
                        held.extend((line, [""] * width) for _ in range(blanks))
                    blanks = 0
                    held.append((line, record))
                    while len(held) > footer:
                        number, row = held.popleft()
                        yield row if len(row) == width else _fitted(row, layout, number, parsing)
                line = layout.start + reader.line_num + 1
        except csv.Error as error:
            raise MalformedError(
                f"has a stray or unclosed quote in the row that starts on line {line} ({error}); correct it"
            ) from None


def _require_choice(blank_rows: str | None, line: int) -> None:
    if blank_rows is None:
        raise MalformedError(
            f"has one column, so its blank line {line} may be a NULL or no row; "
            "set `blank_rows` under `parsing` to keep or skip"
        )


def _fitted(row: Record, layout: Layout, line: int, parsing: Mapping[str, Any]) -> Record:
    width = len(layout.names)
    named = max((place + 1 for place, name in enumerate(layout.names) if name), default=width)
    if len(row) > width and not is_blank(row[width:]):
        remedy = (
            "put quotes around a value that holds the delimiter, or set `delimiter` or `skip_lines` under `parsing`"
        )
    elif len(row) < named and parsing.get("short_rows") != "pad":
        remedy = "it may be cut off, or a note; complete it, or set `short_rows: pad` or `footer_rows` under `parsing`"
    else:
        return [*row, *[""] * width][:width]
    raise MalformedError(f"has {count_of(len(row), 'cell')} on line {line}, and {named} in its header; {remedy}")


def _refusing_a_total(rows: Iterator[Record], footer_rows: int | None) -> Iterator[Record]:
    """A total that was taken for a row would double every sum."""
    last: deque[Record] = deque(maxlen=_FOOTER_ROWS)
    for row in rows:
        last.append(row)
        yield row
    for place, row in enumerate(last if footer_rows is None else ()):
        first, *others = [cell for cell in row if cell.strip()] or [""]
        if _TOTAL.fullmatch(first) and any(map(is_value, others)):
            raise MalformedError(
                f"ends with what looks like a total; set `footer_rows` under `parsing` to {len(last) - place}, "
                "or to 0 if it is a row"
            )

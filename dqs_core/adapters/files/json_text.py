"""Parses JSON Lines, or one JSON array of objects. A field whose values are of several kinds becomes text."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from dqs_core.adapters.files.schemas import path_key
from dqs_core.adapters.files.text import BATCH_CELLS, Examples, MalformedError, Parsed, encoding_of, open_text

_MOST_MEMBERS = 2_000
_MOST_DEPTH = 32
_SCALARS: dict[frozenset[type], Any] = {
    frozenset(): pa.null(),
    frozenset({bool}): pa.bool_(),
    frozenset({int}): pa.int64(),
    frozenset({float}): pa.float64(),
    frozenset({int, float}): pa.float64(),
}


class _Long:
    """Marks an integer that is too large for 64 bits."""


@dataclass
class _Shape:
    """What one place in the documents has held."""

    kinds: set[type] = field(default_factory=set)
    members: dict[str, "_Shape"] = field(default_factory=dict)
    element: "_Shape | None" = None
    examples: Examples = field(default_factory=Examples)

    def note(self, values: list[Any], nulls: frozenset[str], depth: int = 0) -> None:
        values = [value for value in values if value is not None and not (isinstance(value, str) and value in nulls)]
        kinds = set(map(type, values))
        if int in kinds and any(type(value) is int and not -(2**63) <= value < 2**63 for value in values):
            kinds.add(_Long)
        self.kinds |= kinds
        if depth > _MOST_DEPTH:
            self.kinds.add(str)
        elif self.kinds == {dict}:
            names = dict.fromkeys(name for value in values for name in value)
            if len(names.keys() | self.members.keys()) > _MOST_MEMBERS:
                self.kinds.add(str)  # its keys are data
                return
            for name in names:
                self.members.setdefault(name, _Shape()).note([value.get(name) for value in values], nulls, depth + 1)
        elif self.kinds == {list}:
            self.element = self.element or _Shape()
            self.element.note([item for value in values for item in value], nulls, depth + 1)
        elif not kinds & {dict, list}:
            self.examples.add(list(map(_as_text, values[:: len(values) // 256 | 1])))

    def type(self) -> Any:
        if self.kinds == {dict} and self.members:
            return pa.struct([(name, member.type()) for name, member in self.members.items()])
        if self.kinds == {list} and self.element:
            return pa.list_(self.element.type())
        return _SCALARS.get(frozenset(self.kinds), pa.string())

    def notes(self, path: tuple[str, ...]) -> Iterator[tuple[str, dict[str, Any]]]:
        yield path_key(path), self.examples.notes(values=bool(self.kinds - {str}))
        for name, member in self.members.items():
            yield from member.notes((*path, name))


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _conformed(value: Any, type: Any, nulls: frozenset[str]) -> Any:
    if value is None or (isinstance(value, str) and value in nulls):
        return None
    if isinstance(type, dict):
        return {name: _conformed(value.get(name), inner, nulls) for name, inner in type.items()}
    if isinstance(type, list):
        return [_conformed(item, type[0], nulls) for item in value]
    return type(value) if type else value


def _recipe(type: Any) -> Any:
    """An Arrow type as plain Python, which is far quicker to consult for each value."""
    if pa.types.is_struct(type):
        return {member.name: _recipe(member.type) for member in type}
    if pa.types.is_list(type):
        return [_recipe(type.value_type)]
    return {pa.string(): _as_text, pa.float64(): float}.get(type)


def parse_json(path: Path, parsing: Mapping[str, Any]) -> Parsed:
    encoding, nulls = encoding_of(path, parsing.get("encoding")), frozenset(parsing.get("null_values", ()))
    shape = _Shape()

    def chunks() -> Iterator[list[dict[str, Any]]]:
        documents = _documents(path, encoding)
        while chunk := list(islice(documents, BATCH_CELLS // 50)):
            yield chunk

    for chunk in chunks():
        shape.note(chunk, nulls)
    if not pa.types.is_struct(type := shape.type()):
        cause = (
            f"has over {_MOST_MEMBERS:,} keys at its top level" if str in shape.kinds else "holds no object with a key"
        )
        raise MalformedError(f"{cause}, so its columns are not known; write one object for each row")
    recipe = _recipe(type)
    batches = (
        pa.RecordBatch.from_struct_array(pa.array([_conformed(each, recipe, nulls) for each in chunk], type))
        for chunk in chunks()
    )
    return Parsed(pa.schema(list(type)), batches, lambda: {"columns": dict(shape.notes(()))})


def _documents(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as file:
        lines = ((number, line) for number, line in enumerate(file, 1) if not line.isspace())
        first = list(islice(lines, 1))
        if first and first[0][1].lstrip().startswith("["):
            documents = (
                (f"item {place}", each) for place, each in enumerate(_load(first[0][0], first[0][1] + file.read()), 1)
            )
        else:
            documents = ((f"line {number}", _load(number, line.rstrip())) for number, line in chain(first, lines))
        for place, document in documents:
            if not isinstance(document, dict):
                raise MalformedError(f"has no object as its {place}; write one object for each row")
            yield document


def _load(line: int, text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "a value is too long or too deep")
        raise MalformedError(
            f"is not valid JSON on line {line} ({cause}); write one whole object on each line"
        ) from None

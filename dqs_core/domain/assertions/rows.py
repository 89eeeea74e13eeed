"""Assertions that judge each row by itself."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Annotated, Any

from pydantic import PlainValidator

from dqs_core.domain.assertions.base import Bounded, RowAssertion
from dqs_core.domain.options import ColumnName, Condition, Regex, Scalar, as_text, definition, parse_sql
from dqs_core.domain.syntax import Name, Syntax, Word, call, meaning_of, names_in

_OPERATOR_WORDS = {
    "<>": "ne", "!=": "ne", "<=": "le", ">=": "ge", "<": "lt", ">": "gt", "=": "eq",
    "+": "plus", "-": "minus", "*": "times", "/": "over", "%": "mod",
}  # fmt: skip


def _values(values: object) -> tuple[str | None, ...]:
    if not isinstance(values, list | tuple | set | frozenset) or not set(map(type, values)) - {type(None)}:
        raise ValueError("give a list of values, such as [EUR, GBP]")
    ordered = values if isinstance(values, list | tuple) else sorted(values, key=str)
    return tuple(None if value is None else as_text(value) for value in ordered)


Values = Annotated[Sequence[Scalar | None], PlainValidator(_values)]


@definition
class NotNull(RowAssertion):
    """The column holds a value in every row. NaN and the empty string are values."""

    kind = "not_null"
    usual_dimension = "completeness"

    column: ColumnName

    def condition(self) -> Syntax:
        return call("not", call("is_null", Name(self.column)))

    def claim(self) -> str:
        return f"{self.column} is not NULL"


@definition
class Range(Bounded, RowAssertion):
    """Each value lies within the bounds, and NaN lies within none.

    A text column with numeric bounds is read as numbers, and text that is no number is a violation.
    """

    kind = "range"

    column: ColumnName

    def condition(self) -> Syntax:
        return self.within(Name(self.column))

    def claim(self) -> str:
        return f"{self.column} {self.bounds_text()}"


@definition
class Length(Bounded, RowAssertion):
    """The number of characters (Unicode code points) in each value lies within the bounds."""

    kind = "length"

    column: ColumnName

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        for _, text in self.bounds():
            if not re.fullmatch("[0-9]{1,18}", text):
                yield f"a length cannot be {text!r}; write a whole number"

    def condition(self) -> Syntax:
        return self.within(call("length", call("as_text", Name(self.column))))

    def claim(self) -> str:
        return f"length of {self.column} {self.bounds_text()}"


@definition
class AcceptedValues(RowAssertion):
    """Each value is one of `values`, which are read in the column's type. Case matters."""

    kind = "accepted_values"

    column: ColumnName
    _: KW_ONLY
    values: Values

    def faults(self) -> Iterator[str]:
        if None in self.values and self.nulls == "fail":
            yield "values lists null, which `nulls: fail` forbids; remove one of the two"

    def texts(self) -> list[str]:
        return list(dict.fromkeys(str(value) for value in self.values if value is not None))

    def condition(self) -> Syntax:
        return call("in", Name(self.column), *map(Word, sorted(self.texts())))

    def claim(self) -> str:
        texts = self.texts()
        more = f" and {len(texts) - 8:,} more" if len(texts) > 8 else ""
        return f"{self.column} is one of {', '.join(texts[:8])}{more}"

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {"values": sorted(self.texts())}


@definition
class Matches(RowAssertion):
    """The whole of each value matches the regular expression in `pattern`."""

    kind = "matches"

    column: ColumnName
    _: KW_ONLY
    pattern: Regex

    def condition(self) -> Syntax:
        return call("regexp_full_match", call("as_text", Name(self.column)), Word(self.pattern))

    def claim(self) -> str:
        return f"{self.column} matches {self.pattern}"


@definition
class Expression(RowAssertion):
    """A SQL condition is true of each row. A row for which it cannot be computed is a violation."""

    kind = "expression"
    usual_dimension = "consistency"

    sql: Condition

    def faults(self) -> Iterator[str]:
        if not any(names_in(self.condition())):
            yield "the expression uses no column, so it says nothing about the data; check its quotes"

    def condition(self) -> Syntax:
        return parse_sql(self.sql)

    def claim(self) -> str:
        return " ".join(self.sql.split())

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {self.kind: meaning_of(self.condition())}

    def name_words(self) -> list[str]:
        operators = "|".join(map(re.escape, _OPERATOR_WORDS))
        return [re.sub(operators, lambda found: f" {_OPERATOR_WORDS[found[0]]} ", self.sql.lower())]

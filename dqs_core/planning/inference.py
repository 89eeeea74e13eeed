"""Works out what the columns of text in a file spell, by counting the cells that each spelling can read.

The counts come from the very expressions that assertions use, so a column that is called clean is clean.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dqs_core.domain import schema
from dqs_core.domain.parsing import COUNTED_DATES
from dqs_core.domain.patterns import portable
from dqs_core.domain.schema import DataType, Spelling
from dqs_core.domain.snapshot import TextColumn
from dqs_core.planning.measures import Measure, States
from dqs_core.planning.spellings import PADDING, formats_of, numeral, numeral_pattern, pattern_of, read_spelled, trimmed
from dqs_core.planning.tree import Column, Tree, all_of, op, present, test, text

_DATE_FORMATS = (
    *(f"%Y{s}%m{s}%d" for s in "-/."),
    *(f"%d{s}%m{s}%{year}" for s in "-/." for year in "Yy"),
    *(f"%m{s}%d{s}%{year}" for s in "-/" for year in "Yy"),
    "%y-%m-%d",
    *(f"%d{s}%{month}{s}%{year}" for s in " -" for month in "bB" for year in "Yy"),
    *(f"%{month} %d{s}%Y" for s in (", ", " ") for month in "bB"),
)
_ISO = r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*"
_EXACT_PLACES = 9  # more are taken for a float's digits
_WHICH_MARK = "in 1.234 or 1,234 the mark may be for decimals or thousands; set `decimal_mark` under `parsing`"
_TEXT = Spelling(schema.STRING)
_Count = Callable[[Measure], int]


@dataclass(frozen=True)
class Inference:
    needs: list[Measure]
    read: Callable[[States], dict[str, Spelling]]


def plan_inference(texts: Sequence[TextColumn], parsing: Mapping[str, Any]) -> Inference:
    columns = [_Column(each, parsing) for each in texts]

    def read(states: States) -> dict[str, Spelling]:
        def count(measure: Measure) -> int:
            return int(states.of(measure).get((), 0))

        # A column that is ambiguous by itself follows those of its file that are not.
        alone = [column.spelling(count, set()) for column in columns]
        marks = {
            column.numerals.evident_mark(count)
            for column, s in zip(columns, alone, strict=True)
            if column.numerals and s.type.is_numeric and not s.doubt
        }
        customs = {custom for custom in (*marks, *(s.date_format for s in alone if not s.doubt)) if custom}
        return {column.name: column.spelling(count, customs) for column in columns}

    return Inference([need for column in columns for need in column.needs], read)


def _counting(condition: Tree) -> Measure:
    return Measure("count", condition)


def _finds(tree: Tree, pattern: str) -> Tree:
    return test("finds", tree, text(portable(pattern)))


class _Column:
    def __init__(self, column: TextColumn, parsing: Mapping[str, Any]) -> None:
        cell = Column(column.steps)
        self.name, self._examples = cell.name, [example.strip(PADDING) for example in column.examples]
        self._declared = _for_column(parsing.get("types"), cell.name)
        given_format = parsing.get("date_format")
        own_format = _for_column(given_format, cell.name)
        allowed = {"date", "timestamp", *(("number", "boolean") if column.may_hold_values else ())}
        self._forced = bool(self._declared or own_format)
        kinds = {self._declared} if self._declared else {"date", "timestamp"} if own_format else allowed
        self._filled = _counting(present(cell))
        numeric = "number" in kinds and self._occurs("|".join(map(numeral_pattern, ".,")))
        self.numerals = _Numerals(cell, column, parsing.get("decimal_mark")) if numeric else None
        candidates = [Spelling(schema.BOOLEAN)] if "boolean" in kinds and self._occurs("(?i)true|false") else []
        if kinds & {"date", "timestamp"}:
            chosen = own_format or (given_format if isinstance(given_format, str) else None)
            candidates += self._times(chosen, parsing.get("decimal_mark"), only_chosen=bool(own_format))
        self._candidates = {each: _counting(present(read_spelled(cell, each, "UTC"))) for each in candidates}
        self.needs = [self._filled, *self._candidates.values(), *(self.numerals.needs if self.numerals else ())]

    def _occurs(self, pattern: str) -> bool:
        return self._forced or any(map(re.compile(pattern).fullmatch, self._examples))

    def _times(self, chosen: str | None, mark: str | None, *, only_chosen: bool) -> list[Spelling]:
        """The narrowest first, since the first of those that read the most cells is taken."""
        if chosen in COUNTED_DATES:
            type = schema.TIMESTAMP_NTZ if chosen == "excel" else schema.TIMESTAMP
            return [Spelling(schema.DATE if self._declared == "date" else type, mark, chosen)]
        types = {"date": [schema.DATE], "timestamp": [schema.TIMESTAMP_NTZ]}.get(
            self._declared or "", [schema.DATE, schema.TIMESTAMP_NTZ]
        )
        found = []
        if not only_chosen and self._occurs(_ISO):
            found += [Spelling(type) for type in (*types, *([schema.TIMESTAMP] if self._declared != "date" else []))]
        for format in [chosen] if chosen else _DATE_FORMATS:
            if self._occurs(pattern_of(formats_of(format, schema.TIMESTAMP_NTZ))):
                found += [
                    Spelling(type, date_format=format) for type in (types[-1:] if re.search("%[HI]", format) else types)
                ]
        return found

    def spelling(self, count: _Count, customs: set[str]) -> Spelling:
        """A column is of the type that at least half of its cells spell. The others are then dirty.

        One that stays text still says how its numbers and dates are written, for whatever computes with it.
        """
        if not (filled := count(self._filled)):
            return Spelling(schema.VOID)
        found = [self._best_candidate(count, customs)] if self._candidates else []
        found += [self.numerals.spelling(count, customs)] if self.numerals else []
        best, read = max(found, key=lambda each: each[1], default=(_TEXT, 0))
        holds_codes = best.type.is_numeric and self.numerals and self.numerals.holds_codes(count)
        if found and (self._forced or (2 * read >= filled and not holds_codes)):
            return replace(best, clean=read == filled and not best.doubt)
        return replace(best, type=schema.STRING) if read else _TEXT

    def _best_candidate(self, count: _Count, customs: set[str]) -> tuple[Spelling, int]:
        most = max(map(count, self._candidates.values()))
        best = [each for each, measure in self._candidates.items() if count(measure) == most]
        best = [each for each in best if each.date_format in customs] or best
        orders = {re.sub("[^dmy]", "", (each.date_format or "ymd").lower().replace("b", "m")): each for each in best}
        if len(orders) == 1 or not most:
            return best[0], most
        formats = " or ".join(repr(each.date_format) for each in orders.values())
        doubt = f"its dates can be read as {formats}; set `date_format` under `parsing` to one of them"
        return replace(best[0], doubt=doubt), most


def _for_column(option: object, name: str) -> str | None:
    by_name = option if isinstance(option, Mapping) else {}
    return by_name.get(name) or next((v for key, v in by_name.items() if key.casefold() == name.casefold()), None)


class _Numerals:
    """Chooses between a decimal point and a decimal comma. Only a cell like 1.234 or 1,234 can be read with both."""

    def __init__(self, cell: Column, column: TextColumn, given_mark: str | None) -> None:
        self._given, self._usual = given_mark, column.usual_mark
        numerals = {mark: numeral(cell, mark) for mark in (None, ".", ",")}
        self._read = {mark: _counting(present(tree)) for mark, tree in numerals.items()}
        both = all_of(present(numerals["."]), present(numerals[","]))
        self._both = _counting(both)
        self._torn = {mark: _counting(all_of(both, test("contains", cell, text(mark)))) for mark in ".,"}
        self._codes = _counting(_finds(trimmed(cell), r"^[+-]?0[0-9]|^\+[0-9 ]{7,}$"))
        self._exponents = _counting(_finds(trimmed(cell), "^[^a-zA-Z]*[0-9.,][eE][+-]?[0-9]{1,3}$"))
        self._sizes = {mark: self._size_of(numerals[mark]) for mark in ".,"}
        self.needs = [
            *self._read.values(), self._both, *self._torn.values(), self._codes, self._exponents,
            *(measure for size in self._sizes.values() for measure in size),
        ]  # fmt: skip

    @staticmethod
    def _size_of(plain: Tree) -> tuple[Measure, Measure]:
        """The most digits before the point, and the most characters from the point on."""

        def length_after(leading: str) -> Tree:
            return op("length", schema.LONG, op("ltrim", schema.STRING, plain, text(leading)))

        fraction = length_after("+-0123456789")
        return Measure("max", op("subtract", schema.LONG, length_after("+-"), fraction)), Measure("max", fraction)

    def evident_mark(self, count: _Count) -> str | None:
        lead = count(self._read["."]) - count(self._read[","])
        return "." if lead > 0 else "," if lead < 0 else None

    def holds_codes(self, count: _Count) -> bool:
        """Such as 007 or +4930123456."""
        return bool(count(self._codes))

    def spelling(self, count: _Count, customs: set[str]) -> tuple[Spelling, int]:
        """With the number of cells that it reads."""
        mark = self._given or self._mark(count, customs)
        read = count(self._read[mark or "."])
        if mark is None:
            return Spelling(schema.DOUBLE, doubt=_WHICH_MARK), read
        whole, fraction = map(count, self._sizes[mark])
        plain = mark == "." and read == count(self._read[None])
        return Spelling(
            _number_type(whole, max(fraction - 1, 0), fraction > 0, bool(count(self._exponents))),
            None if plain else mark,
        ), read

    def _mark(self, count: _Count, customs: set[str]) -> str | None:
        """Reading a mark as a thousands separator needs evidence, and more where the delimiter speaks against it."""
        grouped = {".": count(self._torn[","]), ",": count(self._torn["."])}
        if not any(grouped.values()):
            return self.evident_mark(count) or "."
        if self._usual is None or customs.issuperset(".,"):
            return None
        if mark := self.evident_mark(count):
            return mark if mark == self._usual or grouped[mark] <= count(self._read[mark]) - count(self._both) else None
        if len(marks := customs.intersection(".,")) == 1:
            mark = marks.pop()
            return mark if mark == self._usual or not grouped[mark] else None
        return "." if self._usual == "." and not grouped["."] else None


def _number_type(whole: int, places: int, has_point: bool, has_exponent: bool) -> DataType:
    if has_exponent or places > _EXACT_PLACES or whole + places > schema.MAX_DIGITS:
        return schema.DOUBLE
    if whole + places > 18:
        return schema.decimal(schema.MAX_DIGITS, places)
    return schema.decimal(18, places) if has_point else schema.LONG

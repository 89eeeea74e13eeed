"""Binds the partitions that a reader asks for: to a condition on rows, and to a test of files."""

import operator
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from dqs_core.domain import schema
from dqs_core.domain.errors import EvaluationError, UsageError
from dqs_core.domain.partitions import Period, Wanted, files_by_partition
from dqs_core.domain.quantities import parse_number
from dqs_core.domain.schema import DataType, MissingColumnError, resolve
from dqs_core.domain.snapshot import Table
from dqs_core.domain.syntax import Word
from dqs_core.domain.values import Plain, show, to_days, to_micros, wall_to_instant
from dqs_core.planning import literals
from dqs_core.planning.cells import for_readers
from dqs_core.planning.tree import Column, Tree, Value, all_of, test

_ISO_START = re.compile(r"[0-9]{4}(-[0-9]{2}){0,2}")


@dataclass(frozen=True)
class Bound:
    """The column's value is `low` or, given a `high`, from that up to this."""

    column: Column
    value: Tree
    timezone: str
    low: Plain
    high: int | str | None = None

    def comparisons(self) -> list[tuple[str, Plain]]:
        return [("=", self.low)] if self.high is None else [(">=", self.low), ("<", self.high)]

    def condition(self) -> Tree:
        if self.low is None:
            return test("is_null", self.value)
        return all_of(*(test(name, self.value, Value(plain, self.value.type)) for name, plain in self.comparisons()))

    def may_hold(self, label: str | None) -> bool:
        if label is None or self.low is None:
            return label is self.low
        try:
            plain: Any = plain_of(label, self.value.type, self.timezone)
        except (ValueError, EvaluationError):
            return True
        if self.high is None:
            return bool(plain == self.low)
        return bool(operator.le(self.low, plain) and operator.lt(plain, self.high))


@dataclass(frozen=True)
class Selector:
    wanted: Wanted
    bounds: tuple[Bound, ...]

    @property
    def condition(self) -> Tree:
        return all_of(*(bound.condition() for bound in self.bounds))

    def may_overlap(self, labels: Mapping[str, str | None]) -> bool:
        """With the table's own partition of those values."""
        return all(bound.may_hold(labels[name]) for bound in self.bounds if (name := bound.column.name) in labels)

    def as_text(self) -> tuple[tuple[tuple[str, ...], str, str | None, str], ...]:
        """Each comparison as a column's path, an operator, a literal and its type."""
        return tuple(
            (tuple(step.name for step in b.column.steps), name, show(plain, b.value.type), str(b.value.type))
            for b in self.bounds
            for name, plain in b.comparisons()
        )


def select(table: Table, wanted: Wanted, timezone: str) -> Selector:
    return Selector(wanted, tuple(_bound(table, name, value, timezone) for name, value in wanted.values.items()))


def pruned(table: Table, selectors: Sequence[Selector]) -> Table:
    """Without the files that hold none of the rows."""
    kept = {
        file
        for labels, files in files_by_partition(table).items()
        if any(each.may_overlap(dict(zip(table.partition_columns, labels, strict=True))) for each in selectors)
        for file in files
    }
    return replace(table, files=tuple(file for file in table.files if file in kept))


def _bound(table: Table, name: str, wanted: str | Period | None, timezone: str) -> Bound:
    if not name and len(table.partition_columns) != 1:
        raise UsageError(
            f"the table has {len(table.partition_columns)} partition columns, so it is unclear which holds {wanted}; "
            "name the column, in Dagster by the asset's `partition_expr` metadata"
        )
    try:
        column = Column(resolve(table.schema, name or table.partition_columns[0]))
        value = for_readers(column, timezone)
        if isinstance(wanted, Period) and value.type == schema.STRING and _ISO_START.fullmatch(wanted.key):
            return Bound(column, value, timezone, wanted.key, wanted.next_key)
        if not (isinstance(wanted, Period) and value.type.is_temporal):
            return Bound(
                column, value, timezone, None if wanted is None else plain_of(str(wanted), value.type, timezone)
            )
    except (MissingColumnError, EvaluationError, ValueError) as error:
        raise UsageError(
            f"the partition {wanted} cannot be selected ({error}); check its column and its type"
        ) from None
    if value.type == schema.DATE:  # a day belongs to the period that starts in it; a shorter one gets its whole day
        first = to_days(wanted.start.date())
        return Bound(column, value, timezone, first, max(to_days(wanted.end.date()), first + 1))
    start, end = (_micros(moment, value.type, timezone) for moment in (wanted.start, wanted.end))
    return Bound(column, value, timezone, start, end)


def plain_of(text: str, type: DataType, timezone: str) -> Plain:
    if type.is_temporal:
        moment = datetime.fromisoformat(text)
        return to_days(moment.date()) if type == schema.DATE else _micros(moment, type, timezone)
    if not type.is_exact:
        return literals.read(Word(text), type, timezone).value
    unscaled = (parse_number(text) or 0) * 10**type.scale
    if parse_number(text) is None or unscaled != int(unscaled) or not type.limits[0] <= unscaled <= type.limits[1]:
        raise ValueError(f"it is no {type}")
    return int(unscaled)


def _micros(moment: datetime, type: DataType, timezone: str) -> int:
    if type == schema.TIMESTAMP_NTZ:
        return to_micros(moment.replace(tzinfo=None))
    return to_micros(moment) if moment.tzinfo else wall_to_instant(to_micros(moment), timezone)

"""Assertions about one number that describes the version, or each group in it."""

import re
from collections.abc import Iterator
from dataclasses import KW_ONLY
from datetime import timedelta
from typing import Annotated, Any, Literal, NamedTuple

from dqs_core.domain.assertions.base import Assertion, Bounded
from dqs_core.domain.errors import suggest
from dqs_core.domain.options import ColumnName, Duration, checked_by, definition
from dqs_core.domain.quantities import parse_duration, parse_number, parse_share

_FUNCTIONS = ("null_rate", "distinct_count", "min", "max", "sum", "mean", "stddev")


class Statistic(NamedTuple):
    function: str
    column: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Statistic":
        written = re.fullmatch(r"\s*(\w+)\s*(?:\(\s*(.*?)\s*\))?\s*", text, re.DOTALL)
        function, column = (written[1].lower(), written[2]) if written else (text, None)
        if function == "row_count":
            if column:
                raise ValueError("row_count takes no column; to count some rows, add `where`")
            return cls(function)
        if function not in _FUNCTIONS and not re.fullmatch("p[1-9][0-9]?", function):
            familiar = {"avg": "mean", "median": "p50", "count": "row_count"}.get(function, function)
            remedy = suggest(familiar, ["row_count", *_FUNCTIONS, "p50", "p95"])
            raise ValueError(f"there is no metric {function!r}; {remedy}")
        if not column:
            raise ValueError(f"{function} needs a column; write {function}(COLUMN)")
        quoted = re.fullmatch('"(.+)"', column, re.DOTALL)
        return cls(function, quoted[1].replace('""', '"') if quoted else column)


StatisticText = Annotated[str, checked_by(Statistic.parse)]


@definition
class Metric(Bounded, Assertion):
    """A statistic lies within the bounds. One with no value, such as the mean of no rows, fails.

    The statistics are `row_count`, and `null_rate`, `distinct_count`, `min`, `max`, `sum`, `mean`, `stddev`
    and `p1` to `p99` of a column. `null_rate` runs from 0 to 1, and its bounds may be percentages. `stddev`
    is the sample's, so it needs two values. Percentiles interpolate; the value shown is within 0.4%, and
    the outcome is exact. A NaN makes every statistic but the counts NaN.
    """

    kind = "metric"

    statistic: StatisticText
    _: KW_ONLY
    nulls: Literal["skip", "fail"] = "skip"

    def parsed(self) -> Statistic:
        return Statistic.parse(self.statistic)

    def faults(self) -> Iterator[str]:
        yield from super().faults()
        function = self.parsed().function
        for _, text in self.bounds():
            number = parse_number(text)
            if function == "null_rate":
                if (rate := parse_share(text) if number is None else number) is None or not 0 <= rate <= 1:
                    yield f"null_rate cannot be {text}; write from 0 to 1, or a percentage such as 5%"
            elif number is None and function not in ("min", "max"):
                yield f"a bound of {function} cannot be {text!r}; write a number such as 1234.5"

    def claim(self) -> str:
        return f"{self.statistic} {self.bounds_text()}" + (", with no NULL" if self.nulls == "fail" else "")

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {self.kind: list(self.parsed())}

    def name_words(self) -> list[str]:
        return list(filter(None, self.parsed()))


@definition
class Freshness(Assertion):
    """The column's newest value is at most `max_age` older than the version's last data-changing commit.

    The value is the age in seconds. A date counts from its midnight, and a column with no value fails.
    """

    kind = "freshness"
    usual_dimension = "freshness"

    column: ColumnName
    _: KW_ONLY
    max_age: Duration

    def limit(self) -> timedelta:
        return parse_duration(str(self.max_age))

    def claim(self) -> str:
        return f"newest {self.column} is at most {self.max_age} old"

    def meaning(self) -> dict[str, Any]:
        return super().meaning() | {"max_age": self.limit().total_seconds()}

"""Mergeable percentiles whose comparison with a bound is exact.

Values are binned by the leading bits of their floating-point form, so a bin is at most 0.4% wide. Bins
are also split at each bound, and know their least and greatest value. An estimate inside a bin is
therefore on the same side of every bound as the true value, and one between two bins is the true value.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from dqs_core.domain.schema import DOUBLE
from dqs_core.planning.measures import Group, Measure, States
from dqs_core.planning.tree import Tree, Value, op, present, test

Number = Fraction | float
_Bin = tuple[Number, Number, int]


class Percentile:
    def __init__(self, value: Tree, groups: tuple[Tree, ...], sides: Sequence[Tree], percent: int) -> None:
        """`value` is never NaN, and `sides` say whether it is within each bound."""
        as_double = value if value.type == DOUBLE else op("convert", DOUBLE, value)
        bins = (_rounded(as_double), *sides)
        self._scale, self._width, self._percent = value.type.scale, len(groups), percent
        self.needs = [
            Measure("min", value, groups, bins),
            Measure("max", value, groups, bins),
            Measure("count", present(value), groups, bins),
        ]

    def values(self, states: States) -> dict[Group, Number]:
        lows, highs, counts = map(states.of, self.needs)
        histograms = defaultdict(list)
        for key, count in counts.items():
            histograms[key[: self._width]].append((lows[key], highs[key], count))
        return {group: self._interpolate(sorted(bins)) / 10**self._scale for group, bins in histograms.items()}

    def _interpolate(self, bins: list[_Bin]) -> Number:
        rank = Fraction(self._percent, 100) * (sum(count for *_, count in bins) - 1)
        below, above = _at(bins, math.floor(rank)), _at(bins, math.ceil(rank))
        if isinstance(below, float) or isinstance(above, float):
            return below if below == above else float(below) + float(above)
        return below + (above - below) * (rank - math.floor(rank))


def _rounded(number: Tree) -> Tree:
    """Veltkamp's splitting keeps nine bits by plain arithmetic, which is quick and the same on every engine."""
    small = op("multiply", DOUBLE, number, Value(2.0**-45, DOUBLE))  # so that the next step cannot overflow
    spread = op("multiply", DOUBLE, small, Value(2.0**44 + 1, DOUBLE))
    leading = op("subtract", DOUBLE, spread, op("subtract", DOUBLE, spread, small))
    half = op("multiply", DOUBLE, leading, Value(2.0**44, DOUBLE))  # few digits, so it is quick to cache as text
    return op("case", DOUBLE, test("is_finite", number), half, number)


def _at(bins: list[_Bin], rank: int) -> Number:
    """The value of that rank, taking each bin's values to be evenly spread. Only an infinity is a float."""
    for low, high, count in bins:
        if rank < count:
            if math.isinf(low):
                return low
            return Fraction(low) + (Fraction(high) - Fraction(low)) * Fraction(rank, max(count - 1, 1))
        rank -= count
    raise AssertionError("a rank is below the total count")

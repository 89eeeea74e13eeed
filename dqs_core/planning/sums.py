"""Exact sums and sums of squares, so that a mean has the same bits in any order of addition.

Every number is an integer times a power of two or ten. The integer is cut into limbs whose products
fit 64 bits, floats are binned by their exponent, and the pieces are put together as fractions.
"""

import math
from collections import defaultdict
from fractions import Fraction
from itertools import combinations_with_replacement

from dqs_core.domain.schema import LONG, decimal
from dqs_core.planning.measures import Group, Measure, States
from dqs_core.planning.tree import Tree, long, only_if, op, test

_LIMB_DIGITS = 9
_MANTISSA_DIGITS = 16
_EXPONENT_BIAS = 1075


class PowerSum:
    """The sum of a value's first or second power over each group. Non-finite floats are left out."""

    def __init__(self, value: Tree, groups: tuple[Tree, ...], power: int) -> None:
        self._power, self._scale, self._width = power, value.type.scale, len(groups)
        bins: tuple[Tree, ...] = ()
        if value.type.is_floating:
            finite = only_if(test("is_finite", value), value)
            bins, whole, digits = ((op("exponent", LONG, finite),), op("mantissa", LONG, finite), _MANTISSA_DIGITS)
        else:
            digits = value.type.digits
            fits = value.type.is_integer or digits <= 2 * _LIMB_DIGITS
            whole = op("unscaled", LONG if fits else decimal(digits, 0), value)
        count = 1 if whole.type == LONG and power == 1 else math.ceil(digits / _LIMB_DIGITS)
        limbs = (
            [op("limb", LONG, whole, long(10 ** (_LIMB_DIGITS * i))) for i in range(count)] if count > 1 else [whole]
        )
        self._terms: list[tuple[int, Measure]] = []
        for places in combinations_with_replacement(range(count), power):
            term = limbs[places[0]] if power == 1 else op("limb_product", LONG, *(limbs[i] for i in places))
            weight = len(set(places)) * 10 ** (_LIMB_DIGITS * sum(places))
            self._terms.append((weight, Measure("sum", term, groups, bins)))

    @property
    def needs(self) -> list[Measure]:
        return [measure for _, measure in self._terms]

    def totals(self, states: States) -> dict[Group, Fraction]:
        totals: dict[Group, Fraction] = defaultdict(Fraction)
        for weight, measure in self._terms:
            for key, total in states.of(measure).items():
                unit = Fraction(1, 10**self._scale)
                if measure.bins:
                    exponent = key[-1]
                    assert isinstance(exponent, int)
                    unit = Fraction(2) ** (exponent - _EXPONENT_BIAS)
                totals[key[: self._width]] += weight * total * unit**self._power
        return totals


def square_root(square: Fraction) -> Fraction:
    """Exact where the root is rational, and otherwise right to 200 bits."""
    shift = 2**200
    return Fraction(math.isqrt(square.numerator * square.denominator * shift**2), square.denominator * shift)

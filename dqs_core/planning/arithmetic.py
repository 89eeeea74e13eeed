"""Arithmetic on numbers and times."""

from dqs_core.domain import schema
from dqs_core.domain.errors import EvaluationError
from dqs_core.domain.schema import DataType
from dqs_core.domain.syntax import Word
from dqs_core.domain.values import DAY
from dqs_core.planning import literals
from dqs_core.planning.coercion import Operand, convert, describe, typed, unify
from dqs_core.planning.tree import Tree, Value, long, op

MONTHS = DataType("months")
_NAMES = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "%": "modulo"}


def calculate(symbol: str, left: Operand, right: Operand, timezone: str) -> Tree:
    """Integers work in 64 bits and decimals exactly. `/`, and anything that meets a float, gives a double."""
    a, b = _operand(left, right, timezone), _operand(right, left, timezone)
    name = _NAMES[symbol]
    if schema.VOID in (a.type, b.type):
        return Value(None, schema.VOID)
    if not (a.type.is_numeric and b.type.is_numeric):
        if symbol in "+-" and (moved := _calculate_time(name, a, b, timezone)):
            return moved
        raise EvaluationError(f"{symbol} does not apply to {describe(a)} and {describe(b)}; CAST one of them")
    if symbol == "/" or a.type.is_floating or b.type.is_floating:
        result = as_a = as_b = schema.DOUBLE
    elif a.type.is_integer and b.type.is_integer:
        result = as_a = as_b = schema.LONG
    elif symbol == "*":
        if a.type.scale + b.type.scale > schema.MAX_DIGITS:
            raise EvaluationError(f"{describe(a)} * {describe(b)} has too many decimal places; round one first")
        result = schema.decimal(a.type.digits + b.type.digits, a.type.scale + b.type.scale)
        as_a, as_b = (schema.decimal(result.precision, side.type.scale) for side in (a, b))
    else:
        scale = max(a.type.scale, b.type.scale)
        whole = max(side.type.digits - side.type.scale for side in (a, b))
        result = as_a = as_b = schema.decimal(whole + scale + 1, scale)
    return op(name, result, convert(a, as_a, timezone), convert(b, as_b, timezone), partial=True)


def _operand(operand: Operand, other: Operand, timezone: str) -> Tree:
    if isinstance(operand, Word) and not isinstance(other, Word):
        if other.type.is_floating:
            return literals.read(operand, schema.DOUBLE, timezone)
        if other.type.is_temporal and operand.form == "string":
            return literals.read(operand, other.type, timezone)
    return typed(operand)


def _calculate_time(name: str, a: Tree, b: Tree, timezone: str) -> Tree | None:
    if name == "add" and b.type.is_temporal:
        a, b = b, a
    if a.type == b.type == schema.DURATION:
        return op(name, a.type, a, b, partial=True)
    if not a.type.is_temporal:
        return None
    if b.type.is_temporal and name == "subtract":
        a, b = unify([a, b], timezone)
        return op(name, schema.LONG if a.type == schema.DATE else schema.DURATION, a, b, partial=True)
    if b.type == MONTHS and isinstance(b, Value) and isinstance(b.value, int):
        wall, months = (convert(a, schema.TIMESTAMP_NTZ, timezone), long(b.value if name == "add" else -b.value))
        return convert(op("add_months", wall.type, wall, months, partial=True), a.type, timezone)
    if a.type == schema.DATE:
        if b.type.is_integer:
            return op(name, a.type, a, b, partial=True)
        if b.type == schema.DURATION and isinstance(b, Value) and isinstance(b.value, int) and not b.value % DAY:
            return op(name, a.type, a, long(b.value // DAY), partial=True)
        a = convert(a, schema.TIMESTAMP_NTZ, timezone)
    return op(name, a.type, a, b, partial=True) if b.type == schema.DURATION else None

"""Renders typed expressions as DuckDB SQL."""

from collections.abc import Callable

from dqs_core.domain import schema
from dqs_core.domain.schema import DataType
from dqs_core.domain.values import Plain, show
from dqs_core.planning.sums import LIMB_BITS
from dqs_core.planning.tree import Op, Tree, Value

_TYPES = {
    "boolean": "BOOLEAN", "byte": "TINYINT", "short": "SMALLINT", "integer": "INTEGER", "long": "BIGINT",
    "float": "FLOAT", "double": "DOUBLE", "string": "VARCHAR", "binary": "BLOB", "date": "DATE",
    "timestamp": "TIMESTAMPTZ", "timestamp_ntz": "TIMESTAMP", "void": "INTEGER",
}  # fmt: skip
_SHORT_LIST = 16
_EPOCH_DAY = "DATE '1970-01-01'"
_BITS = "CAST(CAST({0} + CAST(0 AS DOUBLE) AS BIT) AS BIGINT)"  # adding 0 turns -0.0 into 0.0
_EXPONENT = f"(({_BITS} >> 52) & 2047)"
_FLOAT_OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}  # these never raise
_TEMPLATES = {
    **{relation: f"({{0}} {relation} {{1}})" for relation in ("=", "<>", "<", "<=", ">", ">=")},
    **{
        name: name + "({all})"
        for name in (
            "coalesce", "greatest", "least", "length", "lower", "upper", "replace", "trim", "ltrim", "rtrim",
            "starts_with", "ends_with", "contains", "left", "right", "substring",
        )
    },
    "not": "(NOT {0})",
    "is_null": "({0} IS NULL)",
    "is_true": "coalesce({0}, false)",
    "is_false": "coalesce(NOT {0}, false)",
    "is_distinct": "({0} IS DISTINCT FROM {1})",
    "is_nan": "isnan({0})",
    "is_finite": "isfinite({0})",
    "matches": "regexp_full_match({0}, {1})",
    "finds": "regexp_matches({0}, {1})",
    "same": "{0}",
    "total": "{0}",
    "cell": "{0}",
    "array_size": "len({0})",
    "map_size": "CAST(cardinality({0}) AS BIGINT)",
    # DuckDB's parser lets through trailing commas, NaN and infinities, so those are looked for outside strings.
    "is_json": (
        r"""(json_valid({0}) AND NOT regexp_matches(regexp_replace({0}, '"(?:[^"\\]|\\.)*"', '0', 'g'), """
        r"""'(?i),\s*[\]}}]|nan|inf'))"""
    ),
    "convert": "TRY_CAST({0} AS {type})",
    "truncate": "trunc({0})",
    "add": "TRY(CAST({0} + {1} AS {type}))",
    "subtract": "TRY(CAST({0} - {1} AS {type}))",
    "multiply": "TRY(CAST({0} * {1} AS {type}))",
    "modulo": "TRY(CAST({0} % {1} AS {type}))",
    "abs": "TRY(abs({0}))",
    "floor": "TRY(CAST(floor({0}) AS {type}))",
    "ceil": "TRY(CAST(ceil({0}) AS {type}))",
    "round": "TRY(CAST(round({0}, CAST({1} AS INTEGER)) AS {type}))",
    "date_of": f"(CAST(make_timestamp({{0}}) AS DATE) - {_EPOCH_DAY})",
    "format_date": f"CAST({_EPOCH_DAY} + CAST({{0}} AS INTEGER) AS VARCHAR)",
    "to_wall_clock": "epoch_us(timezone({1}, make_timestamptz({0})))",
    # ICU takes the later reading of a time that occurs twice. The earlier one has yesterday's offset.
    "to_instant": (
        "list_transform([{0}], lambda w: coalesce(list_filter("
        "[epoch_us(timezone({1}, make_timestamp(w - 86400000000))) + 86400000000], "
        "lambda t: epoch_us(timezone({1}, make_timestamptz(t))) = w)[1], "
        "epoch_us(timezone({1}, make_timestamp(w)))))[1]"
    ),
    "add_months": "TRY(epoch_us(make_timestamp({0}) + to_months(CAST({1} AS INTEGER))))",
    "calendar_part": "date_part({1}, make_timestamp({0}))",
    "date_trunc": "epoch_us(CAST(date_trunc({1}, make_timestamp({0})) AS TIMESTAMP))",
    "limb": f"CAST(({{0}} >> {{1}}) & {2**LIMB_BITS - 1} AS BIGINT)",
    "high_limb": "CAST({0} >> {1} AS BIGINT)",
    "limb_product": "({0} * {1})",
    "exponent": f"(CASE WHEN {_EXPONENT} = 0 THEN 1 ELSE {_EXPONENT} END)",
    "mantissa": (
        f"((({_BITS} & 4503599627370495) + CASE WHEN {_EXPONENT} = 0 THEN 0 ELSE 4503599627370496 END)"
        " * CASE WHEN {0} < 0 THEN -1 ELSE 1 END)"
    ),
}  # fmt: skip


def quote(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def string(text: str) -> str:
    pieces = ["'" + piece.replace("'", "''") + "'" for piece in text.split("\0")]
    return pieces[0] if len(pieces) == 1 else f"({' || chr(0) || '.join(pieces)})"


def stored_type(type: DataType) -> str:
    """The type in which data files are read."""
    inner = [stored_type(field.type) for field in type.fields]
    match type.name:
        case "decimal":
            return f"DECIMAL({type.precision},{type.scale})"
        case "struct":
            return f"STRUCT({', '.join(f'{quote(f.stored_as)} {t}' for f, t in zip(type.fields, inner, strict=True))})"
        case "array":
            return f"{inner[0]}[]"
        case "map":
            return f"MAP({inner[0]}, {inner[1]})"
    return _TYPES[type.name]


def plain_type(type: DataType) -> str:
    """The type in which expressions compute. Times are integers, which spares most of them the calendar."""
    return stored_type(type) if type.name in (*_TYPES, "decimal") and not type.is_temporal else "BIGINT"


def to_plain(sql: str, type: DataType) -> str:
    if type == schema.DATE:
        return f"({sql} - {_EPOCH_DAY})"
    return f"epoch_us({sql})" if type.is_temporal else sql


def to_stored(sql: str, type: DataType) -> str:
    if type == schema.DATE:
        return f"({_EPOCH_DAY} + CAST({sql} AS INTEGER))"
    if type.is_temporal:
        return f"make_timestamp{'tz' if type == schema.TIMESTAMP else ''}({sql})"
    return sql


def literal(value: Plain, type: DataType) -> str:
    if isinstance(value, str):
        return f"unhex({string(value)})" if type == schema.BINARY else string(value)
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int) and type.name != "decimal" and abs(value) >= 2**63:
        return str(value)
    written = as_text(value, type)
    return f"CAST({'NULL' if written is None else string(written)} AS {plain_type(type)})"


def as_text(value: Plain, type: DataType) -> str | None:
    return repr(value) if isinstance(value, float) else show(value, type if type.is_exact else schema.LONG)


def from_text(sql: str, type: DataType) -> str:
    return f"unhex({sql})" if type == schema.BINARY else f"CAST({sql} AS {plain_type(type)})"


def fetchable(sql: str, type: DataType) -> str:
    """A computed value in the form that Python receives as a plain one."""
    if type.name == "decimal":
        return _unscaled(sql, type, "HUGEINT")
    if type.is_floating:
        return f"(CAST({sql} AS DOUBLE) + 0)"  # which turns -0.0 into 0.0
    return f"lower(hex({sql}))" if type == schema.BINARY else sql


def render(tree: Op, operand: Callable[[Tree], str]) -> str:
    parts = list(map(operand, tree.arguments))
    if tree.type == schema.DOUBLE and tree.name in _FLOAT_OPERATORS:
        return f"({parts[0]} {_FLOAT_OPERATORS[tree.name]} {parts[1]})"
    if tree.name in _TEMPLATES:
        return _TEMPLATES[tree.name].format(*parts, all=", ".join(parts), type=plain_type(tree.type))
    return _render_irregular(tree, parts)


def render_test(tree: Tree, operand: Callable[[Tree], str], wanted: bool = True) -> str:
    """SQL that is true exactly where the tree has the `wanted` value; elsewhere it may be false or NULL.

    With negations pushed down to the comparisons, DuckDB selects rows without building a column of flags.
    """
    if isinstance(tree, Op):
        first = tree.arguments[0]
        if tree.name in ("and", "or"):
            connective = " AND " if (tree.name == "and") == wanted else " OR "
            return "(" + connective.join(render_test(part, operand, wanted) for part in tree.arguments) + ")"
        if tree.name in ("not", "total"):
            return render_test(first, operand, wanted != (tree.name == "not"))
        if tree.name in ("is_true", "is_false") and wanted:
            return render_test(first, operand, tree.name == "is_true")
    return operand(tree) if wanted else f"(NOT {operand(tree)})"


def _render_irregular(tree: Op, parts: list[str]) -> str:
    match tree.name:
        case "and" | "or" | "concat":
            return "(" + f" {'||' if tree.name == 'concat' else tree.name.upper()} ".join(parts) + ")"
        case "in" if _is_short_list_of_text(tree.arguments[1:]):
            # Unlike IN, this is computed once for each entry of a Parquet dictionary.
            return f"map_contains(MAP {{{', '.join(f'{text}: 1' for text in dict.fromkeys(parts[1:]))}}}, {parts[0]})"
        case "in":
            return f"({parts[0]} IN ({', '.join(parts[1:])}))"
        case "case":
            branches = " ".join(f"WHEN {when} THEN {then}" for when, then in zip(parts[::2], parts[1::2], strict=False))
            return f"(CASE {branches}{f' ELSE {parts[-1]}' if len(parts) % 2 else ''} END)"
        case "parse":
            admitted = f"CASE WHEN regexp_full_match({parts[0]}, {parts[1]}) THEN {parts[0]} END"
            if tree.type == schema.TIMESTAMP:  # DuckDB wants seconds before an offset, and no space
                admitted = rf"regexp_replace(regexp_replace({admitted}, ' ?(Z|UTC)$', 'Z'), ' ([+-])', '\1')"
                admitted = rf"regexp_replace({admitted}, '^(.{{16}})([Z+-])', '\1:00\2')"
            return to_plain(f"TRY_CAST({admitted} AS {stored_type(tree.type)})", tree.type)
        case "parse_time":
            return f"epoch_us(try_strptime({parts[0]}, [{', '.join(parts[1:])}]))"
        case "unscaled":
            return _unscaled(parts[0], tree.arguments[0].type, "BIGINT" if tree.type == schema.LONG else "HUGEINT")
    raise AssertionError(f"DuckDB has no rendering of {tree.name}")


def _is_short_list_of_text(trees: tuple[Tree, ...]) -> bool:
    texts = (isinstance(tree, Value) and tree.type == schema.STRING and tree.value is not None for tree in trees)
    return len(trees) <= _SHORT_LIST and all(texts)


def _unscaled(sql: str, type: DataType, integer: str) -> str:
    if not type.scale:
        return f"CAST({sql} AS {integer})"
    if type.precision + type.scale > 18:  # the product below could overflow, or would be slower than this
        return f"CAST(replace(CAST({sql} AS VARCHAR), '.', '') AS {integer})"
    return f"CAST({sql} * {10**type.scale} AS {integer})"

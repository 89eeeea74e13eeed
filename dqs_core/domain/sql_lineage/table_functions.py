"""The columns of UNNEST, EXPLODE, JSON_TABLE and other functions in a FROM clause. They come from the arguments."""

from sqlglot import exp

from dqs_core.domain.sql_lineage.expressions import value_of
from dqs_core.domain.sql_lineage.relations import Field, Relation, Rest, blend, doubtful
from dqs_core.domain.sql_lineage.scopes import Scope, Source

_FLATTEN_COLUMNS = ("seq", "key", "path", "index", "value", "this")


def function_columns(node: exp.Expr, scope: Scope) -> Source:
    call = node.this if isinstance(node, exp.Table | exp.Lateral | exp.TableFromRows) and node.this else node
    alias = node.alias or call.alias
    names = node.alias_column_names or call.alias_column_names
    if isinstance(call, exp.Unnest):
        return _unnested(call, alias, names, scope)
    label = alias or _function_name(call)
    value = value_of(call, scope)
    if _reads_tables(call):
        value = doubtful(f"the function behind {label} reads tables in a way that cannot be followed")
    declared = [column.name for column in call.find_all(exp.JSONColumnDef, exp.OpenJSONColumnDef, bfs=False)]
    names = names or [name for name in declared if name] or _usual_names(call, scope)
    if names:
        return Source((label.lower(),), Relation(tuple(value.named(name) for name in names)))
    return Source((label.lower(),), Relation((Rest(label, shared=value),)))


def _reads_tables(call: exp.Expr) -> bool:
    """Whether a whole table is passed in, as to `ML.PREDICT(MODEL m, TABLE t)`."""
    arguments = call.iter_expressions()
    return any(isinstance(argument, exp.Table) and isinstance(argument.this, exp.Identifier) for argument in arguments)


def _function_name(call: exp.Expr) -> str:
    return call.sql_name().lower() if isinstance(call, exp.Func) and not isinstance(call, exp.Anonymous) else call.name


def _usual_names(call: exp.Expr, scope: Scope) -> list[str]:
    if isinstance(call, exp.Explode) and scope.tracer.habits.name == "snowflake":
        return list(_FLATTEN_COLUMNS)
    return []


def _unnested(call: exp.Unnest, alias: str, names: list[str], scope: Scope) -> Source:
    arrays = [value_of(array, scope) for array in call.expressions]
    whole = arrays[0] if len(arrays) == 1 else blend(arrays)
    items: list[Field | Rest]
    if scope.tracer.habits.grammar.UNNEST_COLUMN_ONLY:
        # The alias names the element, whose members may also be named on their own.
        alias = names[0] if names else ""
        if whole.members:
            items = list(whole.members.items)
        elif alias:
            items = [whole.named(alias), Rest(alias, shared=whole, hidden=True)]
        else:
            items = [Rest("unnest", shared=whole)]
    elif len(names) > len(arrays):  # maps and rows give several columns each
        items = [whole.named(name) for name in names]
    else:
        padded = [*names, *[alias or "unnest"] * (len(arrays) - len(names))]
        items = [array.named(name) for array, name in zip(arrays, padded, strict=True)]
        if not names:
            items.append(Rest(alias or "unnest", shared=whole, hidden=True))
    if offset := call.args.get("offset"):
        items.append(blend(arrays, offset.name if isinstance(offset, exp.Expr) else "ordinality"))
    return Source((alias.lower(),), Relation(tuple(items)))

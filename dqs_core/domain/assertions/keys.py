"""Assertions about keys, which no single file can settle."""

import re
from collections.abc import Iterator
from dataclasses import KW_ONLY
from typing import Any

from dqs_core.domain.assertions.base import CountingAssertion
from dqs_core.domain.options import ColumnNames, Condition, definition, listed, parse_sql
from dqs_core.domain.syntax import meaning_of

_TARGET = re.compile(r'([^"]+)\.(?:"(.+)"|([^."]+))', re.DOTALL)


@definition
class Unique(CountingAssertion):
    """No two rows share the key, which is a column or a list of them.

    Every row that shares its key is a violation. A key with any NULL part is skipped. Keys are compared
    across the whole scope; `by` only says which group each violation counts against.
    """

    kind = "unique"
    usual_dimension = "uniqueness"

    columns: ColumnNames

    def faults(self) -> Iterator[str]:
        if not self.columns:
            yield "the key is empty; name at least one column"

    def claim(self) -> str:
        return f"{', '.join(listed(self.columns))} is unique"


@definition
class References(CountingAssertion):
    """Each key is present in another dataset, or in this one.

    `to` is `dataset.column`, or a list of those for a composite key. `parent_where` narrows the rows that
    may be referred to. A key with any NULL part is skipped.
    """

    kind = "references"
    usual_dimension = "consistency"

    columns: ColumnNames
    _: KW_ONLY
    to: ColumnNames
    parent_where: Condition | None = None

    def faults(self) -> Iterator[str]:
        if not self.to or not all(map(_TARGET.fullmatch, listed(self.to))):
            yield "write `to` as dataset.column, such as customers.customer_id"
        elif len(self.parents()) > 1:
            yield "`to` names several datasets; a key refers to one"
        elif len(self.to) != len(self.columns):
            yield f"the key has {len(self.columns)} columns and `to` has {len(self.to)}; list one for each"

    def targets(self) -> list[tuple[str, str]]:
        """The dataset and the column of each part of `to`."""
        found = filter(None, map(_TARGET.fullmatch, listed(self.to)))
        return [(target[1], target[2] or target[3]) for target in found]

    def parents(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(dataset for dataset, _ in self.targets()))

    def claim(self) -> str:
        narrowed = f" (where {self.parent_where})" if self.parent_where else ""
        return f"{', '.join(listed(self.columns))} is in {', '.join(listed(self.to))}{narrowed}"

    def meaning(self) -> dict[str, Any]:
        narrowed = {"parent_where": meaning_of(parse_sql(self.parent_where))} if self.parent_where else {}
        return super().meaning() | narrowed

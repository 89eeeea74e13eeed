"""The catalogue. Importing it registers every built-in kind."""

from dqs_core.domain.assertions.base import KINDS, Assertion, CountingAssertion, RowAssertion, assertion_from
from dqs_core.domain.assertions.keys import References, Unique
from dqs_core.domain.assertions.metrics import Freshness, Metric
from dqs_core.domain.assertions.rows import AcceptedValues, Expression, Length, Matches, NotNull, Range

__all__ = [
    "KINDS",
    "AcceptedValues",
    "Assertion",
    "CountingAssertion",
    "Expression",
    "Freshness",
    "Length",
    "Matches",
    "Metric",
    "NotNull",
    "Range",
    "References",
    "RowAssertion",
    "Unique",
    "assertion_from",
]

"""DQS binds data quality verdicts to table versions, and keeps consumers on the last good one.

The names below are the public interface; submodules are not. They load on first use.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dqs_core.domain.assertions import (
        AcceptedValues,
        Expression,
        Freshness,
        Length,
        Matches,
        Metric,
        NotNull,
        Range,
        References,
        Unique,
    )
    from dqs_core.domain.dataset import Dataset
    from dqs_core.domain.decision import State
    from dqs_core.domain.errors import DefinitionError, DqsError, RefusedError, StoreError, UnreadableError, UsageError
    from dqs_core.domain.gate import DatasetState
    from dqs_core.domain.verdict import Outcome
    from dqs_core.project import Project, open_project
    from dqs_core.service.reports import Report

__all__ = [
    "AcceptedValues",
    "Dataset",
    "DatasetState",
    "DefinitionError",
    "DqsError",
    "Expression",
    "Freshness",
    "Length",
    "Matches",
    "Metric",
    "NotNull",
    "Outcome",
    "Project",
    "Range",
    "References",
    "RefusedError",
    "Report",
    "State",
    "StoreError",
    "Unique",
    "UnreadableError",
    "UsageError",
    "open_project",
]

_HOMES = {
    "Dataset": "domain.dataset",
    "DatasetState": "domain.gate",
    "Outcome": "domain.verdict",
    "Project": "project",
    "Report": "service.reports",
    "State": "domain.decision",
    "open_project": "project",
}


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = _HOMES.get(name, "domain.errors" if name.endswith("Error") else "domain.assertions")
    return getattr(import_module(f"{__name__}.{home}"), name)


def __dir__() -> list[str]:
    return __all__

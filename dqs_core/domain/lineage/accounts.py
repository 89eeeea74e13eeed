"""What one event says of lineage, whatever its format. Accounts of one run pool in any order."""

from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

from dqs_core.domain.lineage.names import COLUMN_MARK, table_of
from dqs_core.domain.values import from_micros, to_micros

_STATES = ["", "OTHER", "START", "RUNNING", "COMPLETE", "ABORT", "FAIL"]


class Rank(IntEnum):
    """Of a table's names, the first by rank and then by spelling is its own."""

    DATASET = 0
    STORAGE = 1
    OTHER = 2


class Edge(NamedTuple):
    """Between tables, or from a column. A `gated` reader gets only promoted versions.

    One between tables is `tables_only` if it is not known for every column where it goes.
    """

    source: str
    target: str
    gated: bool = False
    tables_only: bool = False


@dataclass
class Run:
    """`inputs` and `outputs` hold a table and its version, or "". Times are in microseconds.

    Unless it is `exact`, each input is taken to feed each output.
    """

    job: str
    id: str
    started: int
    ended: int
    state: str = ""
    inputs: set[tuple[str, str]] = field(default_factory=set)
    outputs: set[tuple[str, str]] = field(default_factory=set)
    edges: set[Edge] = field(default_factory=set)
    exact: bool = False

    def absorb(self, other: "Run") -> None:
        self.started, self.ended = min(self.started, other.started), max(self.ended, other.ended)
        self.state = max(self.state, other.state, key=_STATES.index)
        self.inputs |= other.inputs
        self.outputs |= other.outputs
        self.edges |= other.edges

    def lineage(self) -> set[Edge] | None:
        """None while it is too early to say, so that the job's last run still stands."""
        if self.exact:
            return self.edges
        traced = {table_of(edge.target) for edge in self.edges if COLUMN_MARK in edge.target}
        crossed = {Edge(s, t, False, t not in traced) for s, _ in self.inputs for t, _ in self.outputs}
        return self.edges | crossed if self.edges or crossed or (self.outputs and self.state == "COMPLETE") else None


@dataclass
class Account:
    """Each of the `aliases` is names of one table. `facts` are of a table or a column: a name and its value.

    `remarks` say what was left out.
    """

    at: int
    runs: list[Run] = field(default_factory=list)
    aliases: list[dict[str, Rank]] = field(default_factory=list)
    facts: dict[tuple[str, str], str] = field(default_factory=dict)
    remarks: list[str] = field(default_factory=list)

    def declare(self, job: str, edges: set[Edge]) -> None:
        """A job's lineage as a whole, without a run."""
        self.runs.append(Run(job, f"declared {self.at}", self.at, self.at, edges=edges, exact=True))


@dataclass(frozen=True)
class Event:
    """`kind` is openlineage, dbt, sql, dagster or dataset."""

    kind: str
    body: dict[str, Any]


@dataclass(frozen=True)
class Rejected:
    """A malformed event, as it came, with where from and why it was set aside."""

    origin: str
    reason: str
    body: str


def time_of(text: object, field: str) -> int:
    """A time without a zone is in UTC."""
    try:
        return to_micros(from_micros(to_micros(datetime.fromisoformat(str(text)))))  # it must exist in UTC too
    except (ValueError, OverflowError):
        raise ValueError(f"{field} is missing, or is no ISO time") from None


def is_personal(label: object) -> bool:
    return str(label).lower().replace("-", "_") in ("pii", "personal", "personal_data", "contains_pii")

"""What the store keeps of a definition: enough to decide a state, with no parser and no engine."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from dqs_core.domain.cost import Budget

Severity = Literal["warning", "error", "critical"]
Action = Literal["advise", "quarantine", "block"]
Mode = Literal["enforce", "monitor"]
#: Stands for the dataset's own earlier version among those that are compared. No dataset can have this name.
PREVIOUS = "(previous)"
ENGINES = ("duckdb", "spark")
#: Goes before the name of a table in Spark's catalog.
CATALOG = "catalog://"


@dataclass(frozen=True)
class Rule:
    """An assertion with its policy settled.

    `status` is `probation` for one that only advises until it is approved, and `retiring` for one that
    the files no longer hold but that enforces until then. `since` is when its probation began.
    """

    name: str
    revision: int
    fingerprint: str
    kind: str
    expectation: str
    severity: Severity
    action: Action
    parents: tuple[str, ...] = ()
    looks_back: bool = False
    owner: str | None = None
    tags: tuple[str, ...] = ()
    status: Literal["active", "probation", "retiring"] = "active"
    since: datetime | None = None

    @property
    def compares(self) -> tuple[str, ...]:
        return (*self.parents, PREVIOUS) if self.looks_back else self.parents

    @property
    def enforces(self) -> bool:
        return self.action != "advise" and self.status != "probation"


@dataclass(frozen=True)
class Policy:
    """`source` is relative to the definitions folder, so a checkout may move; `location` is absolute."""

    source: str
    location: str
    format: str | None = None
    parsing: dict[str, Any] = field(default_factory=dict)
    timezone: str = "UTC"
    tier: int = 1
    mode: Mode = "enforce"
    allow_empty: bool = False
    classification: str | None = None
    owner: str | None = None
    domain: str | None = None
    stale_after_seconds: float = 900
    time_limit_seconds: float = 3600
    budget: Budget = field(default_factory=Budget)
    engine: str = "duckdb"
    view: str | None = None
    rules: tuple[Rule, ...] = ()

    @property
    def parents(self) -> tuple[str, ...]:
        return tuple(sorted({parent for rule in self.rules for parent in rule.parents}))

    def labelled_rules(self) -> dict[str, Rule]:
        """Rules by the names that reports use. A predecessor whose name is taken is `name@revision`."""
        labelled: dict[str, Rule] = {}
        for rule in sorted(self.rules, key=lambda rule: rule.status == "retiring"):
            label = rule.name
            while label in labelled:
                label += f"@{rule.revision}"
            labelled[label] = rule
        return labelled


@dataclass(frozen=True)
class Revision:
    """A dataset's definition at one time: as `written` in the files, and as `enforced` by the gate."""

    dataset: str
    number: int
    digest: str
    recorded_at: datetime
    written: Policy
    enforced: Policy
    approved_by: str | None = None
    reason: str | None = None


@dataclass(frozen=True)
class AssertionRevision:
    """One assertion as it was written at one time."""

    dataset: str
    name: str
    revision: int
    recorded_at: datetime
    fingerprint: str
    timezone: str
    document: dict[str, Any]

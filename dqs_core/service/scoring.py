"""A dataset's scores over time."""

from dataclasses import dataclass
from datetime import datetime

from dqs_core.domain.decision import decide
from dqs_core.domain.gate import Standing
from dqs_core.service.index import history_of
from dqs_core.service.ports import Ledger


@dataclass(frozen=True)
class ScorePoint:
    version: int
    at: datetime
    score: float


def score_series(ledger: Ledger, standing: Standing, since: datetime) -> list[ScorePoint]:
    """Of the judged versions that changed data from then on, oldest first, under today's assertions."""
    if standing.latest is None:
        return []
    before = ledger.version_at(standing.dataset, standing.latest.version.generation, since)
    return [
        ScorePoint(each.version.number, each.version.committed_at, score)
        for each in history_of(ledger, standing, before.number if before else 0)
        if each.version.changes_data and each.version.committed_at >= since
        if (score := decide(standing.policy, each).score) is not None
    ]

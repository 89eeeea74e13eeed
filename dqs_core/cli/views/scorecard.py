"""Scorecards."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import TYPE_CHECKING

from dqs_core.cli.terminal import say, score_text, styled, table
from dqs_core.domain.cost import show_bytes
from dqs_core.domain.quantities import count_of, show_duration
from dqs_core.domain.score import DIMENSIONS

if TYPE_CHECKING:
    from dqs_core.domain.scorecard import Card
    from dqs_core.service.scorecards import Scorecard

_Columns = dict[str, Callable[["Card"], str]]


def _percent(share: float | None, rounding: Callable[[float], int]) -> str:
    """Rounded towards the worse, so that only what is perfect looks it."""
    return "-" if share is None else f"{rounding(round(share * 1000, 6)) / 10:g}%"


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else show_duration(timedelta(seconds=seconds))


def _in(dimension: str) -> Callable[[Card], str]:
    return lambda card: score_text(next(score for name, score in card.dimensions.items() if name == dimension))


_SCORES: _Columns = {
    "score": lambda card: score_text(card.score),
    "7 days": lambda card: score_text(card.seven_day_average),
    "trend": lambda card: "-" if card.trend is None else f"{card.trend:+.1f}",
    **{str(dimension): _in(dimension) for dimension in DIMENSIONS},
}
_UPKEEP: _Columns = {
    "guarded": lambda card: f"{card.guarded_datasets} of {card.datasets}",
    "coverage": lambda card: _percent(card.coverage, math.floor),
    "SLA met": lambda card: _percent(card.sla_attainment, math.floor),
    "critical failures": lambda card: _percent(card.critical_failure_share, math.ceil),
    "debt": lambda card: f"{card.open_debts} ({_duration(card.oldest_debt_seconds)})" if card.open_debts else "0",
    "cost": lambda card: f"{show_bytes(card.cost_bytes)}, {_duration(card.cost_seconds)}",
    "time to detect": lambda card: _duration(card.time_to_detect_seconds),
    "false positives": lambda card: _percent(card.false_positive_rate, math.ceil),
}


def show_scorecard(result: Scorecard) -> None:
    say(styled(f"The last {count_of((result.until - result.since).days, 'day')}", "bold"))
    _show("dataset", result.datasets)
    if not result.series and any(card.name for card in result.domains):
        _show("domain", result.domains)
    for card in (card for card in result.datasets if card.name in result.series and card.daily):
        say()
        rows = ((str(d.date), score_text(d.score), _percent(d.critical_failure_share, math.ceil)) for d in card.daily)
        table([f"{card.name} by day", "score", "critical failures"], rows)


def _show(noun: str, cards: Sequence[Card]) -> None:
    for columns in (_SCORES, _UPKEEP):
        say()
        table([noun, *columns], ([card.name or "(none)", *(cell(card) for cell in columns.values())] for card in cards))

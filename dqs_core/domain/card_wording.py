"""A scorecard's figures as text, under their headings."""

import math
from collections.abc import Callable
from datetime import timedelta

from dqs_core.domain.cost import show_bytes
from dqs_core.domain.quantities import show_duration
from dqs_core.domain.score import DIMENSIONS, score_text
from dqs_core.domain.scorecard import Card

_Columns = dict[str, Callable[[Card], str]]


def percent(share: float | None, rounding: Callable[[float], int]) -> str:
    """Rounded towards the worse, so that only what is perfect looks it."""
    return "-" if share is None else f"{rounding(round(share * 1000, 6)) / 10:g}%"


def _duration(seconds: float | None) -> str:
    return "-" if seconds is None else show_duration(timedelta(seconds=seconds))


def _in(dimension: str) -> Callable[[Card], str]:
    return lambda card: score_text(next(score for name, score in card.dimensions.items() if name == dimension))


SCORES: _Columns = {
    "score": lambda card: score_text(card.score),
    "7 days": lambda card: score_text(card.seven_day_average),
    "trend": lambda card: "-" if card.trend is None else f"{card.trend:+.1f}",
    **{str(dimension): _in(dimension) for dimension in DIMENSIONS},
}
UPKEEP: _Columns = {
    "guarded": lambda card: f"{card.guarded_datasets} of {card.datasets}",
    "coverage": lambda card: percent(card.coverage, math.floor),
    "SLA met": lambda card: percent(card.sla_attainment, math.floor),
    "critical failures": lambda card: percent(card.critical_failure_share, math.ceil),
    "debt": lambda card: f"{card.open_debts} ({_duration(card.oldest_debt_seconds)})" if card.open_debts else "0",
    "cost": lambda card: f"{show_bytes(card.cost_bytes)}, {_duration(card.cost_seconds)}",
    "time to detect": lambda card: _duration(card.time_to_detect_seconds),
    "false positives": lambda card: percent(card.false_positive_rate, math.ceil),
}

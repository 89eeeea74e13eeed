"""The default detector: the simplest forecast that the history supports, within margins from its own past errors."""

import numpy as np

from dqs_core.domain.detectors.expectation import Expectation
from dqs_core.domain.detectors.forecasts import MEMORY, Forecast, Shape, forecast, loss_cap, with_trend
from dqs_core.domain.detectors.margins import SIGMAS, Margins, error_scales, margins_of
from dqs_core.domain.detectors.numeric import Floats, mean, median, steps
from dqs_core.domain.detectors.seasons import with_season
from dqs_core.domain.detectors.timeline import Timeline

#: A new level is accepted once most of so many points lie at it.
_SETTLING = 3


def expect(timeline: Timeline, values: Floats, sigmas: float, series: int) -> Expectation:
    if _accumulates(values):
        return _expect_total(timeline, values, sigmas, series)
    best = _best_forecast(timeline, values, np.ones(len(values) + 1))
    margins, surprises = _assess(best, sigmas, series)
    return _around(_anchors(best, values, surprises), margins, best.shape.name)


def _accumulates(values: Floats) -> bool:
    """Whether the series moves one way, like the row count of a table that is appended to."""
    changes = steps(values)
    against, along = sorted((np.count_nonzero(changes > 0), np.count_nonzero(changes < 0)))
    return along >= max(5 * against, 4)


def _expect_total(timeline: Timeline, values: Floats, sigmas: float, series: int) -> Expectation:
    """Forecasts the next increment, since a bad batch is small beside the total."""
    increments = steps(values)
    exposures, missed = _exposures(timeline, increments)
    best = _best_forecast(timeline.without_first(), increments, exposures)
    margins, surprises = _assess(best, sigmas, series)
    anchors = _anchors(best, increments, surprises)
    if missed:
        anchors.append(anchors[0] * (1 + missed))
    if surprises[-1] and surprises[-2] != -surprises[-1]:
        anchors.append(anchors[0] - float(best.errors[-1]))  # the last batch may be undone
    margins = margins.scaled(max(1 + missed, exposures[-1] / exposures[:-1].max()) ** 0.5)
    model = "trend" if best.shape.name == "level" else best.shape.name
    return _around([float(values[-1]) + each for each in anchors], margins, model)


def _exposures(timeline: Timeline, increments: Floats) -> tuple[Floats, float]:
    """How many usual batches each increment holds, and how many more the judged one may hold.

    Some totals grow by the clock and others by the commit. A steady schedule does not show which, so a late commit
    may or may not make up for the missed ones.
    """
    by_commit = np.ones(len(timeline.gaps))
    if not timeline.cadence:
        return by_commit, 0.0
    by_clock = np.maximum(timeline.gaps / timeline.cadence, 1e-3)
    clock_error, commit_error = (
        mean(np.abs(increments - each[:-1] * median(increments / each[:-1]))) for each in (by_clock, by_commit)
    )
    if clock_error < commit_error * (0.5 if timeline.is_burst else 0.8):
        return by_clock, 0.0
    undecided = not timeline.is_burst and clock_error <= 1.25 * commit_error
    return by_commit, float(round(by_clock[-1]) - 1) if undecided and by_clock[-1] > 1.5 else 0.0


def _best_forecast(timeline: Timeline, values: Floats, exposures: Floats) -> Forecast:
    cap = loss_cap(values)
    axis = np.arange(len(values) + 1.0) if timeline.is_burst else timeline.times
    plain = forecast(values, Shape.flat(exposures), cap)
    return with_trend(values, with_season(values, plain, timeline, cap), axis, cap)


def _assess(best: Forecast, sigmas: float, series: int) -> tuple[Margins, list[int]]:
    """The judged point's margins, and whether each recent point was above (1), below (-1) or within its own (0)."""
    scales = error_scales(best.predictions, best.errors)
    errors = best.errors / scales[:-1]
    margins = margins_of(errors, series)
    surprises = [(error > margins.above) - (error < -margins.below) for error in errors[-MEMORY:].tolist()]
    return margins.scaled(float(scales[-1]) * sigmas / SIGMAS), surprises


def _anchors(best: Forecast, values: Floats, surprises: list[int]) -> list[float]:
    """Where the next value may be, the likeliest first. After a surprise the series may stay, or go back."""
    forecasted = float(best.predictions[-1])
    if not any(surprises):
        return [forecasted]
    onset = next(index for index, surprise in enumerate(surprises) if surprise)
    former = best.as_of(len(best.errors) - len(surprises) + onset)
    settled = best.shape.next_value(median(best.shape.remainders(values)[-_SETTLING:]))
    if best.persistence == 1:
        return [forecasted, former] if any(surprises[-_SETTLING * 2 :]) else [forecasted]
    if abs(sum(surprises[-_SETTLING:])) > _SETTLING // 2:
        return [settled, former]
    return [former] if surprises[-1] and not any(surprises[:-1]) else [forecasted, former]


def _around(anchors: list[float], margins: Margins, model: str) -> Expectation:
    return Expectation(min(anchors) - margins.below, anchors[0], max(anchors) + margins.above, model)

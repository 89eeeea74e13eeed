"""How far a sound value may lie from its forecast, judged by the errors of earlier forecasts."""

import math
from dataclasses import dataclass

import numpy as np

from dqs_core.domain.detectors.numeric import Floats, mean, median, sigmas_for_many, student, upper_tail

SIGMAS = 3.5

#: The median size of a normal error, in standard deviations.
_MEDIAN_SIZE = 0.6745
#: The fewest errors that can show a change of scale.
_RECENT = 12
#: An incident's error exceeds the next smaller one by this factor. A heavy tail has few such gaps.
_GAP = 1.5
#: Leaves some room around a prediction of 0.
_SMALLEST_SCALE = 0.02


@dataclass(frozen=True)
class Scale:
    """Errors go with a power of the prediction: 0 for plain noise, a half for counts and 1 for proportional noise."""

    typical: float = 1.0
    power: float = 0.0

    def at(self, predictions: Floats) -> Floats:
        scales: Floats = np.maximum(np.abs(predictions) / self.typical, _SMALLEST_SCALE) ** self.power
        return scales


@dataclass(frozen=True)
class Margins:
    """At a typical prediction. An error beyond `surprise` need not be anomalous, but may mislead the next forecasts."""

    below: float
    above: float
    surprise: float
    scale: Scale


def margins_of(predictions: Floats, errors: Floats, series: int) -> Margins:
    """On each side, the wider of what normal errors and what the observed tail call for."""
    scale = _scale_of(predictions, errors)
    errors = _of_present_size(errors / scale.at(predictions))
    surprise = SIGMAS * _deviation(errors)
    usual = np.sort(_without_incidents(_without_echoes(errors, surprise)))
    sigmas = sigmas_for_many(SIGMAS, series)
    normal = student(sigmas, max(len(usual) - 1, 4)) * math.sqrt(mean(usual**2))
    if (turbulent := sigmas * _deviation(errors[-_RECENT:])) > 2 * normal:
        normal = turbulent
    below, above = (max(normal, _tail(side, upper_tail(sigmas))) for side in (-usual[::-1], usual))
    return Margins(below, above, min(surprise or normal, normal), scale)


def _deviation(errors: Floats) -> float:
    return median(np.abs(errors)) / _MEDIAN_SIZE


def _scale_of(predictions: Floats, errors: Floats) -> Scale:
    """Compares the errors of large predictions with those of small ones."""
    sizes = np.abs(predictions)
    typical = mean(sizes)
    large = sizes > typical
    if not 3 <= np.count_nonzero(large) <= len(errors) - 3:
        return Scale()
    contrast = median(sizes[large]) / max(median(sizes[~large]), typical * _SMALLEST_SCALE)
    if contrast < 1.3:
        return Scale()
    larger, smaller = _typical_size(errors[large]), _typical_size(errors[~large])
    power = math.log(larger / smaller, contrast) if larger and smaller else float(larger > smaller) / 2
    return Scale(typical, round(2 * min(max(power, 0), 1)) / 2)


def _typical_size(errors: Floats) -> float:
    """The mean size, less the largest tenth. Unlike a median, it is not 0 for small counts."""
    return mean(np.sort(np.abs(errors))[: len(errors) * 9 // 10])


def _of_present_size(errors: Floats) -> Floats:
    """Drops the older half for as long as its errors are of quite another size, as when a mean converges."""
    while (half := len(errors) // 2) >= _RECENT:
        older, newer = median(np.abs(errors[:half])), median(np.abs(errors[half:]))
        if min(older, newer) == 0 or abs(math.log(older / newer)) < math.log(1.5) + 2 / math.sqrt(half):
            break
        errors = errors[half:]
    return errors


def _without_echoes(errors: Floats, limit: float) -> Floats:
    """Counts a spike or a shift once, though the forecasts after it go wrong as well."""
    sizes = np.abs(errors)
    echoes = (sizes[:-1] > limit) & (sizes[1:] > limit) & (sizes[1:] <= sizes[:-1] * 1.01 + limit)
    return errors[np.concatenate(([True], ~echoes))]


def _without_incidents(errors: Floats) -> Floats:
    """Drops the few largest errors if they stand apart from the rest. What happens more often is usual."""
    sizes = np.sort(np.abs(errors))
    most = max(math.isqrt(len(sizes)) // 2, 1)
    for count in range(len(sizes) - most, len(sizes)):
        if sizes[count] > _GAP * sizes[count - 1]:
            deviation = math.sqrt(mean(sizes[:count] ** 2))
            if deviation == 0 and len(sizes) - count > (1 if len(sizes) < 40 else 2):
                continue  # a rate that keeps leaving zero will do so again
            if sizes[count] > student(SIGMAS, max(count - 1, 4)) * deviation:
                return errors[np.abs(errors) < sizes[count]]
    return errors


def _tail(ascending: Floats, chance: float) -> float:
    """The error that is exceeded with the given chance, if the largest ones fall off exponentially."""
    count = max(math.isqrt(len(ascending)), 2)
    threshold = max(float(ascending[-count - 1]), 0.0)
    excesses = np.minimum(ascending[-count:], ascending[-2]) - threshold
    return threshold + mean(excesses) * math.log(count / len(ascending) / chance)

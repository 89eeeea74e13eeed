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


@dataclass(frozen=True)
class Margins:
    below: float
    above: float

    def scaled(self, factor: float) -> "Margins":
        return Margins(self.below * factor, self.above * factor)


def error_scales(predictions: Floats, errors: Floats) -> Floats:
    """The relative size of the error to expect of each prediction.

    It goes with a power of the prediction: 0 for plain noise, a half for counts and 1 for proportional noise.
    """
    sizes = np.abs(predictions)
    typical = mean(sizes[:-1])
    large = sizes[:-1] > typical
    if not 3 <= np.count_nonzero(large) <= len(errors) - 3:
        return np.ones(len(sizes))
    sizes = np.maximum(sizes / typical, 0.02)
    contrast = median(sizes[:-1][large]) / median(sizes[:-1][~large])
    if contrast < 1.3:
        return np.ones(len(sizes))
    larger, smaller = _typical_size(errors[large]), _typical_size(errors[~large])
    power = math.log(larger / smaller, contrast) if larger and smaller else float(larger > smaller) / 2
    scales: Floats = sizes ** (round(2 * min(max(power, 0), 1)) / 2)
    return scales


def margins_of(errors: Floats, series: int) -> Margins:
    """On each side, the wider of what normal errors and what the observed tail call for."""
    errors = _of_present_scale(errors)
    sigmas = sigmas_for_many(SIGMAS, series)
    usual = np.sort(_without_incidents(_without_echoes(errors)))
    normal = student(sigmas, max(len(usual) - 1, 4)) * math.sqrt(mean(usual**2))
    recent = median(np.abs(errors[-_RECENT:])) / _MEDIAN_SIZE * sigmas
    if recent > 2 * normal:
        normal = recent
    chance = upper_tail(sigmas)
    return Margins(max(normal, _tail(-usual[::-1], chance)), max(normal, _tail(usual, chance)))


def _typical_size(errors: Floats) -> float:
    """The mean size, less the largest tenth. Unlike a median, it is not 0 for small counts."""
    return mean(np.sort(np.abs(errors))[: len(errors) * 9 // 10])


def _of_present_scale(errors: Floats) -> Floats:
    """Drops the older half for as long as its errors are of quite another size, as when a mean converges."""
    while (half := len(errors) // 2) >= _RECENT:
        older, newer = median(np.abs(errors[:half])), median(np.abs(errors[half:]))
        if min(older, newer) == 0 or abs(math.log(older / newer)) < math.log(1.5) + 2 / math.sqrt(half):
            break
        errors = errors[half:]
    return errors


def _without_echoes(errors: Floats) -> Floats:
    """Counts a spike or a shift once, though the forecasts after it go wrong as well."""
    sizes = np.abs(errors)
    limit = SIGMAS * median(sizes) / _MEDIAN_SIZE
    echoes = (sizes[:-1] > limit) & (sizes[1:] > limit) & (sizes[1:] <= sizes[:-1] * 1.01 + limit)
    return errors[np.concatenate(([True], ~echoes))]


def _without_incidents(errors: Floats) -> Floats:
    """Drops the few largest errors if they stand apart from the rest. What happens more often is usual."""
    sizes = np.sort(np.abs(errors))
    most = max(math.isqrt(len(sizes)) // 2, 1)
    for count in range(len(sizes) - most, len(sizes)):
        if sizes[count] > _GAP * sizes[count - 1]:
            deviation = math.sqrt(mean(sizes[:count] ** 2))
            if deviation == 0 and len(sizes) - count > 2:
                continue  # a rate that has left zero three times will do so again
            if sizes[count] > student(SIGMAS, max(count - 1, 4)) * deviation:
                return errors[np.abs(errors) < sizes[count]]
    return errors


def _tail(ascending: Floats, chance: float) -> float:
    """The error that is exceeded with the given chance, if the largest ones fall off exponentially."""
    count = max(math.isqrt(len(ascending)), 2)
    threshold = max(float(ascending[-count - 1]), 0.0)
    excesses = np.minimum(ascending[-count:], ascending[-2]) - threshold
    return threshold + mean(excesses) * math.log(count / len(ascending) / chance)

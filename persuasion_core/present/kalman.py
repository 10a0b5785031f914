"""A Kalman filter over each item's days. Its state is the item's level and the part that fades."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.jit import kernel
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.days import Days
from persuasion_core.present.model import Floats

# A day's surprise counts up to so many standard errors, which bounds what any one day can do.
MOST_SURPRISE = 3.0
_DECAY, _PRIOR_RATINGS = np.log(2) / 50, 5.0  # of the recent mean, whose weights halve every 50 ratings


class Filtered(NamedTuple):
    """What is known after each day, on a scale from 0 to 1."""

    surprise: Floats  # how far the day's mean was from what the earlier days predicted
    surprise_variance: Floats
    quality: Floats  # the level and the category's trend
    quality_variance: Floats
    recent: Floats  # a recency-weighted mean of the days, each with its surprise bounded


def filtered(days: Days, table: Floats, category: NDArray[np.int64], most: float = MOST_SURPRISE) -> Filtered:
    """Filter every item. Item j's parameters are `table[category[j]]`, from `PresentModel.natural`."""
    if len(category) != len(days.offsets) - 1 or not ((category >= 0) & (category < len(table))).all():
        raise InputError("Each item needs the index of one of the models.")  # the kernel checks no bounds
    results = np.empty((len(Filtered._fields), len(days.rows)))
    _filter(
        days.rows, days.offsets, days.step, table, np.require(category, np.int64, ["C", "W"]), most, results
    )
    return Filtered(*results)


@kernel
def _filter(
    rows: NDArray[np.float32], offsets: NDArray[np.int64], step: float, table: Floats,
    category: NDArray[np.int64], most: float, results: Floats,
) -> None:  # fmt: skip
    for item in range(len(offsets) - 1):
        p = table[category[item]]
        level, fading, total, mass = p[at.MEAN], 0.0, 0.0, 0.0
        of_level, of_fading, of_both = p[at.SPREAD], p[at.FADING], 0.0  # the state's covariance
        for row in range(offsets[item], offsets[item + 1]):
            left, weight, trend = rows[row, day.LEFT], rows[row, day.WEIGHT], 0.0
            of_level += p[at.BY_DAY] * rows[row, day.ELAPSED] + p[at.BY_AGE] * rows[row, day.AGEING]
            of_level += p[at.BY_RATING] * weight
            fading, of_both = fading * left, of_both * left
            of_fading = p[at.FADING] + (of_fading - p[at.FADING]) * left * left
            for term in range(at.N_TERMS):
                trend += p[at.TREND + term] * rows[row, day.TERMS + term]

            expected, to_level, to_fading = level + trend + fading, of_level + of_both, of_fading + of_both
            surprise = rows[row, day.VALUE] - expected
            variance = to_level + to_fading + p[at.DAILY] + p[at.NOISE] / weight
            # A rare thumb down is many standard errors, yet ordinary. So one rating may be a level off.
            limit = max(most * np.sqrt(variance), step / weight)
            bounded = min(max(surprise, -limit), limit)
            level, fading = level + to_level * bounded / variance, fading + to_fading * bounded / variance
            of_level -= to_level * to_level / variance
            of_both -= to_level * to_fading / variance
            of_fading -= to_fading * to_fading / variance

            kept = 1 / (1 + _DECAY * weight)
            total, mass = total * kept + weight * (expected + bounded), mass * kept + weight
            results[0, row], results[1, row] = surprise, variance
            results[2, row], results[3, row] = level + trend, of_level
            results[4, row] = (total + _PRIOR_RATINGS * p[at.USUAL]) / (mass + _PRIOR_RATINGS)

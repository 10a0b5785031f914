"""An item's next ratings, and what injected ratings would do to them: Wang (2014), Figures 2B and 6."""

from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from persuasion_core.errors import InputError
from persuasion_core.herding.model import Floats, HerdingModel
from persuasion_core.herding.paths import BAND, Futures
from persuasion_core.histories import Histories

MAX_HORIZON, MAX_INJECTED = 2000, 1_000_000
# In levels. A smaller lift seldom changes an average shown to one decimal.
NEGLIGIBLE_LIFT = 0.05
_PATHS, _DURATION_PATHS, _LONGEST_DURATION = 1000, 100, 1e9


class Band(NamedTuple):
    """An expected value and its 90% band, for each step."""

    mean: Floats
    low: Floats
    high: Floats


@dataclass(frozen=True)
class WhatIf:
    """The effect of injecting ratings now. Entry t of each array is after t more real ratings, from t = 0."""

    average: Band  # the average on show, injected ratings included
    lift: Floats  # above the average without them: the sum of the next two
    arithmetic: Floats  # the injected ratings' own weight in the average
    influence: Floats  # their effect on the ratings that follow
    half_life: int | None  # real ratings until the lift has halved; None if it outlasts a billion
    lasts: int | None  # real ratings until it is under NEGLIGIBLE_LIFT


@dataclass(frozen=True)
class Forecast:
    """Scores run from 1 to the number of levels."""

    average: Band  # the average on show after t more ratings, for t = 0..horizon
    new_ratings: Band  # the mean of the next t ratings alone, for t = 1..horizon
    what_if: WhatIf | None


def forecast(
    ratings: ArrayLike,
    model: HerdingModel,
    horizon: int = 200,
    inject: tuple[int, int] | None = None,
    seed: int = 0,
    expected: float | None = None,
) -> Forecast:
    """Forecast from `ratings` (1..levels, oldest first). `inject` is a count and the level of those ratings.

    Unlike the paper's, the bands allow for error in μ and for drift, and only the supported θ acts.
    They centre on `expected`, the item's `forecast_score` in levels, if that is given.
    """
    _check(horizon, inject, model.n_levels)
    history = Histories.of([ratings], model.n_levels)
    centre = None if expected is None else np.array([expected])
    futures = Futures(history, model, _PATHS, seed, centre)
    steps = np.arange(horizon + 1.0)
    new = _totals(futures, horizon, futures.counts)
    total, length = futures.mean(futures.counts).item(), len(history.levels)
    average = Band(*((total + part) / (length + steps) for part in new))
    new_ratings = Band(*(part[1:] / steps[1:] for part in new))
    if inject is None:
        return Forecast(average, new_ratings, None)

    count, level = inject
    counts = futures.counts.copy()
    counts[int(level) - 1] += count
    swayed, shown = _totals(futures, horizon, counts), length + count + steps
    arithmetic, influence = count * (level - average.mean) / shown, (swayed.mean - new.mean) / shown
    lifted = Band(*((total + count * level + part) / shown for part in swayed))
    durations = _durations(Futures(history, model, _DURATION_PATHS, seed, centre), counts)
    return Forecast(
        average, new_ratings, WhatIf(lifted, arithmetic + influence, arithmetic, influence, *durations)
    )


def _totals(futures: Futures, horizon: int, counts: Floats) -> Band:
    """The sum of the next t ratings. Its mean comes from their expected values, which is less noisy."""
    ratings, expected = np.zeros((horizon + 1, _PATHS)), np.zeros(horizon + 1)
    for step, (drawn, mean) in enumerate(futures.run(horizon, counts), 1):
        ratings[step], expected[step] = drawn[0], mean.mean()
    low, high = np.quantile(ratings.cumsum(axis=0), BAND, axis=1)
    mean = expected.cumsum()
    return Band(mean, np.minimum(low, mean), np.maximum(high, mean))


def _durations(futures: Futures, injected: Floats) -> tuple[int | None, int | None]:
    """When the lift halves, and when it becomes negligible, on the expected path in lengthening strides."""
    worlds, step = [futures.counts, injected], 0
    steps: list[int] = []
    lifts: list[float] = []
    while step < _LONGEST_DURATION and (not lifts or lifts[-1] > min(lifts[0] / 2, NEGLIGIBLE_LIFT)):
        plain, lifted = (futures.mean(counts / counts.sum(axis=0)).mean() for counts in worlds)
        steps.append(step)
        lifts.append(abs(lifted - plain) if abs(lifted - plain) > 1e-12 else 0.0)
        stride = 1 + step // 25
        worlds = [counts + stride * futures.chances(counts, step + (stride - 1) / 2) for counts in worlds]
        step += stride

    def reaches(limit: float) -> int | None:
        after = next((j for j, lift in enumerate(lifts) if lift <= limit), None)
        if not after:
            return after
        return int(
            np.ceil(np.interp(limit, [lifts[after], lifts[after - 1]], [steps[after], steps[after - 1]]))
        )

    return reaches(lifts[0] / 2), reaches(NEGLIGIBLE_LIFT)


def _check(horizon: int, inject: tuple[int, int] | None, n_levels: int) -> None:
    if not isinstance(horizon, Integral) or not 1 <= horizon <= MAX_HORIZON:
        raise InputError(f"The horizon must be a whole number from 1 to {MAX_HORIZON:,}; found {horizon}.")
    if inject is None:
        return
    count, level = inject
    if not isinstance(count, Integral) or not 1 <= count <= MAX_INJECTED:
        raise InputError(f"Inject a whole number of ratings from 1 to {MAX_INJECTED:,}; found {count}.")
    if level not in range(1, n_levels + 1):
        raise InputError(f"An injected rating must be a level from 1 to {n_levels}; found {level}.")

"""Whether an item has clearly got better or worse, by the best single split of its days."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import kernel, subkernel
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.days import Days
from persuasion_core.present.model import FADE_DAYS, Floats

_CLEAR_Z, _LEAST_STEP = 4.0, 0.05  # in standard errors, and as a share of the scale's range
_LEAST_DAYS = 8  # with ratings, on each side


def changes(
    days: Days, table: Floats, category: NDArray[np.int64], level: Floats
) -> tuple[Floats, NDArray[np.int64]]:
    """Each item's step, or 0 if none is clear, and its number of ratings before the step.

    The category's trend is taken out first, so a decline that all items share is no item's own. `level` is
    the item's present level, which must bear the step out.
    """
    step, before = np.zeros(len(level)), np.zeros(len(level), np.int64)
    work = np.empty((2, np.diff(days.offsets).max(initial=0)))
    _split(
        days.rows, days.offsets, table, np.require(category, np.int64, ["C", "W"]), level, work, step, before
    )
    return step, before


@subkernel
def _weigh(rows: NDArray[np.float32], p: Floats, weights: Floats, values: Floats) -> tuple[float, float]:
    """Give each of an item's days its weight and its value less the trend. Return their sums."""
    count = first = second = 0.0
    for row in range(len(rows)):
        count += rows[row, day.COUNT]
        first += rows[row, day.COUNT] * rows[row, day.VALUE]
        second += rows[row, day.COUNT] * rows[row, day.SQUARE]
    noise = max(second / count - (first / count) ** 2, p[at.NOISE])
    mass = total = 0.0
    for row in range(len(rows)):
        weights[row], values[row] = 1 / (noise / rows[row, day.WEIGHT] + p[at.DAILY]), rows[row, day.VALUE]
        for term in range(at.N_TERMS):
            values[row] -= p[at.TREND + term] * rows[row, day.TERMS + term]
        mass, total = mass + weights[row], total + weights[row] * values[row]
    return mass, total


@kernel
def _split(
    days: NDArray[np.float32], offsets: NDArray[np.int64], table: Floats, category: NDArray[np.int64],
    level: Floats, work: Floats, step: Floats, before: NDArray[np.int64],
) -> None:  # fmt: skip
    weights, values = work[0], work[1]
    for item in range(len(step)):
        if offsets[item + 1] - offsets[item] < 2 * _LEAST_DAYS:
            continue
        rows, fading = days[offsets[item] : offsets[item + 1]], table[category[item], at.FADING]
        mass, total = _weigh(rows, table[category[item]], weights, values)
        early_mass = early_total = 0.0
        clearest, count, life = _CLEAR_Z**2, 0, rows[-1, day.AGE]
        for row in range(len(rows) - _LEAST_DAYS):
            early_mass, early_total = early_mass + weights[row], early_total + weights[row] * values[row]
            count += int(rows[row, day.COUNT])
            early, age = early_total / early_mass, rows[row, day.AGE]
            rise = (total - early_total) / (mass - early_mass) - early
            # A passing mood averages out only over a side that lasts well beyond its memory.
            moods = 1 / (1 + age / (2 * FADE_DAYS)) + 1 / (1 + (life - age) / (2 * FADE_DAYS))
            z_squared = rise**2 / (1 / early_mass + 1 / (mass - early_mass) + fading * moods)
            if row + 1 >= _LEAST_DAYS and z_squared > clearest and abs(rise) >= _LEAST_STEP:
                clearest, before[item] = z_squared, count
                step[item] = rise if (level[item] - early) / rise > 1 / 3 else 0.0

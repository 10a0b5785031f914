"""Each item's ratings as a series of days, which is what the filter reads."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY, Ratings, offsets_of
from persuasion_core.jit import kernel
from persuasion_core.present.model import AGE_SCALES, COUNT_SCALES, FADE_DAYS, N_TERMS, Floats

# Columns of a day: the mean of its ratings from 0 to 1 and of their squares, their number, how many they
# count for, and the item's age. Then what has happened since the item's last day: the days, the step in log
# age and the share of the fading part that is left. The trend's terms come last.
VALUE, SQUARE, COUNT, WEIGHT, AGE, ELAPSED, AGEING, LEFT, TERMS = range(9)
# A day counts for at most one rating and this share of the item's other ratings.
_MOST_SHARE = 0.1
_YOUNG_DAYS = 10.0
_COUNT_SCALES, _AGE_SCALES = np.array(COUNT_SCALES), np.array(AGE_SCALES)


class Days(NamedTuple):
    """Item j's days are `rows[offsets[j]:offsets[j + 1]]`."""

    rows: NDArray[np.float32]
    offsets: NDArray[np.int64]
    step: float  # from one level to the next


def days_of(ratings: Ratings) -> Days:
    """Where the times are no real dates, a day says nothing, so each rating is a step of its own."""
    histories = ratings.histories
    rows = np.empty((len(histories.levels), TERMS + N_TERMS), np.float32)
    offsets = np.zeros(len(histories) + 1, np.int64)
    _fill(
        histories.levels,
        ratings.times,
        histories.offsets,
        histories.n_levels - 1,
        ratings.dated,
        rows,
        offsets,
    )
    return Days(rows[: offsets[-1]], offsets, 1 / (histories.n_levels - 1))


def made_fair(days: Days, ratings: Ratings, generosity: Floats, weights: Floats) -> Days:
    """The same days, with each rating less its reviewer's generosity, and counted by its weight."""
    rows = days.rows.copy()
    starts = offsets_of(rows[:, COUNT].astype(np.int64))[:-1]
    mass = np.add.reduceat(weights, starts)
    rows[:, VALUE] = (
        np.add.reduceat(weights * (ratings.histories.levels - generosity), starts) * days.step / mass
    )
    rows[:, WEIGHT] *= mass / rows[:, COUNT]
    return days._replace(rows=rows)


@kernel
def _fill(
    levels: NDArray[np.uint8], times: NDArray[np.int64], offsets: NDArray[np.int64], top: int, dated: bool,
    rows: NDArray[np.float32], day_offsets: NDArray[np.int64],
) -> None:  # fmt: skip
    row = 0
    for item in range(len(offsets) - 1):
        begin, end = offsets[item], offsets[item + 1]
        n, born, age = begin, times[begin] // DAY, 0
        while n < end:
            first, day, total, squares = n, times[n] // DAY, 0, 0
            while n == first or (dated and n < end and times[n] // DAY == day):
                total, squares, n = total + levels[n], squares + levels[n] * levels[n], n + 1
            count, elapsed, age = n - first, day - born - age, day - born
            rows[row, VALUE], rows[row, COUNT] = total / (count * top), count
            rows[row, SQUARE] = squares / (count * top * top)
            rows[row, WEIGHT] = min(count, 1 + _MOST_SHARE * (end - begin - count))
            rows[row, AGE], rows[row, ELAPSED] = age, elapsed
            rows[row, AGEING] = elapsed / (age - elapsed / 2 + _YOUNG_DAYS)
            rows[row, LEFT] = np.exp(-elapsed / FADE_DAYS) if dated else 0.0
            position = first - begin + (count - 1) / 2
            for term in range(len(_COUNT_SCALES)):
                rows[row, TERMS + term] = position / (position + _COUNT_SCALES[term])
                rows[row, TERMS + len(_COUNT_SCALES) + term] = age / (age + _AGE_SCALES[term])
            row += 1
        day_offsets[item + 1] = row

"""Two quick checks of every window of an item's history, which spare nearly all of them the full one."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import subkernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

LEAST_INSIDE, LEAST_BEFORE = 5, 10
LONGEST_DAYS = 45  # a day's windows are the bits of one integer, so this is at most 63
AROUND = 100  # ratings on each side show what is usual
RUSH = 3.0  # times the expected number of ratings
LEAST_SHIFT = 0.1  # of the scale's range
_SCREEN = 3.0  # standard errors by the normal tail, below which the exact one is not worked out
# Rows of the table of rated days: the day, the number and sum of the ratings before it, and what was usual.
_DAY, FIRST, _SUM, _MEAN, _LEAST_SQUARE, _LEAST_RATE, DAY_ROWS = range(7)


@subkernel
def screen(day: Integers, sums: Integers, squares: Integers, top: int, days: Floats, passed: Integers) -> int:
    """Describe the rated days in `days`, and return their number. `day` ends with one that is far off.

    Bit k of `passed[d]` tells whether the window from rated day d to rated day d + k deserves the full check.
    """
    count = _describe(day, sums, squares, days)
    passed[:count] = 0
    # With a window's length outside and its start inside, the inner loop runs on vector instructions.
    for k in range(min(LONGEST_DAYS, count)):
        last, stop, total = days[_DAY, k:], days[FIRST, k + 1 :], days[_SUM, k + 1 :]
        short_enough = 0
        for d in range(count - k):
            n, span = stop[d] - days[FIRST, d], last[d] - days[_DAY, d] + 1
            surplus = total[d] - days[_SUM, d] - n * days[_MEAN, d]
            is_rush = (span <= LONGEST_DAYS) & (n >= LEAST_INSIDE) & (n >= days[_LEAST_RATE, d] * span)
            differs = (surplus**2 > n * days[_LEAST_SQUARE, d]) & (abs(surplus) >= n * LEAST_SHIFT * top)
            passed[d] |= (is_rush & differs) << k
            short_enough += span <= LONGEST_DAYS
        if not short_enough:
            break
    return count


@subkernel
def _describe(day: Integers, sums: Integers, squares: Integers, days: Floats) -> int:
    count = 0
    for first in range(LEAST_BEFORE, len(day)):
        days[FIRST, count] = first
        count += day[first] != day[first - 1]
    for d in range(count):
        first = int(days[FIRST, d])
        before = max(first - AROUND, 0)
        mean = (sums[first] - sums[before]) / (first - before)
        days[_DAY, d], days[_SUM, d], days[_MEAN, d] = day[first], sums[first], mean
        variance = (squares[first] - squares[before]) / (first - before) - mean**2
        days[_LEAST_SQUARE, d] = _SCREEN**2 * variance
        # The full check expects at least half the earlier rate.
        days[_LEAST_RATE, d] = RUSH * (first - before) / (day[first] - day[before]) / 2
    return count - 1

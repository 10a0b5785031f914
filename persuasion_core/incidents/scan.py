"""Searching each item's history for days with far more ratings than usual, and unusual ones."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY
from persuasion_core.incidents.calendar import MOST_PER_ITEM
from persuasion_core.incidents.evidence import contrast, most_contrast
from persuasion_core.jit import kernel, subkernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

OPEN, OVER, LASTING = range(3)
# Columns of a found incident. Its days are the first and the last with a rating.
ITEM, START, END, STATUS, SIZE, EXPECTED, INSIDE, OUTSIDE, EVIDENCE, WIDTH = range(10)
# Rows of an item's table, which has a column for each rating that is still in play, and one more.
_DAY, _LEVEL, _SUM, _SQUARES, _OWN_ACTIVITY = range(5)

LEAST_INSIDE, LEAST_BEFORE = 5, 10
MOST_INCIDENTS = 20  # of one item
_LONGEST_DAYS = 45
AROUND = 100  # ratings on each side show what is usual
_RUSH = 3.0  # times the expected number of ratings
_LEAST_SHIFT = 0.1  # of the scale's range
_LEAST_EVIDENCE = 4.05  # keeps false alarms under 0.5% of items when real ratings are shuffled
_SCREEN = 3.0  # standard errors by the normal tail, below which the exact one is not worked out
_LEAST_AFTER, _OPEN_DAYS = 20, 180  # so many ratings, or so many days, must follow to close an incident
_LAUNCH_DAYS, _LAUNCH_GROWTH = 60, 2.0
_CROWD, _UNANIMOUS = 15, 0.1  # ratings, and how near an end of the scale their mean is


@kernel
def scan(
    levels: NDArray[np.uint8], times: Integers, offsets: Integers, n_levels: int,
    first_day: int, activity: Floats, table: Integers, counts: Floats, found: Floats,
) -> int:  # fmt: skip
    """Fill rows of `found`, and return their number. Each item's strongest incident is taken out in turn."""
    total = 0
    for item in range(len(offsets) - 1):
        start, length, begin = offsets[item], offsets[item + 1] - offsets[item], total
        if length < LEAST_BEFORE + LEAST_INSIDE:
            continue
        while total - begin < MOST_INCIDENTS:
            size = _load(levels[start : start + length], times[start:], first_day, found[begin:total], table)
            if not _strongest(table, size, n_levels, activity, found[begin:total], counts, found[total]):
                break
            found[total, ITEM] = item
            total += 1
    return total


@subkernel
def _load(levels: NDArray[np.uint8], times: Integers, first_day: int, taken: Floats, table: Integers) -> int:
    """Put the ratings that are not set aside in `table`, with running sums, and return their number."""
    size = table[_SUM, 0] = table[_SQUARES, 0] = table[_OWN_ACTIVITY, 0] = 0
    for n in range(len(levels)):
        day, aside = times[n] // DAY - first_day, False
        for row in range(len(taken)):
            aside |= taken[row, START] <= day <= taken[row, END] and taken[row, STATUS] != LASTING
        if not aside:
            counted = size < MOST_PER_ITEM or table[_DAY, size - MOST_PER_ITEM] != day
            table[_DAY, size], table[_LEVEL, size] = day, levels[n]
            table[_SUM, size + 1] = table[_SUM, size] + levels[n]
            table[_SQUARES, size + 1] = table[_SQUARES, size] + levels[n] * levels[n]
            table[_OWN_ACTIVITY, size + 1] = table[_OWN_ACTIVITY, size] + counted
            size += 1
    table[_DAY, size] = 2**40
    return size


@subkernel
def _strongest(
    table: Integers, size: int, n_levels: int, activity: Floats, taken: Floats, counts: Floats, best: Floats
) -> bool:
    """Try every window of whole days, and describe the strongest incident in `best`."""
    day, sums, squares, strongest = table[_DAY], table[_SUM], table[_SQUARES], 0.0
    for first in range(LEAST_BEFORE, size - LEAST_INSIDE + 1):
        if day[first] == day[first - 1] or day[first + LEAST_INSIDE - 1] - day[first] >= _LONGEST_DAYS:
            continue
        last_day, before = _last_free_day(day[first], taken), max(first - AROUND, 0)
        # Two quick checks spare most windows the full one. `_expected` is at least half the earlier rate.
        least_rate = _RUSH * (first - before) / (day[first] - day[before]) / 2
        mean = (sums[first] - sums[before]) / (first - before)
        least_square = _SCREEN**2 * ((squares[first] - squares[before]) / (first - before) - mean**2)
        stop = first + LEAST_INSIDE - 1
        while day[stop] <= last_day:
            stop += 1
            n, surplus = stop - first, sums[stop] - sums[first] - (stop - first) * mean
            is_rush = n >= least_rate * (day[stop - 1] - day[first] + 1)
            if (day[stop] != day[stop - 1]) & is_rush & (surplus**2 > n * least_square):
                strength = _weigh(table, size, first, stop, n_levels, activity, counts, strongest, best)
                strongest = max(strongest, strength)
    return strongest > 0


@subkernel
def _last_free_day(start: int, taken: Floats) -> float:
    """The last day of a window from `start`. It may not touch an incident, nor the wake of a lasting one."""
    last = start + _LONGEST_DAYS - 1.0
    for row in range(len(taken)):
        if start <= taken[row, END] + (_LONGEST_DAYS if taken[row, STATUS] == LASTING else 0):
            last = min(last, taken[row, START] - 1)
    return last


@subkernel
def _weigh(
    table: Integers, size: int, first: int, stop: int, n_levels: int,
    activity: Floats, counts: Floats, to_beat: float, best: Floats,
) -> float:  # fmt: skip
    """The strength of the ratings from `first` up to `stop` as an incident, or 0. The best is kept."""
    day, sums, n = table[_DAY], table[_SUM], stop - first
    before, after = max(first - AROUND, 0), min(stop + AROUND, size)
    inside, earlier = (sums[stop] - sums[first]) / n, (sums[first] - sums[before]) / (first - before)
    if abs(inside - earlier) < _LEAST_SHIFT * (n_levels - 1):
        return 0.0
    status = OVER
    if after - stop < _LEAST_AFTER:
        status = OPEN if len(activity) - 2 - day[stop - 1] < _OPEN_DAYS else OVER
    elif ((sums[after] - sums[stop]) / (after - stop) - earlier) / (inside - earlier) > 0.5:
        status = LASTING
    end = after if status == OVER else stop  # later ratings show what is usual only if they went back to it
    expected = _expected(table, before, first, stop, end, activity)
    # A crowd that all gives one end of the scale is no launch audience, however young the item.
    is_crowd = n >= _CROWD and not _UNANIMOUS < inside / (n_levels - 1) < 1 - _UNANIMOUS
    if n < _RUSH * expected or (_is_launch(day, first, size) and (status == LASTING or not is_crowd)):
        return 0.0

    # The strength is the sum of two log-likelihood ratios: of the number of ratings, and of their values.
    rush = n * np.log(n / expected) - n + expected
    if rush + most_contrast(n, end - before - n) ** 2 / 2 <= to_beat:
        return 0.0
    counts[:] = 0
    for row in range(before, end):
        counts[0 if first <= row < stop else 1, table[_LEVEL, row]] += 1
    outside = (sums[end] - sums[before] - n * inside) / (end - before - n)
    evidence = contrast(counts[0], counts[1])
    # A longer history has more windows in which chance can pass for an incident.
    needed = np.sqrt(_LEAST_EVIDENCE**2 + 2 * np.log(max(size / AROUND, 1.0)))
    if evidence < needed or abs(inside - outside) < _LEAST_SHIFT * (n_levels - 1):
        return 0.0
    strength = rush + evidence**2 / 2
    if strength > to_beat:
        best[START], best[END], best[STATUS], best[SIZE] = day[first], day[stop - 1], status, n
        best[EXPECTED], best[INSIDE], best[OUTSIDE], best[EVIDENCE] = expected, inside, outside, evidence
    return strength


@subkernel
def _expected(table: Integers, before: int, first: int, stop: int, after: int, activity: Floats) -> float:
    """The usual number of ratings in the window's days, raised if the rest of the site was busier too."""
    day, own = table[_DAY], table[_OWN_ACTIVITY]
    start, end = day[first], day[stop - 1] + 1
    rate = (first - before) / (start - day[before])
    if after - stop >= _LEAST_AFTER:  # after a launch the rate keeps falling
        rate = min(rate, max(rate / 2, np.sqrt(rate * (after - stop) / (day[after - 1] + 1 - end))))
    lately = max(start - _LONGEST_DAYS, 0)
    site_usual = (activity[start] - activity[lately]) / (start - lately)
    site_now = (activity[end] - activity[start] - own[stop] + own[first]) / (end - start)
    return rate * (end - start) * max(1.0, (site_now + 1) / (site_usual + 1))


@subkernel
def _is_launch(day: Integers, first: int, size: int) -> bool:
    """Whether the weeks from this rating on dwarf all that came before, as a release does its previews."""
    dwarfing = first + int(_LAUNCH_GROWTH * first)
    return dwarfing < size and day[dwarfing] - day[first] < _LAUNCH_DAYS

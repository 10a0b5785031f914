"""Searching each item's history for days with far more ratings than usual, and unusual ones."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import DAY
from persuasion_core.incidents.calendar import MOST_PER_ITEM
from persuasion_core.incidents.evidence import contrast, most_contrast
from persuasion_core.incidents.screen import (
    AROUND,
    FIRST,
    LEAST_BEFORE,
    LEAST_INSIDE,
    LEAST_SHIFT,
    LONGEST_DAYS,
    RUSH,
    screen,
)
from persuasion_core.jit import kernel, subkernel

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

OPEN, OVER, LASTING = range(3)
# Columns of a found incident. Its days are the first and the last with a rating.
ITEM, START, END, STATUS, SIZE, EXPECTED, INSIDE, OUTSIDE, EVIDENCE, WIDTH = range(10)
# Rows of an item's table, which has a column for each rating that is still in play, and one more.
_DAY, _LEVEL, _SUM, _SQUARES, _OWN_ACTIVITY, _PASSED, TABLE_ROWS = range(7)

MOST_INCIDENTS = 20  # of one item
_LEAST_EVIDENCE = 4.05  # keeps false alarms under 0.5% of items when real ratings are shuffled
_LEAST_AFTER, _OPEN_DAYS = 20, 180  # so many ratings, or so many days, must follow to close an incident
_LAUNCH_DAYS, _LAUNCH_GROWTH = 60, 2.0
_CROWD, _UNANIMOUS = 15, 0.1  # ratings, and how near an end of the scale their mean is


@kernel
def scan(
    levels: NDArray[np.uint8], times: Integers, offsets: Integers, first_day: int,
    activity: Floats, table: Integers, days: Floats, counts: Floats, found: Floats,
) -> int:  # fmt: skip
    """Fill rows of `found`, and return their number. Each item's strongest incident is taken out in turn."""
    total = 0
    for item in range(len(offsets) - 1):
        start, length, begin = offsets[item], offsets[item + 1] - offsets[item], total
        if length < LEAST_BEFORE + LEAST_INSIDE:
            continue
        while total - begin < MOST_INCIDENTS:
            size = _load(levels[start : start + length], times[start:], first_day, found[begin:total], table)
            if not _strongest(table, days, size, activity, found[begin:total], counts, found[total]):
                break
            found[total, ITEM] = item
            total += 1
    return total


@subkernel
def _load(levels: NDArray[np.uint8], times: Integers, first_day: int, taken: Floats, table: Integers) -> int:
    """Put the ratings that are not set aside in `table`, with running sums, and return their number."""
    size = total = squares = activity = 0
    for n in range(len(levels)):
        day, aside = times[n] // DAY - first_day, False
        for row in range(len(taken)):
            aside |= taken[row, START] <= day <= taken[row, END] and taken[row, STATUS] != LASTING
        if not aside:
            table[_DAY, size], table[_LEVEL, size] = day, levels[n]
            total, squares = total + levels[n], squares + levels[n] * levels[n]
            activity += size < MOST_PER_ITEM or table[_DAY, size - MOST_PER_ITEM] != day
            size += 1
            table[_SUM, size], table[_SQUARES, size], table[_OWN_ACTIVITY, size] = total, squares, activity
    table[_DAY, size] = 2**40
    return size


@subkernel
def _strongest(
    table: Integers, days: Floats, size: int, activity: Floats, taken: Floats, counts: Floats, best: Floats
) -> bool:
    """Try every window of whole days, and describe the strongest incident in `best`."""
    day, passed, strongest = table[_DAY, : size + 1], table[_PASSED], 0.0
    for d in range(screen(day, table[_SUM], table[_SQUARES], len(counts) - 1, days, passed)):
        k = 0
        while passed[d] >> k:
            first, stop = int(days[FIRST, d]), int(days[FIRST, d + k + 1])
            if passed[d] >> k & 1 and _is_free(day[first], day[stop - 1], taken):
                strength = _weigh(table, size, first, stop, activity, counts, strongest, best)
                strongest = max(strongest, strength)
            k += 1
    return strongest > 0


@subkernel
def _is_free(start: int, end: int, taken: Floats) -> bool:
    """Whether a window of these days touches no incident, nor the wake of a lasting one."""
    for row in range(len(taken)):
        wake = LONGEST_DAYS if taken[row, STATUS] == LASTING else 0
        if start <= taken[row, END] + wake and end >= taken[row, START]:
            return False
    return True


@subkernel
def _weigh(
    table: Integers, size: int, first: int, stop: int,
    activity: Floats, counts: Floats, to_beat: float, best: Floats,
) -> float:  # fmt: skip
    """The strength of the ratings from `first` up to `stop` as an incident, or 0. The best is kept."""
    day, sums, n, top = table[_DAY], table[_SUM], stop - first, len(counts) - 1
    before, after = max(first - AROUND, 0), min(stop + AROUND, size)
    inside, earlier = (sums[stop] - sums[first]) / n, (sums[first] - sums[before]) / (first - before)
    status = OVER
    if after - stop < _LEAST_AFTER:
        status = OPEN if len(activity) - 2 - day[stop - 1] < _OPEN_DAYS else OVER
    elif ((sums[after] - sums[stop]) / (after - stop) - earlier) / (inside - earlier) > 0.5:
        status = LASTING
    end = after if status == OVER else stop  # later ratings show what is usual only if they went back to it
    expected = _expected(table, before, first, stop, end, activity)
    # A crowd that all gives one end of the scale is no launch audience, however young the item.
    is_crowd = n >= _CROWD and not _UNANIMOUS < inside / top < 1 - _UNANIMOUS
    if n < RUSH * expected or (_is_launch(day, first, size) and (status == LASTING or not is_crowd)):
        return 0.0
    outside = (sums[end] - sums[before] - n * inside) / (end - before - n)
    if abs(inside - outside) < LEAST_SHIFT * top:
        return 0.0

    # The strength is the sum of two log-likelihood ratios: of the number of ratings, and of their values.
    rush = n * np.log(n / expected) - n + expected
    if rush < to_beat and rush + most_contrast(n, end - before - n) ** 2 / 2 <= to_beat:
        return 0.0
    for level in range(top + 1):
        counts[level] = _count(table[_LEVEL, before:end], level)
    evidence = contrast(counts, n, inside, outside)
    # A longer history has more windows in which chance can pass for an incident.
    if evidence**2 < _LEAST_EVIDENCE**2 + 2 * np.log(max(size / AROUND, 1.0)):
        return 0.0
    strength = rush + evidence**2 / 2
    if strength > to_beat:
        best[START], best[END], best[STATUS], best[SIZE] = day[first], day[stop - 1], status, n
        best[EXPECTED], best[INSIDE], best[OUTSIDE], best[EVIDENCE] = expected, inside, outside, evidence
    return strength


@subkernel
def _count(levels: Integers, level: int) -> int:
    count = 0
    for n in range(len(levels)):
        count += levels[n] == level
    return count


@subkernel
def _expected(table: Integers, before: int, first: int, stop: int, after: int, activity: Floats) -> float:
    """The usual number of ratings in the window's days, raised if the rest of the site was busier too."""
    day, own = table[_DAY], table[_OWN_ACTIVITY]
    start, end = day[first], day[stop - 1] + 1
    rate = (first - before) / (start - day[before])
    if after - stop >= _LEAST_AFTER:  # after a launch the rate keeps falling
        rate = min(rate, max(rate / 2, np.sqrt(rate * (after - stop) / (day[after - 1] + 1 - end))))
    lately = max(start - LONGEST_DAYS, 0)
    site_usual = (activity[start] - activity[lately]) / (start - lately)
    site_now = (activity[end] - activity[start] - own[stop] + own[first]) / (end - start)
    return rate * (end - start) * max(1.0, (site_now + 1) / (site_usual + 1))


@subkernel
def _is_launch(day: Integers, first: int, size: int) -> bool:
    """Whether the weeks from this rating on dwarf all that came before, as a release does its previews."""
    dwarfing = first + int(_LAUNCH_GROWTH * first)
    return dwarfing < size and day[dwarfing] - day[first] < _LAUNCH_DAYS

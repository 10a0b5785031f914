import numpy as np
import pytest

from persuasion_core.histories import offsets_of
from persuasion_core.incidents import screen
from persuasion_core.jit import kernel

TOP = 4
screened = kernel(
    lambda day, sums, squares, days, passed: screen.screen(day, sums, squares, TOP, days, passed)
)


def naive(day, levels):
    """Each passing window's first rating, and the one after its last."""
    starts = [n for n in range(screen.LEAST_BEFORE, len(day)) if day[n] != day[n - 1]]
    for first in starts:
        before = max(first - screen.AROUND, 0)
        usual, rate = levels[before:first], (first - before) / (day[first] - day[before])
        for stop in [*starts, len(day)]:
            n, span = stop - first, day[stop - 1] - day[first] + 1
            if n >= screen.LEAST_INSIDE and span <= screen.LONGEST_DAYS and n >= 1.5 * rate * span:
                shift = abs(levels[first:stop].mean() - usual.mean())
                if shift >= 0.1 * TOP and shift > 3 * usual.std() / np.sqrt(n):
                    yield first, stop


@pytest.mark.parametrize("seed", range(5))
def test_the_screen_passes_the_windows_that_a_plain_search_does(seed):
    random = np.random.default_rng(seed)
    day = np.concatenate([random.integers(0, 600, 300), random.integers(200, 203, 25), [600] * 12])
    levels = np.concatenate([random.integers(2, TOP + 1, 300), random.integers(0, 3, 37)])
    day, levels = np.sort(day), levels[np.argsort(day)]
    days, passed = np.zeros((screen.DAY_ROWS, len(day) + 1)), np.zeros(len(day) + 1, np.int64)
    count = screened(np.append(day, 2**40), offsets_of(levels), offsets_of(levels**2), days, passed)
    first = days[screen.FIRST].astype(int)
    found = [(first[d], first[d + k + 1]) for d in range(count) for k in range(63) if passed[d] >> k & 1]
    assert len(found) > 20
    assert found == list(naive(day, levels))

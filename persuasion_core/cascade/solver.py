"""Kernels that maximise the cascade's likelihood (Xie 2021, Problem 1) as a concave mixture problem.

With t[i, n] the share of the n ratings before rating i that equal it, w[n] = γβ[n] and a = (1 − Σw)α,
rating i has probability p[i] = a[R_i] + Σ w[n] t[i, n]. The weights x = (a, w) lie on one simplex. Minimising
rows·Σx − Σ log p over x ≥ 0 has the same solution, and takes a few Newton steps.

A block of ratings is sorted by level, so that weight k multiplies `columns[c, low:high]` for `spans[k]` =
(c, low, high): one level's stretch of a column of ones for a, and a whole column of t for w.
"""

import math

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.quadratic import solve_step
from persuasion_core.jit import kernel, subkernel

Floats = NDArray[np.float64]
Spans = NDArray[np.uint64]  # unsigned, because the check for a negative index stops loops from vectorising

LANES = 8  # a cache line: columns start on one and are padded to one
BLOCK = 513 * LANES  # not a power of two, or every column would compete for the same cache lines
INVERSE, SPARE = -1, -2  # the rows of `columns` that hold 1/p and passing values
GAP = 5e-7
NO_PERSUASION = 1e-9  # a smaller γ is rounding error
MOST_SWEEPS = 400
# A Newton step is certain to gain if no probability falls by more than 68%, so no logarithm is needed.
LARGEST_FALL = 0.65


def solve_items(
    levels: NDArray[np.uint8], starts: NDArray[np.int64], stops: NDArray[np.int64], n_levels: int, reads: int
) -> Floats:
    """A row for each item of two ratings or more: α, β[1:], γ, log-likelihood, ratio against γ = 0, gap."""
    # Scratch space comes from here, because allocation inside a kernel is slow to compile.
    width, size = n_levels + reads, (reads + 3) * BLOCK
    space = np.empty(size + LANES)
    skip = -space.ctypes.data // 8 % LANES
    columns = space[skip : skip + size].reshape(-1, BLOCK)
    spans, bits = np.empty((width, 3), np.uint64), np.empty(BLOCK + n_levels, np.uint64)
    table, state, vectors = np.empty((width, width + 1)), np.empty((4, width)), np.empty((3, width))
    chosen, out = np.empty(width, np.int64), np.empty((len(starts), width + 4))
    _solve_items(levels, starts, stops, columns, spans, bits, table, state, vectors, chosen, out)
    return out


@kernel
def _solve_items(
    levels: NDArray[np.uint8],
    starts: NDArray[np.int64],
    stops: NDArray[np.int64],
    columns: Floats,
    spans: Spans,
    bits: Spans,
    table: Floats,
    state: Floats,
    vectors: Floats,
    chosen: NDArray[np.int64],
    out: Floats,
) -> None:
    """Sweeps over an item's blocks take turns: the gradient, then the Hessian or, at last, the likelihood.

    An item of one block keeps its columns and its 1/p from sweep to sweep.
    """
    width, n_levels = len(spans), len(bits) - BLOCK
    x, step, slope = vectors[0], vectors[1], vectors[2]
    for item in range(len(starts)):
        start, stop = starts[item], stops[item]
        rows, unswayed = stop - start - 1, 0.0
        for k in range(width):
            chosen[k], step[k] = 0, 0.0
        for i in range(start + 1, stop):
            chosen[levels[np.uint64(i)]] += 1
        for k in range(width):
            x[k] = chosen[k] / rows
            unswayed += chosen[k] * math.log(x[k]) if chosen[k] else 0.0
        gradient, finished, size, mass, gap, likelihood = True, False, width, 1.0, 0.0, 0.0
        for sweep in range(2 * MOST_SWEEPS):
            fall = 0.0
            for first in range(start + 1, stop, BLOCK):
                last = stop if stop < first + BLOCK else first + BLOCK
                if sweep == 0 or rows > BLOCK:
                    _fill(levels, start, first, last, columns, spans, bits)
                if gradient or rows > BLOCK:
                    fall = _weigh(columns, spans, x, step, slope, first > start + 1, fall)
                if finished:
                    for low in range(0, last - first, 32):  # 1/p ≤ rows, so 32 of them cannot overflow
                        product = 1.0
                        for i in range(32 if low + 32 < last - first else last - first - low):
                            product *= columns[INVERSE, np.uint64(low + i)] * mass
                        likelihood -= math.log(product)
                elif not gradient:
                    _add_hessian(columns, spans, chosen, size, table)
            if finished:
                break
            if fall > 0.0:
                for k in range(width):
                    step[k] *= 0.99 * LARGEST_FALL / fall
            elif gradient:
                mass, steepest = 0.0, 0.0
                for k in range(width):
                    x[k] = x[k] + step[k] if x[k] + step[k] > 0.0 else 0.0
                    step[k] = 0.0
                    mass += x[k]
                    steepest = slope[k] if slope[k] > steepest else steepest
                gap = steepest * mass - rows
                gradient, finished = False, gap < GAP or sweep > MOST_SWEEPS
                size = _choose(x, slope, rows, n_levels, chosen, table, state)
            else:
                solve_step(table, size, state)
                for a in range(size):
                    step[chosen[a]] = state[1, a]
                gradient = True
        swayed = _report(x, n_levels, out, item)
        out[item, -3], out[item, -1] = likelihood, gap if gap > 0.0 else 0.0
        out[item, -2] = 2.0 * (likelihood - unswayed) if swayed and likelihood > unswayed else 0.0


@subkernel
def _report(x: Floats, n_levels: int, out: Floats, item: int) -> bool:
    """Write the weights as α, β[1:] and γ, and return whether γ is above 0. If not, β is uniform."""
    own, copied = 0.0, 0.0
    for k in range(len(x)):
        own, copied = (own + x[k], copied) if k < n_levels else (own, copied + x[k])
    swayed = copied > NO_PERSUASION
    for k in range(len(x)):
        out[item, k] = x[k] / own if k < n_levels else x[k] / copied if swayed else 1.0 / (len(x) - n_levels)
    out[item, len(x)] = copied / (own + copied) if swayed else 0.0
    return swayed


@subkernel
def _fill(
    levels: NDArray[np.uint8], start: int, first: int, last: int, columns: Floats, spans: Spans, bits: Spans
) -> None:
    """Lay out ratings `first` up to `last` of the item that begins at `start`."""
    n_levels, reads, rows = len(bits) - BLOCK, len(columns) - 3, last - first
    padded, one, low = (rows + LANES - 1) // LANES * LANES, np.uint64(1), np.uint64(0)
    for k in range(len(spans)):
        spans[k, 0], spans[k, 1] = k - n_levels + 1 if k >= n_levels else 0, 0
        spans[k, 2] = padded if k >= n_levels else 0
    for i in range(first, last):
        spans[levels[np.uint64(i)], 2] += one
    for m in range(n_levels):
        spans[m, 1], spans[m, 2], low = low, low, low + spans[m, 2]
        bits[BLOCK + m] = 0
    # Each level has a word that marks where it occurred among the last 64 ratings, the oldest overwritten.
    for i in range(start if first < start + reads else first - reads, last):
        level = levels[np.uint64(i)]
        if i >= first:
            row, word, turn = spans[level, 2], bits[BLOCK + level], np.uint64(i & 63)
            bits[row] = word >> turn | word << np.uint64(-i & 63)
            columns[SPARE, row] = i - start
            spans[level, 2] = row + one
        mark = one << np.uint64(i & 63)
        bits[BLOCK + levels[np.uint64(i - 64 if i - 64 >= start else i)]] &= ~mark
        bits[BLOCK + level] |= mark
    for i in range(padded):
        columns[0, i] = 1.0 if i < rows else 0.0
        columns[SPARE, i] = columns[SPARE, i] if i < rows else 0.0
    for n in range(1, reads + 1):
        back, share = one << np.uint64(64 - n), 1.0 / n
        for i in range(padded):
            fewer = columns[n - 1, i] if n > 1 else 0.0
            more = fewer * (1.0 - share) + (share if bits[i] & back else 0.0)
            columns[n, i] = more if columns[SPARE, i] >= n else fewer


@subkernel
def _weigh(
    columns: Floats, spans: Spans, x: Floats, step: Floats, slope: Floats, add: bool, fall: float
) -> float:
    """Find 1/p and the slopes Σ column/p at x + step. Return the largest fall of a p, if any is too large."""
    padded = spans[-1, 2]
    for i in range(padded):
        columns[INVERSE, i], columns[SPARE, i] = 1.0 - columns[0, i], 0.0
    for k in range(len(x)):
        column, weight, change = spans[k, 0], x[k], step[k]
        if weight != 0.0 or change != 0.0:
            for i in range(spans[k, 1], spans[k, 2]):
                value = columns[column, i]
                columns[INVERSE, i] += weight * value
                columns[SPARE, i] += change * value
    too_far = 0
    for i in range(padded):
        too_far += columns[SPARE, i] < -LARGEST_FALL * columns[INVERSE, i]
    if too_far:
        for i in range(padded):
            drop = -columns[SPARE, i] / columns[INVERSE, i]
            fall = drop if drop > fall else fall
    for i in range(padded):
        columns[INVERSE, i] = 1.0 / (columns[INVERSE, i] + columns[SPARE, i])
    for k in range(len(x)):
        column, total = spans[k, 0], 0.0
        for i in range(spans[k, 1], spans[k, 2]):
            total += columns[column, i] * columns[INVERSE, i]
        slope[k] = slope[k] + total if add else total
    return fall


@subkernel
def _choose(
    x: Floats,
    slope: Floats,
    rows: int,
    n_levels: int,
    chosen: NDArray[np.int64],
    table: Floats,
    state: Floats,
) -> int:
    """Start the next quadratic programme on the weights that are positive or would like to be.

    Neighbouring columns of t are nearly equal, so only a peak of the slope brings a new one in.
    """
    size, last = 0, len(x) - 1
    for k in range(len(x)):
        peak = k < n_levels or (
            (k == n_levels or slope[k] > slope[k - 1]) and (k == last or slope[k] >= slope[k + 1])
        )
        if x[k] > 0.0 or (slope[k] > rows and peak):
            chosen[size], state[0, size] = k, x[k]
            size += 1
    for a in range(size):
        for b in range(size):
            table[a, b] = 0.0
        table[a, size] = rows - slope[chosen[a]]
    return size


@subkernel
def _add_hessian(columns: Floats, spans: Spans, chosen: NDArray[np.int64], size: int, table: Floats) -> None:
    """Add a block's share of the Hessian over the chosen weights."""
    for a in range(size):
        left = spans[chosen[a], 0]
        for i in range(spans[chosen[a], 1], spans[chosen[a], 2]):
            columns[SPARE, i] = columns[left, i] * columns[INVERSE, i] * columns[INVERSE, i]
        for b in range(0 if left else a, a + 1):  # two levels share no rows
            right, total = spans[chosen[b], 0], table[a, b]
            for i in range(spans[chosen[b], 1], spans[chosen[b], 2]):
                total += columns[SPARE, i] * columns[right, i]
            table[a, b] = table[b, a] = total

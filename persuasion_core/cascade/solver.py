"""Kernels that maximise the cascade's likelihood (Xie 2021, Problem 1) as a concave mixture problem.

With t[i, n] the share of the n ratings before rating i that equal it, w[n] = γβ[n] and a = (1 − Σw)α,
rating i has probability p[i] = a[R_i] + Σ w[n] t[i, n]. The weights x = (a, w) lie on one simplex. Minimising
rows·Σx − Σ log p over x ≥ 0 has the same solution, and takes a few Newton steps, each a small quadratic
programme. Callers supply all scratch space, because allocation inside a kernel is slow to compile.
"""

import math

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import kernel, subkernel

Floats = NDArray[np.float64]

LANES = 32  # rows are padded to a multiple of this, so that vector loops have no scalar tail
BLOCK = 65 * LANES  # not a power of two, or every column would compete for the same cache lines
GAP = 5e-7
MOST_STEPS = 200
DAMPING = 1e-9
# A Newton step is certain to gain if no probability falls by more than 68%, so no logarithm is needed.
LARGEST_FALL = 0.65


@subkernel
def _fill(
    levels: NDArray[np.uint8], start: int, done: int, rows: int, n_levels: int, columns: Floats
) -> None:
    """Write the level indicators and t[i, n] of `rows` ratings, after an item's first `done`."""
    first = start + done
    for k in range(len(columns)):
        for i in range((rows - 1) // LANES * LANES, (rows + LANES - 1) // LANES * LANES):
            columns[k, np.uint64(i)] = 0.0
    for m in range(n_levels):
        for i in range(rows):
            columns[m, i] = 1.0 if levels[np.uint64(first + i)] == m else 0.0
    for n in range(1, len(columns) - n_levels + 1):
        k, share = n_levels + n - 1, 1.0 / n
        short = n - done if n > done else 0  # these rows have fewer than n ratings before them
        for i in range(short if short < rows else rows):
            columns[k, i] = columns[k - 1, i]
        for i in range(rows - short):
            row = np.uint64(short + i)
            same = (
                share
                if levels[np.uint64(first + short + i)] == levels[np.uint64(first + short + i - n)]
                else 0.0
            )
            columns[k, row] = columns[k - 1, row] * (1.0 - share) + same


@subkernel
def _weigh(columns: Floats, padded: int, rows: int, x: Floats, step: Floats, work: Floats) -> float:
    """Put 1/p at x + step in work[0], and return the largest relative fall of any p along the step."""
    for i in range(padded):
        work[0, i] = 0.0 if i < rows else 1.0
        work[1, i] = 0.0
    for k in range(len(x)):
        weight, change = x[k], step[k]
        if weight != 0.0 or change != 0.0:
            for i in range(padded):
                work[0, i] += weight * columns[k, i]
                work[1, i] += change * columns[k, i]
    too_far = 0
    for i in range(padded):
        too_far += work[1, i] < -LARGEST_FALL * work[0, i]
    fall = 0.0
    for i in range(padded if too_far else 0):
        if -work[1, i] > fall * work[0, i]:
            fall = -work[1, i] / work[0, i]
    for i in range(padded):
        work[0, i] = 1.0 / (work[0, i] + work[1, i])
    return fall


@kernel
def solve_step(table: Floats, size: int, state: Floats) -> None:
    """Minimise ½dᵀHd + gᵀd subject to x + d ≥ 0, by an active set and Gauss-Jordan exchanges.

    `table[:size]` holds H and then g as one more column, and is overwritten. `state[0]` holds x, and d goes to
    `state[1]`; two more rows are scratch. H is damped, because columns can be equal.
    """
    for j in range(size):
        table[j, j] *= 1.0 + DAMPING
        state[1, j] = 0.0
        state[2, j] = 0.0  # 1 where the variable is free to move
    started = 0
    for _ in range(8 * size):
        while started < size and state[0, started] == 0.0:
            started += 1
        pivot = started
        started += 1
        if pivot >= size:
            pivot, reach, pull = -1, 1.0, -1e-9
            for j in range(size):
                target = table[j, size]  # the best step if free, or else the multiplier
                for k in range(size):
                    target -= table[j, k] * state[0, k] * (1.0 - state[2, k])
                state[3, j] = target
                room, move = state[0, j] + state[1, j], state[1, j] - target
                if state[2, j] == 1.0 and move > 0.0 and room < reach * move:
                    pivot, reach = j, room / move
            blocked = pivot >= 0
            for j in range(size):
                if state[2, j] == 1.0:
                    state[1, j] += reach * (state[3, j] - state[1, j])
                elif not blocked and state[3, j] < pull:
                    pivot, pull = j, state[3, j]
            if pivot < 0:
                return
            state[1, pivot] = -state[0, pivot]
        state[2, pivot] = 1.0 - state[2, pivot]
        inverse = 1.0 / table[pivot, pivot]
        table[pivot, pivot] = -1.0
        for k in range(size + 1):
            table[pivot, k] *= -inverse
        for j in range(size):
            if j != pivot:
                factor = table[j, pivot]
                table[j, pivot] = 0.0
                for k in range(size + 1):
                    table[j, k] += factor * table[pivot, k]


@subkernel
def _add_hessian(
    columns: Floats, padded: int, chosen: NDArray[np.int64], size: int, work: Floats, table: Floats
) -> None:
    """Add a block's share of the Hessian over the chosen columns, given 1/p in work[0]."""
    for a in range(size):
        left = chosen[a]
        for i in range(padded):
            work[1, i] = columns[left, i] * work[0, i] * work[0, i]
        for b in range(a + 1):
            right, total = chosen[b], table[a, b]
            for i in range(padded):
                total += work[1, i] * columns[right, i]
            table[a, b] = total
            table[b, a] = total


@subkernel
def _choose(
    x: Floats, slope: Floats, rows: int, chosen: NDArray[np.int64], table: Floats, state: Floats
) -> int:
    """Start the next quadratic programme on the weights that are positive or would like to be."""
    size = 0
    for k in range(len(x)):
        if x[k] > 0.0 or slope[k] > rows:
            chosen[size] = k
            state[0, size] = x[k]
            size += 1
    for a in range(size):
        for b in range(size):
            table[a, b] = 0.0
        table[a, size] = rows - slope[chosen[a]]
    return size


@kernel
def fit_items(
    levels: NDArray[np.uint8],
    starts: NDArray[np.int64],
    lengths: NDArray[np.int64],
    n_levels: int,
    columns: Floats,
    work: Floats,
    table: Floats,
    state: Floats,
    x: Floats,
    step: Floats,
    slope: Floats,
    chosen: NDArray[np.int64],
    out: Floats,
) -> None:
    """Fit items of two ratings or more. A row of `out` is (a, w, log-likelihood, the same at γ = 0, gap)."""
    width = len(x)
    for item in range(len(starts)):
        start, total_rows = starts[item], lengths[item] - 1
        for k in range(width):
            x[k] = step[k] = slope[k] = 0.0
        for i in range(total_rows):
            x[levels[start + 1 + i]] += 1.0
        unswayed = 0.0
        for m in range(n_levels):
            if x[m] > 0.0:
                unswayed += x[m] * math.log(x[m] / total_rows)
                x[m] /= total_rows
        # Sweeps over the blocks take turns: the gradient, then the Hessian or, at the end, the likelihood.
        # An item of one block keeps its columns and its 1/p from sweep to sweep.
        gradient, finished, steps, size, mass, gap, likelihood = True, False, 0, 0, 1.0, 0.0, 0.0
        while True:
            fall = 0.0
            for done in range(0, total_rows, BLOCK):
                rows = BLOCK if total_rows - done > BLOCK else total_rows - done
                padded = (rows + LANES - 1) // LANES * LANES
                if steps == 0 or total_rows > BLOCK:
                    _fill(levels, start, done + 1, rows, n_levels, columns)
                if gradient or total_rows > BLOCK:
                    block_fall = _weigh(columns, padded, rows, x, step, work)
                    fall = block_fall if block_fall > fall else fall
                if gradient:
                    for k in range(width):
                        total = 0.0
                        for i in range(padded):
                            total += columns[k, i] * work[0, i]
                        slope[k] = slope[k] + total if done else total
                elif finished:
                    product = 1.0
                    for i in range(rows):
                        product *= work[0, i] * mass
                        if product > 1e200 or i == rows - 1:
                            likelihood -= math.log(product)
                            product = 1.0
                else:
                    _add_hessian(columns, padded, chosen, size, work, table)
            steps += 1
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
                gap = steepest * mass - total_rows
                gradient, finished = False, gap < GAP or steps > MOST_STEPS
                size = _choose(x, slope, total_rows, chosen, table, state)
            else:
                solve_step(table, size, state)
                for a in range(size):
                    step[chosen[a]] = state[1, a]
                gradient = True
        for k in range(width):
            out[item, k] = x[k] / mass
        out[item, width] = likelihood
        out[item, width + 1] = unswayed
        out[item, width + 2] = gap if gap > 0.0 else 0.0

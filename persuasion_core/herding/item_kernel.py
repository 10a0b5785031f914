"""The compiled fit of each item's μ, given its category's parameters. `posterior.py` is its only caller.

The offsets that history and trend add to the logits change slowly, so they are evaluated once for each block
of positions, and blocks double in length. Logits are relative to the top level's, and levels count from 0.
"""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import TREND_SCALES, Floats
from persuasion_core.jit import kernel, subkernel

N_TERMS = len(TREND_SCALES)
# Columns of a category's table, with a row for each level: the trend, these, θ, and the prior's precision.
# LEVEL is what the trend adds at the age at which items are scored.
SLOPE, MIX, PRIOR, LEVEL, THETA = range(N_TERMS, N_TERMS + 5)
# Columns of an item's results. After μ, if there is room, come its covariance and the trend's gradient.
MEAN, INTRINSIC, VARIANCE, SPREAD, FITTED, UNHERDED, FUTURE, AGE = range(8)
MU = AGE + N_TERMS
# Enough for every history of four ratings on five levels, or of three on ten.
SHORT_CODES = 1400

# Planes of `blocks`, with a row for each block. _SHOWN is the part of the block's own counts that its average
# rating has seen. _TERMS holds the trend's terms and then the block's size.
# They are numpy integers because numba compiles a function again for each Python integer passed to it.
_ODDS, _UNHERDED_ODDS, _COUNTS, _SHOWN, _TERMS = np.arange(5)
# Rows of `work`: counts so far, exp(μ), probabilities, the gradient, and from there on a matrix.
_TOTALS, _WEIGHTS, _P, _GRADIENT, _MATRIX = range(5)

_SCALES = np.array(TREND_SCALES)
_MAX_LOGIT, _MAX_STEP, _TOLERANCE, _MAX_STEPS = 200.0, 2.0, 0.03, 60


@kernel
def fit_items(
    levels: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    categories: NDArray[np.int64],
    horizons: Floats,
    tables: Floats,
    divisors: Floats,
    seen: NDArray[np.int32],
    blocks: Floats,
    work: Floats,
    results: Floats,
) -> None:
    """Fill `results`. Most items of a shop are short and alike, so each short history is fitted once."""
    for item in range(len(results)):
        category, first, length = categories[item], offsets[item], offsets[item + 1] - offsets[item]
        code = n = 0
        while n < length and code < SHORT_CODES:
            code = code * (tables.shape[1] + 1) + levels[first + n] + 1
            n += 1
        if code < SHORT_CODES:
            twin = seen[category, code] - 1
            if twin >= 0 and horizons[twin] == horizons[item]:
                for column in range(results.shape[1]):
                    results[item, column] = results[twin, column]
                continue
            seen[category, code] = item + 1
        table, divisor, out = tables[category], divisors[category], results[item]
        n_blocks = _split(levels, first, length, table, divisor, blocks, work, out)
        _find_mode(table, n_blocks, blocks, work, out)
        _look_back(length, n_blocks, blocks, work, out)
        _look_ahead(length, horizons[item], table, divisor, blocks, work, out)


@subkernel
def _split(
    levels: NDArray[np.uint8], first: int, length: int,
    table: Floats, divisor: Floats, blocks: Floats, work: Floats, out: Floats,
) -> int:  # fmt: skip
    """Count each block's ratings and set its odds. Return the number of blocks.

    Raw counts never settle, so under them each rating is a block.
    """
    start = 0
    for k in range(len(table)):
        work[_TOTALS, k] = 0.0
    for row in range(length):
        size = min(start, length - start) if start > 0 and divisor[0] > 0 else 1
        for k in range(len(table)):
            blocks[_COUNTS, row, k] = blocks[_SHOWN, row, k] = 0.0
        for n in range(start, start + size):
            blocks[_COUNTS, row, levels[first + n]] += 1.0
            blocks[_SHOWN, row, levels[first + n]] += (start + size - 1 - n) / size
        _add_block(table, divisor, start + (size - 1) / 2, blocks, row, work)
        blocks[_TERMS, row, N_TERMS] = size
        for term in range(N_TERMS):
            out[AGE + term] += blocks[_TERMS, row, term] * size
        start += size
        if start == length:
            break
    for term in range(N_TERMS):
        out[AGE + term] /= length
    for k in range(len(table)):
        out[MEAN] += k * work[_TOTALS, k]
    out[MEAN] /= length
    return row + 1


@subkernel
def _add_block(
    table: Floats, divisor: Floats, position: float, blocks: Floats, row: int, work: Floats
) -> None:
    """Set the odds at a block's middle, with and without herding, and add its counts to the history."""
    top = len(table) - 1
    scale = 1 / (divisor[0] * position + divisor[1])
    for k in range(top + 1):
        work[_P, k] = (work[_TOTALS, k] + blocks[_SHOWN, row, k] - position * table[k, MIX]) * scale
        work[_TOTALS, k] += blocks[_COUNTS, row, k]
    for term in range(N_TERMS):
        blocks[_TERMS, row, term] = position / (position + _SCALES[term])
    for k in range(top):
        shared, herding = table[k, SLOPE] * position, 0.0
        for term in range(N_TERMS):
            shared += table[k, term] * blocks[_TERMS, row, term]
        for j in range(top + 1):
            herding += table[k, THETA + j] * work[_P, j]
        blocks[_UNHERDED_ODDS, row, k] = blocks[_ODDS, row, k] = np.exp(min(shared, _MAX_LOGIT))
        if herding != 0:
            blocks[_ODDS, row, k] = np.exp(min(shared + herding, _MAX_LOGIT))
    blocks[_UNHERDED_ODDS, row, top] = blocks[_ODDS, row, top] = 1.0


@subkernel
def _predict(blocks: Floats, plane: np.int64, row: int, work: Floats) -> float:
    """Put a block's probabilities in `work`, and return their mean level."""
    total = mean = 0.0
    for k in range(work.shape[1]):
        work[_P, k] = work[_WEIGHTS, k] * blocks[plane, row, k]
        total += work[_P, k]
    for k in range(work.shape[1]):
        work[_P, k] /= total
        mean += k * work[_P, k]
    return mean


@subkernel
def _find_mode(table: Floats, n_blocks: int, blocks: Floats, work: Floats, out: Floats) -> None:
    """Newton's method on the log posterior. It leaves exp(μ) and μ's covariance in `work`."""
    top = len(table) - 1
    limit, largest = _MAX_STEP, np.inf
    for k in range(top):
        out[MU + k] = table[k, PRIOR]
    for steps in range(_MAX_STEPS + 1):
        for k in range(top + 1):
            work[_WEIGHTS, k] = np.exp(out[MU + k])
        if largest < _TOLERANCE or steps == _MAX_STEPS:
            break
        for k in range(top):
            work[_GRADIENT, k] = 0.0
            for j in range(top):
                work[_MATRIX + k, j] = table[k, THETA + top + 1 + j]
                work[_GRADIENT, k] -= work[_MATRIX + k, j] * (out[MU + j] - table[j, PRIOR])
        for row in range(n_blocks):
            _predict(blocks, _ODDS, row, work)
            for k in range(top):
                expected = blocks[_TERMS, row, N_TERMS] * work[_P, k]
                work[_GRADIENT, k] += blocks[_COUNTS, row, k] - expected
                work[_MATRIX + k, k] += expected
                for j in range(top):
                    work[_MATRIX + k, j] -= expected * work[_P, j]
        _invert(work)
        largest = turn = 0.0
        for k in range(top):
            step = 0.0
            for j in range(top):
                step += work[_MATRIX + k, j] * work[_GRADIENT, j]
            work[_P, k], largest = step, max(largest, abs(step))
            turn += work[_GRADIENT, k] * work[_MATRIX + top, k]
        # Far from the mode a full step overshoots. Halving the limit at each reversal stops any cycle.
        if steps > 0 and turn < 0:
            limit /= 2
        for k in range(top):
            work[_MATRIX + top, k] = work[_P, k] * min(1.0, limit / largest)
            out[MU + k] += work[_MATRIX + top, k]


@subkernel
def _invert(work: Floats) -> None:
    """Gauss-Jordan in place. The matrix is positive definite, so it needs no pivoting."""
    size = work.shape[1] - 1
    for pivot in range(size):
        inverse = 1 / work[_MATRIX + pivot, pivot]
        work[_MATRIX + pivot, pivot] = 1.0
        for j in range(size):
            work[_MATRIX + pivot, j] *= inverse
        for k in range(size):
            if k != pivot:
                factor = work[_MATRIX + k, pivot]
                work[_MATRIX + k, pivot] = 0.0
                for j in range(size):
                    work[_MATRIX + k, j] -= factor * work[_MATRIX + pivot, j]


@subkernel
def _look_back(length: int, n_blocks: int, blocks: Floats, work: Floats, out: Floats) -> None:
    """Compare the ratings with the fit."""
    n_levels = work.shape[1]
    gradient = MU + n_levels + (n_levels - 1) ** 2
    for row in range(n_blocks):
        weight = blocks[_TERMS, row, N_TERMS]
        out[UNHERDED] += _predict(blocks, _UNHERDED_ODDS, row, work) * weight / length
        out[FITTED] += _predict(blocks, _ODDS, row, work) * weight / length
        if len(out) > gradient:
            for k in range(n_levels):
                residual = blocks[_COUNTS, row, k] - weight * work[_P, k]
                for term in range(N_TERMS):
                    out[gradient + k * N_TERMS + term] += residual * (
                        blocks[_TERMS, row, term] - out[AGE + term]
                    )


@subkernel
def _look_ahead(
    length: int, horizon: float, table: Floats, divisor: Floats, blocks: Floats, work: Floats, out: Floats
) -> None:
    """Score a rating that no history sways, and the expected path over the horizon in three strides."""
    top, row = len(table) - 1, blocks.shape[1] - 1
    for k in range(top + 1):
        blocks[_ODDS, row, k] = np.exp(table[k, LEVEL])
        blocks[_COUNTS, row, k] = blocks[_SHOWN, row, k] = 0.0
    mean = out[INTRINSIC] = _predict(blocks, _ODDS, row, work)
    for k in range(top + 1):
        out[SPREAD] += work[_P, k] * (k - mean) * (k - mean)
        work[_GRADIENT, k] = work[_P, k] * (k - mean)
    for k in range(top):
        for j in range(top):
            out[VARIANCE] += work[_GRADIENT, k] * work[_MATRIX + k, j] * work[_GRADIENT, j]
            if len(out) > MU + top + 1:
                out[MU + top + 1 + k * top + j] = work[_MATRIX + k, j]
    start, size = float(length), 1.0
    for stride in range(4):
        _add_block(table, divisor, start + (size - 1) / 2, blocks, row, work)
        mean = _predict(blocks, _ODDS, row, work)
        if stride > 0:
            out[FUTURE] += mean * size / horizon
            start += size
        size = horizon * (2 * stride + 1) / 9
        for k in range(top + 1):
            blocks[_COUNTS, row, k], blocks[_SHOWN, row, k] = size * work[_P, k], (size - 1) / 2 * work[_P, k]

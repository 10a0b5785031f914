"""How unlikely it is that a window's ratings and those around it come from one source."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import subkernel

# Audiences differ a little from week to week, so no window counts as more ratings than this.
_MOST_RATINGS = 150.0
_NEWTON_STEPS = 12


@subkernel
def contrast(pooled: NDArray[np.float64], n: int, inside: float, outside: float) -> float:
    """How far the mean of `n` ratings is from that of the others, in standard errors.

    `pooled` counts them all by level. This is the likelihood ratio of tilting their mix to each mean: the
    saddlepoint form of a permutation test. Unlike a normal tail, it holds for five one-star ratings on an
    item that gets none.
    """
    size = pooled.sum()
    ratio = n * _divergence(pooled, size, inside) + (size - n) * _divergence(pooled, size, outside)
    return _in_standard_errors(max(ratio, 0.0), n, size - n)


@subkernel
def most_contrast(inside: float, outside: float) -> float:
    """The contrast of so many ratings with so many others, if the two sets share no level."""
    ratio = inside * np.log1p(outside / inside) + outside * np.log1p(inside / outside)
    return _in_standard_errors(ratio, inside, outside)


@subkernel
def _in_standard_errors(ratio: float, inside: float, outside: float) -> float:
    return np.sqrt(2 * ratio / (1 + inside * outside / (inside + outside) / _MOST_RATINGS))


@subkernel
def _divergence(pooled: NDArray[np.float64], size: float, mean: float) -> float:
    """The least Kullback-Leibler divergence from the mix of all `size` ratings, of any mix with this mean."""
    tilt, growth, total = 0.0, 1.0, 1.0
    for step in range(_NEWTON_STEPS + 1):
        total = first = second = 0.0
        factor = 1.0
        for level in range(len(pooled)):
            weight = pooled[level] * factor
            total += weight
            first += weight * (level - mean)
            second += weight * (level - mean) ** 2
            factor *= growth
        if step == _NEWTON_STEPS or abs(first) < 1e-4 * total:
            break
        tilt -= first / second
        growth = np.exp(tilt)
    return tilt * mean - np.log(total / size)

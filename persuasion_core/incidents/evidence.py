"""How unlikely it is that a window's ratings and those around it come from one source."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.jit import subkernel

# Audiences differ a little from week to week, so no window counts as more ratings than this.
_MOST_RATINGS = 150.0
_NEWTON_STEPS = 12


@subkernel
def contrast(inside: NDArray[np.float64], outside: NDArray[np.float64]) -> float:
    """The difference between two sets of counts by level, in standard errors.

    It is the likelihood ratio of tilting their pooled mix to each one's mean: the saddlepoint form of a
    permutation test. Unlike a normal tail, it holds for five one-star ratings on an item that gets none.
    """
    ratio = inside.sum() * _divergence(inside, outside) + outside.sum() * _divergence(outside, inside)
    return _in_standard_errors(max(ratio, 0.0), inside.sum(), outside.sum())


@subkernel
def most_contrast(inside: float, outside: float) -> float:
    """The contrast of so many ratings with so many others, if the two sets share no level."""
    ratio = inside * np.log1p(outside / inside) + outside * np.log1p(inside / outside)
    return _in_standard_errors(ratio, inside, outside)


@subkernel
def _in_standard_errors(ratio: float, inside: float, outside: float) -> float:
    return np.sqrt(2 * ratio / (1 + inside * outside / (inside + outside) / _MOST_RATINGS))


@subkernel
def _divergence(own: NDArray[np.float64], other: NDArray[np.float64]) -> float:
    """The least Kullback-Leibler divergence from the pooled mix, of any mix with `own`'s mean."""
    target = 0.0
    for level in range(len(own)):
        target += level * own[level] / own.sum()
    tilt, total = 0.0, 1.0
    for step in range(_NEWTON_STEPS + 1):
        total = first = second = 0.0
        for level in range(len(own)):
            weight = (own[level] + other[level]) * np.exp(tilt * (level - target))
            total += weight
            first += weight * (level - target)
            second += weight * (level - target) ** 2
        if step == _NEWTON_STEPS or abs(first) < 1e-4 * total:
            break
        tilt -= first / second
    return -np.log(total / (own.sum() + other.sum()))

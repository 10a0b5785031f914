"""One γ and β for many items that each have their own α, free of the bias of fitting each α.

Take a rating's level indicators and subtract what copying predicts. Whatever α is, the rest agrees equally
well, on average, with every earlier rating of the item. So its agreement with the rating j places back, minus
its agreement with all earlier ones, has mean 0. Those N moment conditions are linear in φ, hold exactly at
any length, and hold at φ = 0 for shuffled ratings.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.exact import copy_chances
from persuasion_core.cascade.quadratic import solve_step
from persuasion_core.cascade.shrinkage import LARGEST_GAMMA
from persuasion_core.cascade.uncertainty import critical_ratio
from persuasion_core.histories import Histories
from persuasion_core.jit import kernel

Floats = NDArray[np.float64]
GROUPS = 64  # items are dealt into this many groups, whose spread gives a standard error clustered by item
LARGEST_ERROR = 0.5
DOUBT = 0.005  # the p-value under which a fit begins to leave its parent


class Pooled(NamedTuple):
    """w[1..N], the standard error of their sum, and the inverse covariance of φ."""

    weights: Floats
    error: float
    information: Floats

    def toward(self, parent: Floats) -> Floats:
        """The parent's weights unless these differ beyond noise, and from there smoothly more of these."""
        gap = copy_chances(self.weights - parent)
        critical = critical_ratio(len(parent), DOUBT)
        trust = 1 - (critical / max(float(gap @ self.information @ gap), critical)) ** 2
        return trust * self.weights + (1 - trust) * parent


def fit_pooled(sample: Histories, counts: NDArray[np.int64], max_reads: int) -> Pooled:
    """Meet the moment conditions as nearly as w ≥ 0 allows (the generalised method of moments)."""
    sums = np.zeros((GROUPS, max_reads, max_reads + 1))
    _add_moments(sample.levels, sample.offsets, np.empty(sample.n_levels), np.empty((2, max_reads + 1)), sums)
    targets, slopes = sums[:, :, 0], sums[:, :, 1:]
    slope, variance = slopes.sum(axis=0), _residual_variance(counts)
    # In long items the moments' covariance is their slope. In short ones it is larger, hence the floor.
    spread, axes = np.linalg.eigh((slope + slope.T) / 2)
    weighted = slope.T @ (axes / np.maximum(spread, max(slope[0, 0] / 10, 1))) @ axes.T
    # The ridge is worth one rating, and matters only for lags that no item is long enough to show.
    normal = weighted @ slope + variance * np.eye(max_reads)

    basis = copy_chances(np.eye(max_reads))
    table = np.column_stack((basis @ normal @ basis.T, -basis @ weighted @ targets.sum(axis=0)))
    state = np.zeros((4, max_reads))
    solve_step(table, max_reads, state)
    weights = np.maximum(state[1], 0)
    weights *= LARGEST_GAMMA / max(weights.sum(), LARGEST_GAMMA)

    direction = np.linalg.solve(normal, np.ones(max_reads))
    pulls = (targets - slopes @ copy_chances(weights)) @ (direction @ weighted)
    error = np.sqrt(np.maximum(variance * direction.sum(), pulls @ pulls))
    return Pooled(weights, min(float(error), LARGEST_ERROR), normal / variance)


def _residual_variance(counts: NDArray[np.int64]) -> float:
    """tr(C²) / tr(C) over all ratings, where C is the covariance of a rating's level indicators."""
    lengths = counts.sum(axis=1)
    shares = counts / lengths[:, None]
    second, third = (shares**2).sum(axis=1), (shares * shares**2).sum(axis=1)
    return float((lengths @ (second - 2 * third + second**2) + 1) / (lengths @ (1 - second) + 1))


@kernel
def _add_moments(
    levels: NDArray[np.uint8], offsets: NDArray[np.int64], seen: Floats, recent: Floats, sums: Floats
) -> None:
    """Add to sums[group, j − 1, k] how much better the rating k back agrees with that j back than with any.

    Before the item's first rating stands the mean of the earlier ones, as in Equation 2 of Xie 2021.
    """
    groups, reads, size = sums.shape
    for item in range(len(offsets) - 1):
        start, length, group, squares = offsets[item], offsets[item + 1] - offsets[item], item % groups, 0.0
        for m in range(len(seen)):
            seen[m] = 0.0
        for k in range(size):
            recent[1, k] = 0.0  # row 0 holds the level k back, and row 1 its agreement with all earlier ones
        for i in range(1, length):
            squares += 2.0 * seen[levels[start + i - 1]] + 1.0
            seen[levels[start + i - 1]] += 1.0
            for k in range(size):
                recent[0, k] = levels[start + i - k] if k <= i else -1.0
                recent[1, k] += seen[levels[start + i - k]] if k <= i else squares / i
            for j in range(i if i < reads else reads):
                level, share = recent[0, j + 1], seen[levels[start + i - j - 1]] / i
                for k in range(size):
                    sums[group, j, k] += 1.0 if recent[0, k] == level else share if k > i else 0.0
        for j in range(length - 1 if length <= reads else reads):
            for k in range(size):
                sums[group, j, k] -= recent[1, k] * 2.0 * (length - j - 1) / (length * (length - 1.0))

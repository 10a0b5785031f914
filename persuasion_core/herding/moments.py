"""The sums over each item's ratings from which `influence.py` builds its equations."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.model import TREND_SCALES, Floats, history_divisor, trend_terms
from persuasion_core.histories import Histories
from persuasion_core.jit import kernel, subkernel

# After the history and the trend come three regressors that grow with the item's distance from the category's
# mean: two in its share of life gone by, which take up items drifting apart, and one in the history's weight.
_N_TERMS = len(TREND_SCALES)
N_EXTRA = _N_TERMS + 3
# Rows of `work`.
_MEANS, _COUNTS, _SKEW = range(3)


def mean_moments(
    sample: Histories, mean_mix: Floats, c: float, backward: bool, cuts: Cuts
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each item's unbiased score, Gram matrix, rating variance and echo, as means over its `cuts`."""
    n_items, n_levels, width = len(sample), sample.n_levels, sample.n_levels + N_EXTRA
    position = np.arange(cuts.length.max(initial=1), dtype=np.float64)
    slope, intercept = history_divisor(c)
    scale = 1 / (slope * position + intercept)
    direct = np.cumsum(position * scale)
    score, gram = np.zeros((n_items, n_levels, width)), np.zeros((n_items, width, width))
    variance = np.zeros((n_items, n_levels, n_levels))
    _add_moments(
        sample.levels, sample.offsets, *cuts, backward, mean_mix, scale, direct, trend_terms(position),
        np.empty((width, len(scale))), np.empty((3, width)), np.empty((n_levels, width)),
        score, gram, variance,
    )  # fmt: skip
    # The noise that `_debias` removes also echoes through the ratings it influences, in proportion to θ.
    indirect = np.cumsum((direct - position * scale) * scale)
    echo = np.bincount(cuts.item, cuts.share * indirect[cuts.length - 1] / cuts.length, n_items)
    return score, gram, variance, np.asarray(echo, np.float64)


@kernel
def _add_moments(
    levels: NDArray[np.uint8], offsets: NDArray[np.int64],
    items: NDArray[np.int64], lengths: NDArray[np.int64], shares: Floats, gram_shares: Floats,
    backward: bool, mean_mix: Floats, scale: Floats, direct: Floats, terms: Floats,
    z: Floats, work: Floats, sums: Floats, score: Floats, gram: Floats, variance: Floats,
) -> None:  # fmt: skip
    """For each cut, sum the centred regressors z by the rating that followed them, and sum z·zᵀ.

    Backward, the history is the later ratings, but the trend keeps to the true positions.
    """
    n_levels, width = sums.shape
    norm = np.sqrt(n_levels * (n_levels * n_levels - 1) / 12)
    for cut in range(len(items)):
        item, length = items[cut], lengths[cut]
        start, distance = offsets[item], 0.0
        for n in range(length):
            distance += levels[start + n] / (length * norm)
        for k in range(n_levels):
            distance -= k * mean_mix[k] / norm
            work[_COUNTS, k] = 0.0
            for j in range(width):
                sums[k, j] = 0.0
        for n in range(length):
            position = length - 1 - n if backward else n
            level, age = levels[start + position], position / length - 0.5
            for j in range(n_levels):
                z[j, n] = (work[_COUNTS, j] - n * mean_mix[j]) * scale[n]
            for j in range(_N_TERMS):
                z[n_levels + j, n] = terms[position, j]
            z[width - 3, n] = distance * age
            z[width - 2, n] = distance * age * age
            z[width - 1, n] = distance * n * scale[n]
            for j in range(width):
                sums[level, j] += z[j, n]
            work[_COUNTS, level] += 1
        for j in range(width):
            work[_MEANS, j] = 0.0
            for k in range(n_levels):
                work[_MEANS, j] += sums[k, j] / length
            for k in range(n_levels):
                score[item, k, j] += shares[cut] * (sums[k, j] - work[_COUNTS, k] * work[_MEANS, j])
            for k in range(j + 1 if gram_shares[cut] else 0):
                total = -length * work[_MEANS, j] * work[_MEANS, k]
                for n in range(length):
                    total += z[j, n] * z[k, n]
                gram[item, j, k] = gram[item, k, j] = gram[item, j, k] + gram_shares[cut] * total
        _debias(length, direct[length - 1] / length, shares[cut], mean_mix, work, item, score, variance)


@subkernel
def _debias(
    length: int, weight: float, share: float, mean_mix: Floats, work: Floats,
    item: int, score: Floats, variance: Floats,
) -> None:  # fmt: skip
    """Centring within an item makes each rating's own noise correlate with the histories that hold it.

    Early ratings are in more of them, so the skew allows for their variance differing from the rest's.
    """
    for k in range(len(mean_mix)):
        work[_COUNTS, k] /= length
        work[_SKEW, k] = (work[_MEANS, k] - weight * (work[_COUNTS, k] - mean_mix[k])) * length / (length - 2)
    for k in range(len(mean_mix)):
        for j in range(len(mean_mix)):
            spread = work[_COUNTS, k] * ((j == k) - work[_COUNTS, j]) * length / (length - 1)
            skew = work[_SKEW, k] * ((j == k) - work[_COUNTS, j]) - work[_COUNTS, k] * work[_SKEW, j]
            variance[item, k, j] += share * spread
            score[item, k, j] += share * (weight * spread + skew)

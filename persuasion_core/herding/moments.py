"""The sums over each item's ratings from which `influence.py` builds its equations."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import TREND_SCALES, Floats, history_divisor, trend_terms
from persuasion_core.histories import Histories
from persuasion_core.jit import kernel

# After the history and the trend come three regressors that grow with the item's distance from the category's
# mean: two in its share of life gone by, which take up items drifting apart, and one in the history's weight.
_N_TERMS = len(TREND_SCALES)
N_EXTRA = _N_TERMS + 3


def mean_moments(
    sample: Histories, mean_mix: Floats, c: float, backward: bool, cuts: NDArray[np.int64]
) -> tuple[Floats, Floats, Floats, Floats]:
    """Each item's unbiased score, Gram matrix, rating variance and echo, as means over the rows of `cuts`."""
    n_items, n_levels, width = len(sample), sample.n_levels, sample.n_levels + N_EXTRA
    position = np.arange(cuts.max(initial=1), dtype=np.float64)
    slope, intercept = history_divisor(c)
    scale, terms = 1 / (slope * position + intercept), trend_terms(position)
    score, gram = np.zeros((n_items, n_levels, width)), np.zeros((n_items, width, width))
    counts, means = np.zeros((n_items, len(cuts), n_levels)), np.zeros((n_items, len(cuts), width))
    lengths = np.ascontiguousarray(cuts.T)
    _add_moments(
        sample.levels, sample.offsets, lengths, backward, mean_mix, scale, terms,
        np.empty((width, len(scale))), counts, means, score, gram,
    )  # fmt: skip
    size = lengths[:, :, None]
    mix, identity = counts / size, np.eye(n_levels)

    def covariation(rows: Floats, diagonal: float = 1.0) -> Floats:
        """The sum over cuts of diag(rows) · diagonal - rows · mixᵀ."""
        return np.einsum("ick->ik", rows)[:, :, None] * (identity * diagonal) - rows.transpose(0, 2, 1) @ mix

    # Centring within an item makes each rating's own noise correlate with the histories that hold it.
    # Early ratings are in more of them, so `skew` allows for their variance differing from the rest's.
    direct = np.cumsum(position * scale)
    weight, unbiased = direct[size - 1] / size, counts / (size - 1)
    skew = covariation((means[:, :, :n_levels] - weight * (mix - mean_mix)) * (size / (size - 2)), 0.5)
    score[:, :, :n_levels] += covariation(weight * unbiased) + skew + skew.transpose(0, 2, 1)
    # The same noise echoes through the ratings that it influences, in proportion to θ.
    indirect = np.cumsum((direct - position * scale) * scale)
    echo = (indirect[cuts - 1] / cuts).mean(axis=0)
    return score / len(cuts), gram / len(cuts), covariation(unbiased) / len(cuts), echo


@kernel
def _add_moments(
    levels: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    lengths: NDArray[np.int64],
    backward: bool,
    mean_mix: Floats,
    scale: Floats,
    terms: Floats,
    z: Floats,
    counts: Floats,
    means: Floats,
    score: Floats,
    gram: Floats,
) -> None:
    """Over each item's cuts, sum the centred regressors z by the rating that followed them, and sum z·zᵀ.

    Backward, the history is the later ratings, but the trend keeps to the true positions.
    """
    n_levels, width, n_cuts = len(mean_mix), gram.shape[1], lengths.shape[1]
    norm = np.sqrt(n_levels * (n_levels * n_levels - 1) / 12)
    for row in range(lengths.size):
        item, cut = row // n_cuts, row % n_cuts
        start, length = offsets[item], lengths[item, cut]
        distance = 0.0
        for n in range(length):
            distance += levels[start + n] / (length * norm)
        for j in range(n_levels):
            distance -= j * mean_mix[j] / norm
        for n in range(length):
            position = length - 1 - n if backward else n
            level, age = levels[start + position], position / length - 0.5
            for j in range(n_levels):
                z[j, n] = (counts[item, cut, j] - n * mean_mix[j]) * scale[n]
            for j in range(_N_TERMS):
                z[n_levels + j, n] = terms[position, j]
            z[width - 3, n] = distance * age
            z[width - 2, n] = distance * age * age
            z[width - 1, n] = distance * n * scale[n]
            for j in range(width):
                score[item, level, j] += z[j, n]
                means[item, cut, j] += z[j, n] / length
            counts[item, cut, level] += 1
        for j in range(width):
            for k in range(n_levels):
                score[item, k, j] -= counts[item, cut, k] * means[item, cut, j]
            for k in range(j + 1):
                total = gram[item, j, k] - length * means[item, cut, j] * means[item, cut, k]
                for n in range(length):
                    total += z[j, n] * z[k, n]
                gram[item, j, k] = gram[item, k, j] = total

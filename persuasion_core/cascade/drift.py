"""How much of a category's γ is slow drift, which the cascade mistakes for persuasion.

Shuffling within blocks keeps slow drift and removes most true persuasion. What a shuffle would leave, on
average, follows from each block's counts, so nothing here is random.
"""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.exact import autocorrelations, copy_chances
from persuasion_core.histories import Histories

Floats = NDArray[np.float64]
BLOCK = 60
SHORTEST = 2 * BLOCK
LARGEST_ERROR = 0.5  # of a cautious standard error, about twice the spread seen in simulations
LAGS = 600


def drift_share(sample: Histories, weights: Floats) -> float | None:
    """0 for a true cascade with these w[1..N] and 1 for slow drift alone; None if the sample cannot tell."""
    items = np.flatnonzero(sample.lengths >= SHORTEST)
    if not (len(items) and weights.any()):
        return None
    long = sample.select(items, stop=sample.lengths[items] // BLOCK * BLOCK)
    lengths, chances = long.lengths, copy_chances(weights)
    blocks = Histories(long.levels, np.arange(0, len(long.levels) + 1, BLOCK), long.n_levels)
    # How often pairs of ratings agree: anywhere in an item, within a block, and a few places apart.
    far = np.average(_agreement(long.counts()), weights=lengths)
    block = _agreement(blocks.counts()).mean() - far
    near = np.average([_lag_agreement(long, k) for k in range(1, len(chances) + 1)], weights=chances) - far

    # What `block` would be at this `near`, under a true cascade and under a steady drift.
    lags, share = np.arange(1, len(chances) + 1), chances / chances.sum()
    rho = autocorrelations(chances, LAGS)
    rho_far = np.average(_mean_correlation(rho, lengths), weights=lengths)
    cascade = (_mean_correlation(rho, np.array([BLOCK]))[0] - rho_far) / (share @ rho[lags] - rho_far)
    # A steady drift parts two ratings by their distance squared, whose mean over a run of L is L(L + 1) / 6.
    apart = (lengths + 1).sum() / (6 * (1 / lengths).sum())
    drift = (apart - BLOCK * (BLOCK + 1) / 6) / (apart - share @ lags**2)
    noise = np.sqrt(far * (1 - far) * (share @ share) / len(long.levels))
    if near <= 0 or noise >= LARGEST_ERROR * near * (drift - cascade):
        return None
    return float(np.clip((block / near - cascade) / (drift - cascade), 0, 1))


def _agreement(counts: NDArray[np.int64]) -> Floats:
    lengths = counts.sum(axis=1)
    return (counts * (counts - 1)).sum(axis=1) / (lengths * (lengths - 1))


def _lag_agreement(histories: Histories, lag: int) -> float:
    same = histories.levels[lag:] == histories.levels[:-lag]
    across = same[histories.offsets[1:-1, None] - np.arange(1, lag + 1)]
    return (np.count_nonzero(same) - np.count_nonzero(across)) / (len(same) - across.size)


def _mean_correlation(rho: Floats, lengths: NDArray[np.int64]) -> Floats:
    """The mean of ρ over all pairs in a run of each length."""
    last = np.minimum(lengths - 1, len(rho) - 1) - 1
    pairs = lengths * rho[1:].cumsum()[last] - (np.arange(len(rho)) * rho)[1:].cumsum()[last]
    return pairs / (lengths * (lengths - 1) / 2)

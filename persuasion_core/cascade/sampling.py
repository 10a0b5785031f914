"""How far an item's fitted γ falls from the true one.

For a long item the fit is the highest point of a walk over lags 1..N, each step the chance of copying that
lag plus noise, which flatters a small γ. A short item's fitted α also soaks up part of its copying, which
understates a large γ. The formula below has those two effects' form. Its constants were fitted to simulated
cascades of 20 to 3,000 ratings, with N from 3 to 50 and 2 to 10 levels.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class Sampling(NamedTuple):
    """What the spread of each item's fitted γ depends on, a row each."""

    lengths: Floats
    noise: Floats  # the standard error of one lag's chance of being copied
    mean_reads: Floats
    max_reads: int

    @classmethod
    def of(cls, counts: NDArray[np.int64], mean_reads: Floats | float, max_reads: int) -> Self:
        """From each item's counts by level. A level seen once or twice carries little information."""
        lengths = counts.sum(axis=1, keepdims=True).astype(np.float64)
        freedom = np.maximum((counts / (counts + 1.0)).sum(axis=1, keepdims=True) - 1, 0.3)
        reads = np.clip(np.reshape(mean_reads, (-1, 1)), 1, max_reads)
        return cls(lengths, 1 / np.sqrt(lengths * freedom), reads, max_reads)

    def law(self, gamma: Floats) -> tuple[Floats, Floats]:
        """At each true γ, the centre and scale of a logistic law that, cut off at 0, describes the fit."""
        lengths, noise, reads, most = self
        kept, reach = lengths / (lengths + 2.6 * reads), noise * np.sqrt(reads)
        flattery = 0.256 * noise * np.sqrt(most - reads) + 0.263 * reach * np.exp(-2.18 * gamma / reach)
        centre = kept * (gamma + flattery) - 0.858 * np.sqrt(most) / lengths
        lags = 0.088 * most + 0.359 * reads * gamma / (gamma + reach)
        return centre, noise * np.sqrt(kept * lags * (1 - 0.831 * (kept * gamma) ** 2))

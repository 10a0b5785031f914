"""How far an item's fitted γ falls from the true one.

For a long item the fit is the highest point of a walk over lags 1..N, each step the chance of copying that
lag plus noise, which flatters a small γ. A short item's fitted α also soaks up part of its copying, which
understates a large γ. The formula below has those two effects' form. Its constants were fitted to simulated
cascades of 20 to 4,000 ratings, with N from 1 to 50 and 2 to 10 levels.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
LOGISTIC_VARIANCE = np.pi**2 / 3


class Sampling(NamedTuple):
    """What the spread of each item's fitted γ depends on, a row each."""

    lengths: Floats
    dissent: Floats  # the ratings that differ from the commonest
    noise: Floats  # the standard error of one lag's chance of being copied
    mean_reads: Floats
    max_reads: int

    @classmethod
    def of(cls, counts: NDArray[np.int64], mean_reads: Floats | float, max_reads: int) -> Self:
        """From each item's counts by level. A level seen once or twice carries little information."""
        lengths = counts.sum(axis=1, keepdims=True).astype(np.float64)
        freedom = np.maximum((counts / (counts + 1.0)).sum(axis=1, keepdims=True) - 1, 0.3)
        reads = np.clip(np.reshape(mean_reads, (-1, 1)), 1, max_reads)
        return cls(
            lengths,
            lengths - counts.max(axis=1, keepdims=True),
            1 / np.sqrt(lengths * freedom),
            reads,
            max_reads,
        )

    def law(self, gamma: Floats) -> tuple[Floats, Floats]:
        """At each true γ, the centre and scale of a logistic law that, cut off at 0, describes the fit."""
        lengths, dissent, noise, reads, most = self
        kept, reach = lengths / (lengths + 2.08 * reads), noise * np.sqrt(reads)
        calm = np.sqrt(1 - 0.839 * (kept * gamma) ** 2)  # strong copying leaves less to chance
        flattery = 0.304 * calm * noise * np.sqrt(most - reads) + 0.297 * reach * np.exp(
            -2.19 * gamma / reach
        )
        centre = kept * (gamma + flattery) - 1.04 * np.sqrt(most) / lengths
        lags = 0.503 + 0.049 * most + 0.314 * reads * gamma / (gamma + reach)
        # However long the item, only its dissenting ratings can be seen to be copied or not.
        scarcity = kept**2 * gamma * (1 - gamma) / (dissent * LOGISTIC_VARIANCE)
        return centre, np.sqrt((noise * calm) ** 2 * kept * lags + scarcity)

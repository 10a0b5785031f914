"""How far an item's fitted γ falls from the true one.

For a long item the fit is the highest point of a walk over lags 1..N, each step the chance of copying that
lag plus noise, which flatters a small γ. A short item's fitted α also soaks up part of its copying, which
understates a large γ. The formula below has those two effects' form. `python -m benchmarks.sampling_law` fits
its constants to simulated cascades.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
LOGISTIC_VARIANCE = np.pi**2 / 3


class Constants(NamedTuple):
    """The fitted numbers in `Sampling.law`."""

    soaked: float = 2.107
    calming: float = 1.0
    spare_lags: float = 0.264
    flattery: float = 0.321
    flattery_decay: float = 2.329
    bias: float = 0.889
    spread: float = 0.19
    spread_by_lag: float = 0.063
    spread_by_read: float = 0.193


FITTED = Constants()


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

    def law(self, gamma: Floats, c: Constants = FITTED) -> tuple[Floats, Floats]:
        """At each true γ, the centre and scale of a logistic law that, cut off at 0, describes the fit."""
        lengths, dissent, noise, reads, most = self
        kept, reach = lengths / (lengths + c.soaked * reads), noise * np.sqrt(reads)
        calm = np.sqrt(1 - c.calming * (kept * gamma) ** 2)  # strong copying leaves less to chance
        spare = c.spare_lags * calm * noise * np.sqrt(most - reads)
        flattery = spare + c.flattery * reach * np.exp(-c.flattery_decay * gamma / reach)
        centre = kept * (gamma + flattery) - c.bias * np.sqrt(most) / lengths
        lags = c.spread + c.spread_by_lag * most + c.spread_by_read * reads * gamma / (gamma + reach)
        # However long the item, only its dissenting ratings can be seen to be copied or not.
        scarcity = kept**2 * gamma * (1 - gamma) / (dissent * LOGISTIC_VARIANCE)
        return centre, np.sqrt((noise * calm) ** 2 * kept * lags + scarcity)

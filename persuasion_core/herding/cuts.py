"""Mixtures of each history's prefixes.

The order equations are unbiased on any prefix, and so on any mixture of them. Prefixes end on a fixed ladder
of lengths, so a growing item changes only their shares.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import Floats
from persuasion_core.histories import Histories

_SHORTEST, _RUNGS_PER_DOUBLING = 3, 32
_LADDER = np.round(_SHORTEST * 2 ** (np.arange(1280) / _RUNGS_PER_DOUBLING)).astype(np.int64)
_STRIDE = 4
# With sides one stride long, the rungs of any stride have the same total share and the same mean.
_SPREAD = np.convolve(np.full(20, 1 / 20), np.full(_STRIDE, 1 / _STRIDE))


class Cuts(NamedTuple):
    """One row a prefix, in the order of the items. Each item's shares add up to 1, in both columns."""

    item: NDArray[np.int64]
    length: NDArray[np.int64]
    share: Floats
    coarse_share: Floats  # nearly the same mixture on fewer prefixes, for sums that are costly and smooth

    @classmethod
    def whole(cls, histories: Histories) -> Self:
        """Each history as it is."""
        return cls(np.arange(len(histories)), histories.lengths, *np.ones((2, len(histories))))

    @classmethod
    def spread(cls, histories: Histories) -> Self:
        """Each history, spread over prefixes from about 60% to all of its length."""
        top = np.searchsorted(_LADDER[1:], histories.lengths, side="right")
        item, step = np.divmod(np.arange(len(top) * len(_SPREAD)), len(_SPREAD))
        rung, share = top[item] - step, _SPREAD[step]
        length = _LADDER[rung.clip(0)]
        # Short lengths fill several rungs.
        starts = np.flatnonzero(np.diff(length, prepend=0) | (step == 0))
        shares = (np.add.reduceat(each, starts) for each in (share, share * (rung % _STRIDE == 0) * _STRIDE))
        return cls(item[starts], length[starts], *shares)

    def coarse(self) -> Self:
        """Only the prefixes of the coarse mixture."""
        used = self.coarse_share > 0
        return type(self)(
            self.item[used], self.length[used], self.coarse_share[used], self.coarse_share[used]
        )

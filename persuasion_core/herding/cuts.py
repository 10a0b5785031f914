"""Mixtures of each history's prefixes.

The order equations are unbiased on any prefix, and so on any mixture of them. That is how they give ratings
unequal weights. Prefixes end on a fixed ladder of lengths, so a growing item changes only their shares.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from persuasion_core.herding.model import Floats
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories, offsets_of

_SHORTEST, _RUNGS_PER_DOUBLING = 3, 32
_LADDER = np.round(_SHORTEST * 2 ** (np.arange(1280) / _RUNGS_PER_DOUBLING)).astype(np.int64)
_STRIDE = 4
_COARSE_LADDER = np.unique(_LADDER[::_STRIDE])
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
    def weighted(cls, sample: Weighted) -> Self:
        """The mixture in which each rating has about its own weight."""
        lengths = sample.histories.lengths
        top = np.searchsorted(_COARSE_LADDER, lengths)
        item, step = _rows(top + 1)
        length = np.minimum(_COARSE_LADDER[top[item] - step], lengths[item])
        reach = np.where(step < top[item], sample.ratings[sample.histories.offsets[item] + length - 1], 1)
        share = _rises(reach, step)
        return cls(item, length, share, share)._used()

    @classmethod
    def spread(cls, sample: Weighted) -> Self:
        """The weighted mixture, with each prefix spread over lengths from about 60% to all of its own."""
        histories = sample.histories
        top, bottom = (
            np.searchsorted(_LADDER[1:], lengths, side="right")
            for lengths in (histories.lengths, sample.totals(sample.ratings == 1))
        )
        item, step = _rows(top - bottom + len(_SPREAD))
        rung = top[item] - step
        length = _LADDER[rung.clip(0)]
        reach = np.where(rung > bottom[item], sample.ratings[histories.offsets[item] + length - 1], 1)
        share = np.convolve(np.append(_rises(reach, step), 0), _SPREAD)[: len(step)]
        # Short lengths fill several rungs.
        starts = np.flatnonzero(np.diff(length, prepend=0) | (step == 0))
        shares = (np.add.reduceat(each, starts) for each in (share, share * (rung % _STRIDE == 0) * _STRIDE))
        return cls(item[starts], length[starts], *shares)

    def coarse(self) -> Self:
        """Only the prefixes of the coarse mixture."""
        return self._replace(share=self.coarse_share)._used()

    def _used(self) -> Self:
        used = self.share > 0
        return type(self)(self.item[used], self.length[used], self.share[used], self.coarse_share[used])


def _rows(counts: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """That many rows for each item: the item of each row, and how many steps it lies below the item's top."""
    item = np.repeat(np.arange(len(counts)), counts)
    return item, np.arange(len(item)) - offsets_of(counts)[item]


def _rises(reach: Floats, step: NDArray[np.int64]) -> Floats:
    """A prefix's share is the weight of its last rating, less the shares of the longer ones."""
    return np.where(step == 0, reach, np.diff(reach, prepend=0))

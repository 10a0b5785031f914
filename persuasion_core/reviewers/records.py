"""What each reviewer's other ratings say about them.

Items give `residuals`, which are brought together by reviewer, and `records` sums them up. Both are whole
numbers, so that no sum depends on the order of its terms.
"""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import RECORD, Histories
from persuasion_core.jit import kernel

UNIT = 1024  # to a level, and to one rating's mass
_RESIDUAL, _MASS, _ITEMS, _OWN_RESIDUAL, _OWN_MASS = range(5)


def residuals(histories: Histories) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """How far each rating is from its item's mean, and its mass, which is how much that can show.

    A rating is part of that mean, so one among n shows only (n - 1) / n of its reviewer's harshness.
    """
    lengths = histories.lengths
    means = np.rint(UNIT * (histories.totals() / lengths - 1)).astype(np.int16)
    mass = np.maximum(UNIT * (lengths - 1) // lengths, 1).astype(np.int16)
    return histories.levels.astype(np.int16) * np.int16(UNIT) - means.repeat(lengths), mass.repeat(lengths)


def records(
    reviewer: NDArray[np.int32], item: NDArray[np.int64], residual: NDArray[np.int16], mass: NDArray[np.int16]
) -> NDArray[np.void]:
    """The RECORD of each rating's reviewer, given all ratings of these reviewers, sorted by item.

    Reviewers are numbered from 0. A rating that is set aside has no mass, and adds nothing to any record.
    """
    if not len(reviewer) == len(item) == len(residual) == len(mass) or reviewer.min(initial=0) < 0:
        raise ValueError(
            "Each rating needs a reviewer, an item and a residual."
        )  # the kernel checks no bounds
    found = np.zeros(len(reviewer), RECORD)
    sums = np.zeros((reviewer.max(initial=0) + 1, 5), np.int64)
    ends = np.append(np.flatnonzero(item[1:] != item[:-1]) + 1, len(item))
    _fill(reviewer.astype(np.int32), ends, residual.astype(np.int16), mass.astype(np.int16), sums, found)
    return found


@kernel
def _fill(
    reviewer: NDArray[np.int32], ends: NDArray[np.int64], residual: NDArray[np.int16],
    mass: NDArray[np.int16], sums: NDArray[np.int64], found: NDArray[np.void],
) -> None:  # fmt: skip
    """Add up each reviewer's ratings, less those of the item at hand, of which there may be several."""
    begin = 0
    for end in ends:
        for n in range(begin, end):
            sums[reviewer[n], _ITEMS] += mass[n] > 0 and sums[reviewer[n], _OWN_MASS] == 0
            sums[reviewer[n], _OWN_RESIDUAL] += residual[n]
            sums[reviewer[n], _OWN_MASS] += mass[n]
        for n in range(begin, end):
            sums[reviewer[n], _RESIDUAL] += residual[n]
            sums[reviewer[n], _MASS] += mass[n]
            found[n]["lead"] = sums[reviewer[n], _OWN_RESIDUAL]
            found[n]["mass"] = sums[reviewer[n], _OWN_MASS]
        for n in range(begin, end):
            sums[reviewer[n], _OWN_RESIDUAL] = sums[reviewer[n], _OWN_MASS] = 0
        begin = end
    for n in range(len(found)):
        found[n]["items"] = sums[reviewer[n], _ITEMS]
        found[n]["lead"] = (sums[reviewer[n], _RESIDUAL] - found[n]["lead"]) / UNIT
        found[n]["mass"] = (sums[reviewer[n], _MASS] - found[n]["mass"]) / UNIT
        found[n]["tag"] = sums[reviewer[n], _RESIDUAL] * 7919 + sums[reviewer[n], _MASS]

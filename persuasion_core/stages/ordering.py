"""Putting each item's ratings in time order."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.hashing import scatter

_LEVEL_BITS = 4


def order_ratings(
    item: NDArray[np.integer],
    item_hashes: NDArray[np.uint64],
    time: NDArray[np.int64],
    level: NDArray[np.integer],
    reviewer: NDArray[np.uint64],
    seed: int,
) -> NDArray[np.int64]:
    """The order of up to 2**30 rows, by item and then by time.

    The order of the levels within a tie depends only on the item's hash, the time, those levels and the seed.
    Each sort is of plain integers with the columns packed into their bits, the fastest kind.
    """
    moments, moment = _ranks(time)
    tie = (item.astype(np.int64) << len(moments).bit_length()) | moment
    order = np.argsort(tie)
    tie = tie[order]
    follows = np.append(False, tie[1:] == tie[:-1])[: len(tie)]
    tied = np.flatnonzero(follows | np.roll(follows, -1))
    group = np.cumsum(~follows[tied]) - 1

    # A tie is first put in an order that owes nothing to the files: by level, and then by reviewer.
    rows = order[tied]
    by_level = (group << _LEVEL_BITS) | level[rows]
    rows = rows[np.argsort((by_level << 29) | (reviewer[rows] >> np.uint64(35)).view(np.int64))]
    # Ties sorted by rating would look like copying, so shuffle within each timestamp.
    position = tied - tied[~follows[tied]][group]
    draw = scatter(item_hashes[item[rows]] + np.uint64(seed)) + time[rows].view(np.uint64)
    draw = (scatter(scatter(draw) + position.view(np.uint64)) >> np.uint64(34)).view(np.int64)
    order[tied] = rows[np.argsort((group << 30) | draw, kind="stable")]
    return order


def _ranks(values: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The distinct values in order, and each value's place among them. Hashing beats sorting here."""
    encoded = pa.array(values).dictionary_encode()
    distinct, place = np.unique(encoded.dictionary.to_numpy(), return_inverse=True)
    return distinct, place[encoded.indices.to_numpy()]

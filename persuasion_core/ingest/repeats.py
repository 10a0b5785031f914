"""Counting each review once."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest.ordering import mix


def find_repeats(
    item_hash: NDArray[np.uint64],
    key: NDArray[np.uint64],
    has_review_id: NDArray[np.bool_],
    time: NDArray[np.int64],
    level: NDArray[np.integer],
    preference: Sequence[NDArray[np.integer]],
) -> NDArray[np.int64]:
    """The rows that repeat another: of the same item and review id, or item, user, time and rating.

    The row with the highest `preference` stays, compared column by column. Key 0 never repeats.
    """
    rows = np.flatnonzero(key)
    if len(rows) < 2:
        return rows[:0]
    identity = item_hash
    for detail in (time.view(np.uint64), level.astype(np.uint64) + np.uint64(1)):
        identity = mix(identity + detail * ~has_review_id)
    identity = (identity + key)[rows]
    ordered = np.sort(identity)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    suspect = pc.is_in(pa.array(identity), pa.array(shared)).to_numpy(zero_copy_only=False)
    rows, identity = rows[suspect], identity[suspect]
    order = np.lexsort([*(column[rows] for column in reversed(preference)), identity])
    identity = identity[order]
    return rows[order[:-1][identity[:-1] == identity[1:]]]

"""Counting each review once."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.hashing import scatter


class Repeats(NamedTuple):
    """The rows to drop, and those of them that differ from the row that stays."""

    repeats: NDArray[np.int64]
    disputed: NDArray[np.int64]  # in rating alone
    strangers: NDArray[np.int64]  # in reviewer and time
    redated: NDArray[np.int64]  # in time, with no record of an edit


def name_ranks(names: Sequence[str]) -> NDArray[np.int32]:
    """Each file's place by name, with numbers in their own order, so that night 10 follows night 9."""
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), name) for name in names]
    return np.unique(padded, return_inverse=True)[1].astype(np.int32)


def find_repeats(
    item_hash: NDArray[np.uint64],
    key: NDArray[np.uint64],
    has_review_id: NDArray[np.bool_],
    reviewer: NDArray[np.uint64],
    time: NDArray[np.int64],
    level: NDArray[np.integer],
    version: NDArray[np.int64],
    file_rank: NDArray[np.int32],
    details: Sequence[NDArray[np.integer]],
) -> Repeats:
    """The rows that repeat another: of the same item and review id, or item, user, time and rating.

    The latest version stays. Where that leaves several ratings, the last file's does, and within a file one
    at random, since the higher or the lower would bias scores. `details` choose among rows that agree.
    Key 0 never repeats.
    """
    rows = np.flatnonzero(key)
    if len(rows) < 2:
        return Repeats(*[rows[:0]] * 4)
    identity = item_hash
    for detail in (time.view(np.uint64), level.astype(np.uint64) + np.uint64(1)):
        identity = scatter(identity + detail * ~has_review_id)
    identity = (identity + key)[rows]
    ordered = np.sort(identity)
    shared = ordered[1:][ordered[1:] == ordered[:-1]]
    suspect = pc.is_in(pa.array(identity), pa.array(shared)).to_numpy(zero_copy_only=False)
    rows, identity = rows[suspect], identity[suspect]
    _, group, sizes = np.unique(identity, return_inverse=True, return_counts=True)
    version, time, level, reviewer = version[rows], time[rows], level[rows], reviewer[rows]

    def winners(*preference: NDArray[np.generic]) -> NDArray[np.int64]:
        return np.lexsort([*reversed(preference), time, version, group])[np.cumsum(sizes) - 1]

    # The key is salted, and so cannot be the source of chance.
    chance = scatter(item_hash[rows] + scatter(time.view(np.uint64)) + level.astype(np.uint64))
    best = winners(file_rank[rows], chance)[group]
    agrees = level == level[best]
    disputed = ~agrees & (version == version[best]) & (time == time[best])
    strangers = (
        (reviewer != reviewer[best]) & (np.minimum(reviewer, reviewer[best]) > 0) & (time != time[best])
    )
    redated = ~strangers & (time != time[best]) & (version == time) & (version == time)[best]
    repeats = np.delete(rows, winners(agrees, *(each[rows] for each in details)))
    return Repeats(repeats, rows[disputed], rows[strangers], rows[redated])

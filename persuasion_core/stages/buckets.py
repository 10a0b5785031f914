"""Sharing out rows by the top bits of a hash.

A run has as many buckets as its size calls for. That is unknown until the inputs are read, and changes from
night to night, so parsed rows are staged in a fixed number of slices. Both numbers are powers of two, so a
bucket is a range of slices, or a part of one.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.hashing import fingerprint
from persuasion_core.stages.frames import BUCKET

SLICES = 64
BUCKET_RATINGS = 1_000_000
MAX_ROWS = 2_000_000_000  # the histograms' sums would overflow soon after
_FEW_BUCKETS = 64  # up to here, a block for every pair of buckets costs little
_SMALLEST_BUCKET = 250_000  # a smaller one is done before another Python worker has started


def item_hashes(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.uint64]:
    """The hash that places an item, samples it and shuffles its ties. It is the same in every lake."""
    return fingerprint(ids, b"persuasion items")


def bucket_count(rows: int, cores: int) -> int:
    """Enough to bound a task's memory, and to give every core work if there is enough.

    An item takes far more memory than a rating, so a small run, whose items may be short, has small buckets.
    """
    if rows > MAX_ROWS:
        raise InputError(
            f"The inputs hold {rows:,} rows, and a run takes up to {MAX_ROWS:,}. Split them by category."
        )
    wanted = max(-(-rows // BUCKET_RATINGS), min(4 * cores, rows // _SMALLEST_BUCKET), 1)
    return 1 << (wanted - 1).bit_length()


def bucket_of(hashes: NDArray[np.uint64], buckets: int) -> NDArray[np.int32]:
    """Each hash's bucket."""
    return ((hashes >> np.uint64(48)).astype(np.int32) * np.int64(buckets) >> 16).astype(np.int32)


def by_item(rows: pa.Table, buckets: int) -> pa.Table:
    """The rows, with their item's bucket as their key."""
    keys = bucket_of(item_hashes(rows["item_id"]), buckets)
    rows = rows.select([name for name in rows.column_names if name != "bucket"])
    return rows.add_column(0, BUCKET, pa.array(keys))


def in_id_order(items: pa.Table) -> pa.Table:
    """A bucket's items as `order` gave them. A shuffle may have reordered their blocks."""
    ids = items["item_id"]
    return items if pc.all(pc.less(ids[:-1], ids[1:]), min_count=0).as_py() else items.sort_by("item_id")


def reviewer_buckets(rows: int, cores: int) -> int:
    """In a large run, fewer than the items' buckets, since each of those sends a block to each of these."""
    return max(min(bucket_count(rows, cores), _FEW_BUCKETS), bucket_count(rows // 4, cores))

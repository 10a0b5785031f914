"""Sharing out rows by the top bits of a hash.

A run has as many buckets as its size calls for. That is unknown until the inputs are read, and changes from
night to night, so parsed rows are staged in a fixed number of slices. Both numbers are powers of two, so a
bucket is a range of slices, or a part of one.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest.fingerprint import fingerprint
from persuasion_core.stages.frames import BUCKET, SEQUENCES, build

SLICES = 64
BUCKET_RATINGS = 1_000_000
MAX_ROWS = 2_000_000_000  # the histograms' sums would overflow soon after
_SMALLEST_BUCKET = 250_000  # a smaller one is done before another Python worker has started

# One row a rating, for a stage that must see all of a reviewer's ratings together.
BY_REVIEWER = pa.schema(
    [
        BUCKET,
        ("reviewer", pa.uint64()),
        SEQUENCES.field("hash"),
        ("position", pa.int32()),
        ("level", pa.uint8()),
    ]
)


def item_hashes(ids: pa.Array | pa.ChunkedArray) -> NDArray[np.uint64]:
    """The hash that places an item, samples it and shuffles its ties. It is the same in every lake."""
    return fingerprint(ids, b"persuasion items")


def bucket_count(rows: int, cores: int) -> int:
    """Enough to bound a task's memory, and to give every core work if there is enough."""
    if rows > MAX_ROWS:
        raise InputError(
            f"The inputs hold {rows:,} rows, and a run takes up to {MAX_ROWS:,}. Split them by category."
        )
    wanted = max(-(-rows // BUCKET_RATINGS), min(cores, rows // _SMALLEST_BUCKET), 1)
    return 1 << (wanted - 1).bit_length()


def bucket_of(hashes: NDArray[np.uint64], buckets: int) -> NDArray[np.int32]:
    """Each hash's bucket."""
    return ((hashes >> np.uint64(48)).astype(np.int32) * np.int64(buckets) >> 16).astype(np.int32)


def by_item(rows: pa.Table, buckets: int) -> pa.Table:
    """The rows, with their item's bucket as their key."""
    keys = bucket_of(item_hashes(rows["item_id"]), buckets)
    rows = rows.select([name for name in rows.column_names if name != "bucket"])
    return rows.add_column(0, BUCKET, pa.array(keys))


def by_reviewer(sequences: pa.Table, buckets: int) -> pa.Table:
    """The ratings whose reviewer is known, with the reviewer's bucket as their key.

    `hash` and `position` name the item and the rating, so `bucket_of(hash)` leads a result back to its item.
    """
    reviewers, levels = (sequences[name].combine_chunks() for name in ("reviewers", "levels"))
    item, reviewer = reviewers.value_parent_indices().to_numpy(), reviewers.flatten().to_numpy()
    columns = {
        "bucket": bucket_of(reviewer, buckets),
        "reviewer": reviewer,
        "hash": sequences["hash"].take(item),
        "position": np.arange(len(item)) - np.searchsorted(item, item),
        "level": levels.flatten(),
    }
    return build(BY_REVIEWER, columns).filter(reviewer != 0)

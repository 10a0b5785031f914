"""The schema of every frame that passes between stages.

A frame's first column is its key: the rows that share a key are those that a later stage must see together.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from persuasion_core.histories import RECORD, offsets_of
from persuasion_core.ingest.rows import ITEM_COUNTS, ROWS
from persuasion_core.lake.tables import INCIDENTS, ITEMS

_CACHED_ROWS = 1 << 17  # rows are reordered three times as fast while they fit the processor's cache

# The keys. `stages/buckets.py` tells a slice from a bucket.
SLICE, BUCKET = pa.field("slice", pa.int32()), pa.field("bucket", pa.int32())
GROUP = pa.field("group", pa.int32())  # a range of the run's categories
WHOLE = pa.field("whole", pa.int32())  # always 0: the frame is small, and one task adds it up

INDEX = pa.field("index", pa.int32())  # a category's place in the run's sorted list of them
ORIGIN = pa.field("origin", pa.int64())  # which reading of which input gave the row: see `rules.origin_of`
# One list for each item, with an entry for each of its ratings, oldest first.
HISTORY = pa.schema([("levels", pa.list_(pa.uint8())), ("times", pa.list_(pa.int64()))])
RECORD_BYTES = pa.binary(RECORD.itemsize)


def _of_items(*names: str) -> list[pa.Field]:
    return [ITEMS.schema.field(name) for name in names]


def _counts(*names: str) -> list[pa.Field]:
    return [pa.field(name, pa.int64()) for name in names]


# What the parser gives. Each record is a row of RATINGS or of REFUSED, and each input has rows of TALLIES.
RATINGS = pa.schema([BUCKET, ORIGIN, *ROWS])
REFUSED = pa.schema([BUCKET, ORIGIN, ("reason", pa.string()), ("shown", pa.string())])
TALLIES = pa.schema([SLICE, ORIGIN, ("tally", pa.string())])
# A file is parsed once, so those three leave the parser as one frame, which later runs reuse.
STAGED = pa.unify_schemas([TALLIES, RATINGS.remove(0), REFUSED.remove(0)])

# One row an item, with the counts of what became of its other rows. An item may be left with no rating.
SEQUENCES = pa.schema(
    [
        BUCKET,
        *_of_items("item_id", "category", "title", "n_ratings"),
        ("hash", pa.uint64()),
        *HISTORY,
        ("reviewers", pa.list_(pa.uint64())),  # salted fingerprints, and 0 where the reviewer is unknown
        ("rounding", pa.float64()),  # the mean of the ratings as given, less the mean of `levels`
        *_counts(*ITEM_COUNTS),
    ]
)
# One row a category: the sums of those counts, and the ratings that it could give to a sample.
COUNTS = pa.schema(
    [
        WHOLE,
        *_of_items("category"),
        *_counts("items", "kept", "offered", "described", *ITEM_COUNTS),
    ]
)
# One row a day: how busy the site was.
ACTIVITY = pa.schema([WHOLE, *_counts("day", "activity")])
# One row a rating, in its reviewer's bucket. `home` is its item's bucket, and `item` and `place` count that
# bucket's items and ratings. Its incident, if any, runs from the day `since` to before `until`.
BY_REVIEWER = pa.schema(
    [
        BUCKET,
        ("reviewer", pa.uint64()),
        *((name, pa.int32()) for name in ("home", "item", "place", "day", "since", "until")),
        *((name, pa.int16()) for name in ("residual", "mass")),
    ]
)
# One row a rating, back in its item's bucket. The last two columns are filled only inside incidents: whether
# the reviewer had rated nothing before, and the other items that they rated in those days.
RECORDS = pa.schema(
    [
        BUCKET,
        ("place", pa.int32()),
        ("record", RECORD_BYTES),
        ("is_newcomer", pa.bool_()),
        ("also", pa.list_(pa.int64())),
    ]
)
# One row an item that was drawn for its category's fit.
SAMPLE = pa.schema([GROUP, INDEX, ("hash", pa.uint64()), *HISTORY, ("records", pa.list_(RECORD_BYTES))])
OVERALL_SAMPLE = SAMPLE.set(0, WHOLE)
# One row a fit: the categories that it serves, and every model's fit and the sample's curves, both pickled.
FITS = pa.schema(
    [
        GROUP,
        ("indices", pa.list_(INDEX.type)),
        *_counts("sample_items", "sample_ratings"),
        *((name, pa.binary()) for name in ("fits", "curves")),
    ]
)
# One row an item: in levels, all its columns but the two that depend on other items, and then its incidents.
SCORED = pa.schema(
    [
        BUCKET,
        INDEX,
        *(field for field in ITEMS.schema if field.name not in ("rank_in_category", "gamma_significant")),
        ("incidents", pa.list_(pa.struct(INCIDENTS.schema))),
    ]
)
# How many items have each rounded p-value.
P_VALUES = pa.schema([WHOLE, ("p_value", pa.float64()), *_counts("items")])
# One row for each occupied bin of each histogram of each category: see `histograms.py`.
HISTOGRAMS = pa.schema([GROUP, *_counts("bin", "items", "total")])
# How many items of a bucket have each standing, which is a category and a rounded score. Then its rank.
STANDINGS = pa.schema([GROUP, BUCKET, *_counts("standing", "items")])
RANKS = pa.schema([BUCKET, *_counts("standing", "rank")])


def build(schema: pa.Schema, columns: Mapping[str, Any]) -> pa.Table:
    """Rows of a frame. A column may be given as one integer for all rows."""
    size = next(len(values) for values in columns.values() if not isinstance(values, int))
    given = (columns[name] for name in schema.names)
    return pa.table([np.full(size, v) if isinstance(v, int) else v for v in given], schema=schema)


def split(rows: pa.Table) -> Iterator[tuple[int, pa.Table]]:
    """Each key with its rows, in their order."""
    parts = defaultdict(list)
    for batch in rows.to_batches(_CACHED_ROWS):
        keys = batch.column(0).to_numpy()
        if (keys[1:] < keys[:-1]).any():
            batch = batch.take(np.argsort(keys.astype(np.uint16), kind="stable"))  # a counting sort
        offsets = offsets_of(np.bincount(keys)).tolist()
        for key in np.flatnonzero(np.diff(offsets)).tolist():
            parts[key].append(batch.slice(offsets[key], offsets[key + 1] - offsets[key]))
    return ((key, pa.Table.from_batches(parts[key])) for key in sorted(parts))


def add_up(rows: pa.Table, by: str) -> pa.Table:
    """One row for each key and value of `by`, with the sums of the other columns."""
    keys = [rows.column_names[0], by]
    summed = [(name, "sum") for name in rows.column_names if name not in keys]
    sums = rows.group_by(keys, use_threads=False).aggregate(summed)
    return pa.table({name: sums[name if name in keys else f"{name}_sum"] for name in rows.column_names})


def joined(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Spark's small batches, joined into ones of at least so many rows, which cost less for each row."""
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) >= rows:
            yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()
            waiting = []
    if waiting:
        yield from pa.Table.from_batches(waiting).combine_chunks().to_batches()

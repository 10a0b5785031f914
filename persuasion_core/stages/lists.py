"""Moving between Arrow's list columns and the flat arrays that the models take."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.histories import RECORD, Histories, Ratings, offsets_of
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import HISTORY, RECORD_BYTES


def ragged(values: pa.Array | NDArray[Any], offsets: NDArray[np.int64]) -> pa.Array:
    """A list column whose row j is `values[offsets[j]:offsets[j + 1]]`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(values))


def as_column(values: NDArray[Any]) -> pa.Array:
    """A vector as a column with null for NaN, or a matrix as a list column."""
    if values.ndim == 1:
        return pa.array(values, from_pandas=True)
    return ragged(values.ravel(), np.arange(len(values) + 1) * values.shape[1])


def as_records(records: NDArray[np.void]) -> pa.Array:
    """An array of RECORD as a column."""
    return pa.Array.from_buffers(RECORD_BYTES, len(records), [None, pa.py_buffer(records.view(np.uint8))])


def records_in(column: pa.ChunkedArray) -> NDArray[np.void]:
    """The inverse of `as_records`."""
    values = column.combine_chunks()
    return np.frombuffer(values.buffers()[1] or b"", RECORD, len(values), values.offset * RECORD.itemsize)


def ratings_of(items: pa.Table, context: Context) -> Ratings:
    """The list columns of HISTORY, and `records` if the items have it, as the models take them."""
    levels, times = (pc.list_flatten(items[name]).to_numpy() for name in HISTORY.names)
    offsets = offsets_of(pc.list_value_length(items["levels"]).to_numpy())
    histories = Histories(levels, offsets, context.scale.levels)
    if "records" not in items.column_names:
        return Ratings.anonymous(histories, times, context.calendar.dated)
    return Ratings(histories, times, records_in(pc.list_flatten(items["records"])), context.calendar.dated)

"""Moving between Arrow's list columns and the flat arrays that the models take."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.histories import Histories, Ratings, offsets_of
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import HISTORY


def ragged(values: pa.Array | NDArray[Any], offsets: NDArray[np.int64]) -> pa.Array:
    """A list column whose row j is `values[offsets[j]:offsets[j + 1]]`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(values))


def as_column(values: NDArray[Any]) -> pa.Array:
    """A vector as a column with null for NaN, or a matrix as a list column."""
    if values.ndim == 1:
        return pa.array(values, from_pandas=True)
    return ragged(values.ravel(), np.arange(len(values) + 1) * values.shape[1])


def ratings_of(items: pa.Table, context: Context) -> Ratings:
    """The list columns of HISTORY, as the models take them. Reviewers may have been left out."""
    lengths = pc.list_value_length(items["levels"]).to_numpy()
    flat = {
        name: pc.list_flatten(items[name]).to_numpy() for name in HISTORY.names if name in items.column_names
    }
    histories = Histories(flat["levels"], offsets_of(lengths), context.scale.levels)
    reviewers = flat["reviewers"] if "reviewers" in flat else np.zeros(len(flat["times"]), np.uint64)
    return Ratings(histories, flat["times"], reviewers, context.calendar.dated)

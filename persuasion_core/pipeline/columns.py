"""Moving between Arrow's list columns and the flat arrays that the models take."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.histories import Histories


def ragged(values: pa.Array | NDArray[Any], offsets: NDArray[np.int64]) -> pa.Array:
    """A list column whose row j is `values[offsets[j]:offsets[j + 1]]`."""
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(values))


def as_column(values: NDArray[Any]) -> pa.Array:
    """A vector as a column with null for NaN, or a matrix as a list column."""
    if values.ndim == 1:
        return pa.array(values, from_pandas=True)
    return ragged(values.ravel(), np.arange(len(values) + 1) * values.shape[1])


def histories_of(levels: pa.ChunkedArray, n_levels: int) -> Histories:
    """The histories in a list column of levels."""
    lists = levels.combine_chunks()
    offsets = lists.offsets.to_numpy()
    return Histories(lists.flatten().to_numpy(), offsets - offsets[0], n_levels)

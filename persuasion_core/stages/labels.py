"""Choosing each item's one category and title."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

UNCATEGORISED = "uncategorised"
FROM_METADATA, FROM_COLUMN, FROM_FILE_NAME = 0, 1, 2  # the lower wins


class Coded(NamedTuple):
    """A column of text as its distinct values in order, and each row's place among them (-1 for null)."""

    values: pa.Array
    codes: NDArray[np.int32]


def coded(column: pa.ChunkedArray) -> Coded:
    """Encode a column of strings, or of dictionaries of them."""
    if column.null_count == len(column):
        return Coded(pa.array([], pa.string()), np.full(len(column), -1, np.int32))
    encoded = column.dictionary_encode().combine_chunks()
    order = pc.sort_indices(encoded.dictionary).to_numpy()
    place = np.full(len(order) + 1, -1, np.int32)
    place[order] = np.arange(len(order))
    return Coded(encoded.dictionary.take(order), place[encoded.indices.fill_null(-1).to_numpy()])


def choose_label(
    item: NDArray[np.int32], n_items: int, labels: Coded, authority: NDArray[np.uint8]
) -> pa.Array:
    """Each item's label: from the best authority, then the commonest, then the first. Null if none."""
    given = labels.codes >= 0
    votes = (
        (item[given].astype(np.int64) << 33) | (authority[given].astype(np.int64) << 31) | labels.codes[given]
    )
    votes, counts = np.unique(votes, return_counts=True)
    votes = votes[np.lexsort([-counts, votes >> 31])]
    items, first = np.unique(votes >> 33, return_index=True)
    choice = np.full(n_items, -1)
    choice[items] = votes[first] & (2**31 - 1)
    return labels.values.take(pa.array(choice, mask=choice < 0))

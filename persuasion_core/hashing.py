"""64-bit hashes of ids and of integers. Samples and the order of ties follow them, so none may change."""

import hashlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.jit import kernel

# The multipliers of the SplitMix64 finaliser (Steele, Lea and Flood 2014).
_FIRST, _SECOND = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def fingerprint(strings: pa.Array | pa.ChunkedArray, salt: bytes) -> NDArray[np.uint64]:
    """A hash of each string's bytes, the same on every machine. A null counts as an empty string."""
    hashes = np.empty(len(strings), np.uint64)
    seed = np.frombuffer(hashlib.blake2b(salt, digest_size=8).digest(), "<u8")[0]
    done = 0
    for chunk in strings.chunks if isinstance(strings, pa.ChunkedArray) else [strings]:
        if len(chunk):
            values = chunk.cast(pa.binary())
            values = values.fill_null(b"") if values.null_count else values
            _, offsets, data = values.buffers()
            bounds = np.frombuffer(offsets, np.uint32, len(values) + 1, 4 * values.offset)
            content = np.frombuffer(data or b"", np.uint8)
            bounds.flags.writeable = content.flags.writeable = False
            _hash(content, bounds, seed, hashes[done : done + len(values)])
            done += len(values)
    return hashes


def mix(*columns: NDArray) -> NDArray[np.uint64]:
    """One hash of each row of these integer columns."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        hashes ^= column.view(np.uint64) if column.itemsize == 8 else column
        hashes *= _FIRST
        hashes ^= hashes >> np.uint64(29)
    return hashes


def scatter(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    """Map integers one to one, to bits that pass for random ones. `mix` is quicker, and only tells apart."""
    values = values ^ (values >> np.uint64(30))
    values *= _FIRST
    values ^= values >> np.uint64(27)
    values *= _SECOND
    values ^= values >> np.uint64(31)
    return values


@kernel
def _hash(
    data: NDArray[np.uint8], bounds: NDArray[np.uint32], seed: np.uint64, hashes: NDArray[np.uint64]
) -> None:
    for row in range(len(hashes)):
        state = seed
        for at in range(bounds[row], bounds[row + 1]):
            # The rotation brings the well-mixed high bits back under the next multiplication.
            state = (state ^ data[at]) * _FIRST
            state = (state << np.uint64(27)) | (state >> np.uint64(37))
        state = (state ^ (state >> np.uint64(30))) * _FIRST
        state = (state ^ (state >> np.uint64(27))) * _SECOND
        hashes[row] = state ^ (state >> np.uint64(31))

"""What a bucket's ratings show about how they were read: placeholder names, overlaps and constant ratings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.hashing import mix
from persuasion_core.ingest.rows import SECOND

Counts = dict[str, NDArray[np.int64]]  # for each item

_CROWD = 10  # a real reviewer may rate an item several times, once for each of its variants
_STEADY = 5  # fewer ratings than this may well agree


def crowded(
    item_hash: NDArray[np.uint64],
    reviewer: NDArray[np.uint64],
    time: NDArray[np.int64],
    level: NDArray[np.int8],
) -> NDArray[np.bool_]:
    """The rows whose reviewer gave the item many different ratings, and so stands for many people."""
    pair, found = mix(item_hash, reviewer), np.zeros(len(reviewer), bool)
    rows = np.flatnonzero(_among(pair, _frequent(pair[reviewer != 0])))
    _, distinct = np.unique(mix(pair[rows], time[rows], level[rows].view(np.uint8)), return_index=True)
    found[rows] = _among(pair[rows], _frequent(pair[rows[distinct]]))
    return found


def occurrences(*columns: NDArray) -> NDArray[np.uint64]:
    """1 for the first of each set of equal rows, 2 for the second, and so on."""
    identity = mix(*columns)
    order, numbers = np.argsort(identity), np.empty(len(identity), np.uint64)
    numbers[order] = 1 + np.arange(len(order)) - np.searchsorted(identity[order], identity[order])
    return numbers


def overlaps(
    item: NDArray[np.int32],
    source: NDArray[np.int32],
    time: NDArray[np.int64],
    level: NDArray[np.int8],
    items: int,
) -> Counts:
    """Pairs of a row and another file that covers its item and time, and those in which it has the row too.

    Overlapping exports make the two counts equal. Parts of one export share a rating only by chance.
    """
    place = (item.astype(np.int64) << 34) + time // SECOND + 2**32
    rows = pa.table({"item": item, "source": source, "place": place, "level": level})
    spans = rows.group_by(["item", "source"]).aggregate(
        [("place", "min"), ("place", "max"), ([], "count_all")]
    )
    ordered = np.sort(place)
    within = np.searchsorted(ordered, spans["place_max"], "right") - np.searchsorted(
        ordered, spans["place_min"]
    )
    cells = rows.group_by(["place", "level", "source"]).aggregate([([], "count_all")])
    alike = cells.group_by(["place", "level", "count_all"]).aggregate([("source", "count")])
    places, size, files = (alike[name].to_numpy() for name in ("place", "count_all", "source_count"))
    return {
        "covered": np.bincount(spans["item"], within - spans["count_all"].to_numpy(), items).astype(np.int64),
        "twins": np.bincount(places >> 34, size * files * (files - 1), items).astype(np.int64),
    }


def steadiness(level: NDArray[np.int8], offsets: NDArray[np.int64], top: int) -> Counts:
    """The items whose ratings differ, and those whose ratings agree on less than the best."""
    sizes = np.diff(offsets)
    sums, squares = (
        np.diff(np.append(0, np.cumsum(x, dtype=np.int64))[offsets]) for x in (level, level * level)
    )
    enough, varied = sizes >= _STEADY, squares * sizes != sums * sums
    return {"varied": 1 * (enough & varied), "steady": 1 * (enough & ~varied & (sums < top * sizes))}


def _frequent(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    ordered = np.sort(values)
    return ordered[_CROWD - 1 :][ordered[_CROWD - 1 :] == ordered[: 1 - _CROWD]]


def _among(values: NDArray[np.uint64], chosen: NDArray[np.uint64]) -> NDArray[np.bool_]:
    if not len(chosen):
        return np.zeros(len(values), bool)
    return pc.is_in(pa.array(values), pa.array(chosen)).to_numpy(zero_copy_only=False)

"""The items worth a look: the most overrated, the most underrated and the strongest cascades."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.lake.lake import Lake
from persuasion_core.report.packing import by_column
from persuasion_core.report.stretches import stretch_means

# With fewer, the largest gaps are those of items that happened to get one angry review.
MIN_RATINGS = 10
_OVERALL, _EACH, _ALL_CATEGORIES_TOGETHER = 100, 50, 3000  # places in a list
_STRETCHES, _VISIBLE = 24, 0.005
_COLUMNS = [
    *("item_id", "category", "title", "n_ratings", "extrinsic_score", "score_gap"),
    *("intrinsic_score", "intrinsic_low", "intrinsic_high"),
    *("gamma", "gamma_low", "gamma_high", "gamma_shrunk", "gamma_significant", "cascade_status"),
]


def item_lists(lake: Lake, categories: Sequence[str]) -> dict[str, Any]:
    """The listed `items`, and for each list their places in it: `overall`, and in `each` of `categories`."""
    items = lake.arrow("items", _COLUMNS, pc.field("n_ratings") >= MIN_RATINGS)
    names = pa.array(categories, pa.string())
    category = pc.index_in(items["category"], names).fill_null(len(names)).to_numpy()
    each = min(_EACH, _ALL_CATEGORIES_TOGETHER // len(names))
    lists = {name: _leaders(key, category, len(names), each) for name, key in _sort_keys(items).items()}
    listed = np.unique(np.concatenate([rows for leaders in lists.values() for rows in leaders]))
    items = items.take(listed)
    packed: dict[str, Any] = {"items": by_column(items) | {"means": _histories(lake, items["item_id"])}}
    for name, leaders in lists.items():
        overall, *others = (np.searchsorted(listed, rows).tolist() for rows in leaders)
        packed[name] = {"overall": overall, "each": others}
    return packed


def _sort_keys(items: pa.Table) -> dict[str, NDArray[np.float64]]:
    """Higher leads, and NaN is not listed. Whatever is clear of the noise leads whatever is not."""
    score, gap, low, high, gamma, significant = (
        items[name].to_numpy()
        for name in (
            *("intrinsic_score", "score_gap", "intrinsic_low", "intrinsic_high"),
            *("gamma_shrunk", "gamma_significant"),
        )
    )
    # An interval is short on the side of the scale's end, which alone would favour a few perfect ratings.
    margin = np.maximum(np.where(gap > 0, high - score, score - low), (high - low) / 2)
    beyond = abs(gap) - margin
    size = np.where(beyond > 0, beyond, beyond / np.maximum(margin, _VISIBLE))
    fitted = pc.equal(items["cascade_status"], "fitted").to_numpy()
    return {
        "overrated": np.where(gap >= _VISIBLE, size, np.nan),
        "underrated": np.where(gap <= -_VISIBLE, size, np.nan),
        "cascades": np.where(fitted & (gamma >= _VISIBLE), gamma + significant, np.nan),
    }


def _leaders(
    key: NDArray[np.float64], category: NDArray[np.int32], n_categories: int, each: int
) -> list[NDArray[np.int64]]:
    """The leading rows overall, and then those of each category."""
    rows = np.flatnonzero(~np.isnan(key))
    rows = rows[np.argsort(-key[rows], kind="stable")]
    grouped = rows[np.argsort(category[rows], kind="stable")]
    groups = np.split(grouped, np.searchsorted(category[grouped], np.arange(1, n_categories + 1)))
    return [rows[:_OVERALL], *(group[:each] for group in groups[:n_categories])]


def _histories(lake: Lake, ids: pa.ChunkedArray) -> list[list[float]]:
    found = lake.arrow("sequences", ["item_id", "ratings"], pc.field("item_id").isin(ids.combine_chunks()))
    ratings = found["ratings"].take(pc.index_in(ids, found["item_id"]))
    return [stretch_means(item.values.to_numpy(), _STRETCHES).round(2).tolist() for item in ratings]

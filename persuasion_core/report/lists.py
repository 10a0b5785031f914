"""The page's lists of items, and which items the page holds."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.lake.lake import Lake
from persuasion_core.report import reasons, timeline
from persuasion_core.report.packing import by_column
from persuasion_core.report.words import GAP_PARTS

MAX_HELD = 20_000
_OVERALL, _EACH, _ALL_CATEGORIES_TOGETHER = 100, 50, 3000  # places that a list is sure of
_SHOWN = [
    *("item_id", "title", "n_ratings", "intrinsic_low", "intrinsic_high"),
    *("ranking_score", "ranking_low", "ranking_high", "rank_in_category"),
]
_COLUMNS = [*reasons.COLUMNS, *_SHOWN, "category", "gamma_shrunk", "gamma_significant"]


class Lists:
    """Every item of a run, and its place in each list. `categories` names all of the run's."""

    def __init__(self, lake: Lake, categories: Sequence[str]) -> None:
        self._lake, self._n_categories = lake, len(categories)
        self._items = items = lake.arrow("items", list(dict.fromkeys(_COLUMNS)))
        self._category = pc.index_in(items["category"], pa.array(categories, pa.string())).to_numpy()
        self._judged = items["n_ratings"].to_numpy() >= reasons.MIN_RATINGS
        self._standing = reasons.standing(items, lake.commit.scale)
        score, plain = (items[name].to_numpy() for name in ("ranking_score", "extrinsic_score"))
        gap = reasons.rounded_parts(items)["score_gap"]  # as it is printed, so that a list reads in order
        changed, cascades = items["changed_since"].is_valid(), items["gamma_significant"].fill_null(False)
        # Higher leads, and NaN is not listed.
        self._keys = {
            "overrated": np.where(self._standing > 0, gap, np.nan),
            "underrated": np.where(self._standing < 0, -gap, np.nan),
            "best": score,
            "shifted": np.where(changed.to_numpy(), abs(score - plain), np.nan),
            "cascades": np.where(cascades.to_numpy(), items["gamma_shrunk"].to_numpy(), np.nan),
        }

    def tallies(self) -> dict[str, NDArray[np.int64]]:
        """For each category, the length of each list, and how many misleading scores each part explains."""
        chosen = {name: ~np.isnan(key) for name, key in self._keys.items()}
        off, largest = chosen["overrated"] | chosen["underrated"], reasons.largest_part(self._items)
        chosen |= {part: off & (largest == place) for place, part in enumerate(GAP_PARTS)}
        chosen |= {"items": np.ones(len(off), bool), "judged": self._judged}
        return {
            name: np.bincount(self._category[rows], minlength=self._n_categories)
            for name, rows in chosen.items()
        }

    def held(self, wanted: Sequence[str]) -> Held:
        """Up to `MAX_HELD` items: the `wanted` ids, the leaders of each list, and then the most rated."""
        each = min(_EACH, _ALL_CATEGORIES_TOGETHER // self._n_categories)
        priority = self._items["n_ratings"].to_numpy().astype(np.float64)
        first = priority.max()
        for key in self._keys.values():
            priority[_leaders(key, self._category, each)] += first
        priority[pc.is_in(self._items["item_id"], pa.array(wanted, pa.string())).to_numpy()] = np.inf
        rows = np.argsort(-priority, kind="stable")[:MAX_HELD]
        items = self._items.take(rows)
        shown = {name: items[name] for name in _SHOWN} | reasons.rounded_parts(items)
        shown |= {
            "category": self._category[rows],
            "standing": self._standing[rows],
            "reason": reasons.Reasons(self._lake).of(items).dictionary_encode(),  # so that it is not cut
            "gamma": pa.array(self._keys["cascades"][rows], from_pandas=True),
        }
        return Held(self._lake, pa.table(shown), {name: key[rows] for name, key in self._keys.items()})


class Held:
    """The items that the page may hold, most wanted first, with their ratings."""

    def __init__(self, lake: Lake, items: pa.Table, keys: dict[str, NDArray[np.float64]]) -> None:
        self.items, self._keys, self._scale = items, keys, lake.commit.scale
        ids = items["item_id"].combine_chunks()
        found = lake.arrow("sequences", where=pc.field("item_id").isin(ids))
        self.sequences = found.take(pc.index_in(ids, found["item_id"]))
        times = self.sequences["times"].combine_chunks()
        days, offsets = timeline.day_of(times.values), times.offsets.to_numpy()
        self.lives = days[offsets[:-1]], days[offsets[1:] - 1]  # each item's first and last day

    def packed(self, count: int, n_periods: int) -> dict[str, Any]:
        """The first `count` items with their histories in `n_periods`, and each list as places among them."""
        first, last = (days[:count] for days in self.lives)
        history = timeline.periods(self.sequences[:count], first, last, n_periods, self._scale)
        lists = {name: _in_order(key[:count]).tolist() for name, key in self._keys.items()}
        return {"items": by_column(self.items[:count]), "histories": history, "lists": lists}


def _in_order(key: NDArray[np.float64]) -> NDArray[np.int64]:
    rows = np.flatnonzero(~np.isnan(key))
    return rows[np.argsort(-key[rows], kind="stable")]


def _leaders(key: NDArray[np.float64], category: NDArray[np.int32], each: int) -> NDArray[np.int64]:
    """The leading rows overall, and those of each category."""
    rows = _in_order(key)
    grouped = rows[np.argsort(category[rows].astype(np.int16), kind="stable")]
    place = np.arange(len(grouped)) - np.searchsorted(category[grouped], category[grouped])
    return np.union1d(rows[:_OVERALL], grouped[place < each])

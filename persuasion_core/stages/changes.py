"""The table `changes`: how this run's items differ from the previous run's."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.hashing import scatter
from persuasion_core.lake.tables import CHANGES, ITEMS
from persuasion_core.stages.frames import BUCKET

# An item's own ratings were edited if any of these differs.
_OWN = ("counts", "first_time", "last_time")
_NAMES = (
    *("item_id", "category", "title", "n_ratings", "n_set_aside", *_OWN),
    *("intrinsic_score", "ranking_score", "gap_reviewers", "rank_in_category"),
)
# One row an item: what is compared of either run's `items`.
COMPARED = pa.schema([BUCKET, *(field for field in ITEMS.schema if field.name in _NAMES)])
_NONE = COMPARED.empty_table()
_TOP_RANKS = 10


class _Pairs:
    """Each item's columns in both runs. A number that a run lacks is NaN."""

    def __init__(self, before: pa.Table, after: pa.Table) -> None:
        self.rows = _joinable(after).join(
            _joinable(before), "item_id", join_type="full outer", right_suffix="_before", use_threads=False
        )

    def before(self, name: str) -> NDArray[Any]:
        return self.after(f"{name}_before")

    def after(self, name: str) -> NDArray[Any]:
        if name not in self.rows.column_names:
            return np.full(len(self.rows), np.nan)
        return np.asarray(self.rows[name].to_numpy())

    def move(self, name: str) -> NDArray[np.float64]:
        """How far a score moved, either way. It is 0 unless both runs have the score."""
        return np.nan_to_num(np.abs(self.after(name) - self.before(name)))

    def growth(self, name: str) -> NDArray[np.float64]:
        """How much a count rose."""
        return np.nan_to_num(self.after(name)) - np.nan_to_num(self.before(name))

    def differs(self, name: str) -> NDArray[np.bool_]:
        return np.asarray(pc.not_equal(self.rows[name], self.rows[f"{name}_before"]).fill_null(False))


def changes_table(*, before: pa.Table = _NONE, after: pa.Table = _NONE, threshold: float) -> pa.Table:
    """A bucket's rows of `changes`, from both runs' COMPARED."""
    pairs = _Pairs(before, after)
    both, move = pairs.rows, np.maximum(pairs.move("intrinsic_score"), pairs.move("ranking_score"))
    changes = CHANGES.build(
        {
            "item_id": both["item_id"],
            "category": pc.coalesce(both["category"], both["category_before"]),
            "title": pc.coalesce(both["title"], both["title_before"]),
            "change": _first_that_holds(_kinds(pairs, move > threshold)),
            "cause": _first_that_holds(_causes(pairs, move, threshold)),
            "score_before": both["intrinsic_score_before"],
            "score_after": both["intrinsic_score"],
            "ratings_before": both["n_ratings_before"].fill_null(0),
            "ratings_after": both["n_ratings"].fill_null(0),
            "ranking_before": both["ranking_score_before"],
            "ranking_after": both["ranking_score"],
            "rank_before": both["rank_in_category_before"],
            "rank_after": both["rank_in_category"],
            "category_before": both["category_before"],
        }
    )
    return changes.filter(changes["change"].is_valid()).sort_by("item_id")


def _kinds(pairs: _Pairs, moved: NDArray[np.bool_]) -> dict[str, NDArray[np.bool_]]:
    # Nearly every rank shifts a little each night, so only a shift that a visitor would see is listed.
    better, worse = np.sort([pairs.before("rank_in_category"), pairs.after("rank_in_category")], axis=0)
    return {
        "new": np.isnan(pairs.before("n_ratings")),
        "gone": np.isnan(pairs.after("n_ratings")),
        "recategorised": pairs.differs("category"),
        "moved": moved,
        "set_aside": pairs.growth("n_set_aside") != 0,
        "reranked": (worse > better) & ((better <= _TOP_RANKS) | (worse >= 2 * better)),
    }


def _causes(pairs: _Pairs, move: NDArray[np.float64], threshold: float) -> dict[str, NDArray[np.bool_]]:
    added, put_aside = pairs.growth("n_ratings"), pairs.growth("n_set_aside")
    in_both = ~np.isnan(pairs.before("n_ratings") + pairs.after("n_ratings"))
    return {
        "category": pairs.differs("category"),
        "incidents": in_both & (put_aside != 0) & (2 * np.abs(put_aside) >= np.abs(added)),
        "new_ratings": added > 0,
        "removed_ratings": added < 0,
        "edited_ratings": np.any([pairs.differs(name) for name in _OWN], axis=0),
        "other_items": move <= threshold,
        "reviewers": 2 * pairs.move("gap_reviewers") >= move,
        "category_model": np.ones(len(move), bool),
    }


def _first_that_holds(cases: dict[str, NDArray[np.bool_]]) -> pa.Array:
    """For each row, the name of the first case that holds, or null."""
    return pa.array([*cases, None]).take(np.select(list(cases.values()), range(len(cases)), len(cases)))


def _joinable(items: pa.Table) -> pa.Table:
    """Arrow's join carries no lists, so `counts` becomes a hash."""
    counts = items["counts"].combine_chunks().flatten().to_numpy().astype(np.uint64)
    counts = counts.reshape(len(items), -1 if len(items) else 0)
    hashes = counts @ scatter(np.arange(1, counts.shape[1] + 1, dtype=np.uint64))
    return items.drop_columns("counts").append_column("counts", pa.array(hashes))

"""The table `changes`: how this run's items differ from the previous run's."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.ordering import mix
from persuasion_core.lake.tables import CHANGES
from persuasion_core.scale import Scale
from persuasion_core.stages.frames import COMPARED
from persuasion_core.stages.items import on_scale

# An item's own ratings were edited if any of these differs.
_OWN = ("counts", "first_time", "last_time")
_NONE = COMPARED.empty_table()


def changes_table(
    *, previous: pa.Table = _NONE, scored: pa.Table = _NONE, scale: Scale, threshold: float
) -> pa.Table:
    """A bucket's rows of `changes`, from the columns COMPARED of the previous `items` and of SCORED."""
    before, after = _joinable(previous), _joinable(on_scale(scored, scale))
    both = after.join(before, "item_id", join_type="full outer", right_suffix="_before", use_threads=False)

    def now_and_then(name: str) -> tuple[np.ndarray, np.ndarray]:
        return both[name].to_numpy(), both[f"{name}_before"].to_numpy()

    score, old_score = now_and_then("intrinsic_score")
    ratings, old_ratings = (np.nan_to_num(count) for count in now_and_then("n_ratings"))
    edited = np.any([np.not_equal(*now_and_then(name)) for name in _OWN], axis=0)
    change = np.select([old_ratings == 0, ratings == 0], [0, 1], 2)
    cause = np.select([ratings > old_ratings, ratings < old_ratings, edited], [0, 1, 2], 3)
    changes = CHANGES.build(
        {
            "item_id": both["item_id"],
            "category": pc.coalesce(both["category"], both["category_before"]),
            "title": pc.coalesce(both["title"], both["title_before"]),
            "change": pa.array(["new", "gone", "moved"]).take(change),
            "cause": pa.array(["new_ratings", "removed_ratings", "edited_ratings", "category_model"]).take(
                cause
            ),
            "score_before": old_score,
            "score_after": score,
            "ratings_before": old_ratings.astype(np.int64),
            "ratings_after": ratings.astype(np.int64),
        }
    )
    listed = (change != 2) | (np.abs(score - old_score) > threshold)
    return changes.filter(listed).sort_by("item_id")


def _joinable(items: pa.Table) -> pa.Table:
    """Arrow's join carries no lists, so `counts` becomes a hash that a float can hold."""
    counts = items["counts"].combine_chunks().flatten().to_numpy().astype(np.uint64)
    counts = counts.reshape(len(items), -1 if len(items) else 0)
    hashes = counts @ mix(np.arange(1, counts.shape[1] + 1, dtype=np.uint64)) >> 11
    return items.drop_columns("counts").append_column("counts", pa.array(hashes.astype(np.float64)))

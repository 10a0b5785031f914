"""The table `changes`: how this run's items differ from the previous run's."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.ordering import mix
from persuasion_core.lake.tables import CHANGES, ITEMS
from persuasion_core.pipeline.flow import Packet, rows_of

# An item's own ratings were edited if any of these differs.
_OWN = ("counts", "first_time", "last_time")
COMPARED = ["item_id", "category", "title", "n_ratings", *_OWN, "intrinsic_score"]
_SCHEMA = pa.schema([ITEMS.schema.field(name) for name in COMPARED])


def compare(packets: Iterable[Packet], threshold: float) -> Iterator[Packet]:
    """A step that takes one bucket's `previous` and `current` items."""
    packets = [packet._replace(rows=packet.rows.cast(_SCHEMA)) for packet in packets]
    before, after = (
        _joinable(rows_of(packets, kind) or _SCHEMA.empty_table()) for kind in ("previous", "current")
    )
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
    yield Packet("changes", packets[0].key, changes.filter(listed).sort_by("item_id"))


def _joinable(items: pa.Table) -> pa.Table:
    """Arrow's join carries no lists, so `counts` becomes a hash that a float can hold."""
    counts = items["counts"].combine_chunks().flatten().to_numpy().astype(np.uint64)
    counts = counts.reshape(len(items), -1 if len(items) else 0)
    hashes = counts @ mix(np.arange(1, counts.shape[1] + 1, dtype=np.uint64)) >> 11
    return items.set_column(COMPARED.index("counts"), "counts", pa.array(hashes.astype(np.float64)))

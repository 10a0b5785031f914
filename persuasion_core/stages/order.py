"""From a bucket's parsed rows to its items' ordered ratings."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.histories import offsets_of
from persuasion_core.ingest.review import settle
from persuasion_core.ingest.rows import METADATA, WEAK_CATEGORY
from persuasion_core.stages import labels, signs
from persuasion_core.stages.buckets import item_hashes
from persuasion_core.stages.frames import RATINGS, SEQUENCES, build
from persuasion_core.stages.lists import ragged
from persuasion_core.stages.ordering import order_ratings
from persuasion_core.stages.repeats import Repeats, find_repeats
from persuasion_core.stages.rules import Rules

_OVERLAP_SAMPLE = 2_000_000  # about how many ratings are searched for overlaps


def order(ratings: pa.Table, rules: Rules) -> pa.Table:
    """RATINGS to SEQUENCES: drop repeats, choose each item's labels, and put its ratings in time order."""
    rows = _in_use(ratings, rules)
    if not len(rows):
        return SEQUENCES.empty_table()
    ids, item = labels.coded(rows["item_id"])
    category, title, hashes = labels.coded(rows["category"]), labels.coded(rows["title"]), item_hashes(ids)
    source, value, flags, reviewer = (rows[c].to_numpy() for c in ("source", "value", "flags", "reviewer"))
    level, time = settle(
        rules.reading, source, value, rows["time"].to_numpy(), rows["other_time"].to_numpy(), flags
    )
    is_metadata = flags & METADATA != 0
    usable = (level >= 0) & ~is_metadata
    kept, later = usable & (time < rules.cutoff), usable & (time >= rules.cutoff)
    item_hash = hashes[item]
    crowd = signs.crowded(item_hash, reviewer * kept, time, level)
    reviewer = reviewer * ~crowd
    key = np.where((review := rows["review"].to_numpy()) != 0, review, reviewer) * kept
    overlaps = _overlaps(key, kept, item, hashes, source, time, level, rules)
    details = [category.codes, title.codes, flags, reviewer]
    repeats = _repeats(rows, key, item_hash, reviewer, time, level, details, rules)
    kept[repeats.repeats] = False

    for coded in (category, title):
        coded.codes[~(kept | is_metadata)] = -1
    authority = np.where(is_metadata, np.uint8(labels.FROM_METADATA), np.uint8(labels.FROM_COLUMN))
    titles = labels.choose_label(item, len(ids), title, authority)
    authority[flags & WEAK_CATEGORY != 0] = labels.FROM_FILE_NAME
    categories = labels.choose_label(item, len(ids), category, authority).fill_null(labels.UNCATEGORISED)

    chosen = np.flatnonzero(kept)
    chosen = chosen[order_ratings(item[kept], hashes, time[kept], level[kept], reviewer[kept], rules.seed)]
    counted = {"n_ratings": kept, "later": later, "metadata": is_metadata, "crowd": crowd} | repeats._asdict()
    counts = {name: np.bincount(item[which], minlength=len(ids)) for name, which in counted.items()}
    history = {"levels": level.view(np.uint8), "times": time, "reviewers": reviewer}
    offsets = offsets_of(counts["n_ratings"])
    lists = {name: ragged(values[chosen], offsets) for name, values in history.items()}
    counts |= overlaps | signs.steadiness(level[chosen], offsets, rules.reading.scale.levels - 1)
    items = {"item_id": ids, "category": categories, "title": titles, "hash": hashes}
    items["rounding"] = np.zeros(len(ids))
    if rules.reading.grading.grouped or rules.reading.grading.halves:
        # Sums of whole numbers do not depend on the order of the rows.
        lost = np.rint((rules.reading.grading.exact(value[kept]) - level[kept]).astype(np.float64) * 2**24)
        items["rounding"] = np.bincount(item[kept], lost, len(ids)) / 2**24 / counts["n_ratings"].clip(1)
    return build(SEQUENCES, {"bucket": rows["bucket"][0].as_py()} | items | lists | counts)


def rated(sequences: pa.Table) -> pa.Table:
    """The items that have a rating."""
    has_any = sequences["n_ratings"].to_numpy() > 0
    return sequences if has_any.all() else sequences.filter(has_any)


def _in_use(ratings: pa.Table, rules: Rules) -> pa.Table:
    """The rows of the run's inputs, less copies, with each one's `source` and every column filled in."""
    rows = pa.concat_tables([ratings, RATINGS.empty_table()], promote_options="default")
    source = pc.index_in(rows["origin"], pa.array(rules.origins)).fill_null(-1).to_numpy()
    used = np.append(rules.reading.used, False)[source]
    columns = dict(zip(rows.column_names, rows.columns, strict=True)) | {"source": source}
    columns |= {name: rows[name].fill_null(0) for name in ("reviewer", "review")}
    columns |= {name: pc.coalesce(rows[name], rows["time"]) for name in ("version", "other_time")}
    return pa.table(columns) if used.all() else pa.table(columns).filter(used)


def _overlaps(
    key: NDArray[np.uint64],
    kept: NDArray[np.bool_],
    item: NDArray[np.int32],
    hashes: NDArray[np.uint64],
    source: NDArray[np.int32],
    time: NDArray[np.int64],
    level: NDArray[np.int8],
    rules: Rules,
) -> signs.Counts:
    """Count the signs that files share rows without ids or, if the user says so, give those rows a `key`."""
    overlap, rows = rules.reading.settings.overlap, np.flatnonzero(kept & (key == 0))
    if overlap:
        key[rows] = signs.occurrences(
            hashes[item[rows]], time[rows], level[rows].view(np.uint8), source[rows].view(np.uint32)
        )
    is_sampled = hashes % np.uint64(1 + rules.rows // _OVERLAP_SAMPLE) == 0
    rows = rows[is_sampled[item[rows]]] if overlap is None and len(rules.origins) > 1 else rows[:0]
    counts = signs.overlaps(item[rows], source[rows], time[rows], level[rows], len(hashes))
    return {name: found * (1 + rules.rows // _OVERLAP_SAMPLE) for name, found in counts.items()}


def _repeats(
    rows: pa.Table,
    key: NDArray[np.uint64],
    item_hash: NDArray[np.uint64],
    reviewer: NDArray[np.uint64],
    time: NDArray[np.int64],
    level: NDArray[np.int8],
    details: list[NDArray[np.integer]],
    rules: Rules,
) -> Repeats:
    version = rows["version"].to_numpy()
    version = np.where(version == rows["time"].to_numpy(), time, version)
    # As of a past day, a version written by then wins. Failing that, the first one after it.
    version = np.where(version < rules.cutoff, version, -(2**62) - version)
    has_id = rows["review"].to_numpy() != 0
    file_rank = rules.file_ranks[rows["source"].to_numpy()]
    return find_repeats(item_hash, key, has_id, reviewer, time, level, version, file_rank, details)

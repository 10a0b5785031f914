"""The table `incidents`."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.incidents.columns import DECISIONS, STATUSES
from persuasion_core.incidents.find import UNDECIDED
from persuasion_core.lake import tables
from persuasion_core.reviewers.evidence import linked_items
from persuasion_core.scale import Scale
from persuasion_core.stages.incident_ids import fresh_ids
from persuasion_core.stages.lists import ragged
from persuasion_core.stages.set_aside import Marked


def incidents_table(scored: pa.Table) -> pa.Table:
    """The column `incidents` of SCORED, to the rows of that table."""
    return pa.Table.from_struct_array(pc.list_flatten(scored["incidents"]).combine_chunks())


def incidents_of(items: pa.Table, marked: Marked, records: pa.Table | None, scale: Scale) -> pa.Array:
    """For each of a bucket's rated items, the list of its rows of `incidents`."""
    rows = _rows(items, marked, records, scale).to_struct_array().combine_chunks()
    return ragged(rows, np.searchsorted(marked.incidents.item, np.arange(len(items) + 1)))


def _rows(items: pa.Table, marked: Marked, records: pa.Table | None, scale: Scale) -> pa.Table:
    ratings, found, aside = marked
    item_ids, starts = items["item_id"].take(found.item), pa.array(ratings.times[found.first], tables.TIME)
    spans = list(zip(found.first, found.first + found.n_ratings, strict=True))
    lengths, totals = ratings.histories.lengths[found.item], ratings.histories.totals()[found.item]
    return tables.INCIDENTS.build(
        {
            "item_id": item_ids,
            "category": items["category"].take(found.item),
            "incident_id": fresh_ids(item_ids.to_pylist(), starts.to_pylist()),
            "new": np.ones(len(starts), bool),
            "start": starts,
            "end": ratings.times[found.first + found.n_ratings - 1],
            "direction": pa.array(["down", "up"]).take((found.mean_inside > found.mean_outside).astype(int)),
            "status": pa.array(STATUSES).take(found.status),
            "decision": pa.array(DECISIONS).take(pa.array(found.decision, mask=found.decision == UNDECIDED)),
            "n_ratings": found.n_ratings,
            "n_set_aside": [int(aside[first:stop].sum()) for first, stop in spans],
            "n_expected": found.n_expected,
            "mean_inside": scale.from_levels(found.mean_inside),
            "mean_outside": scale.from_levels(found.mean_outside),
            "evidence": found.evidence,
            "score_with": scale.from_levels(totals / lengths),
            "score_without": scale.from_levels(
                (totals - found.n_ratings * found.mean_inside) / (lengths - found.n_ratings)
            ),
            **_reviewer_evidence(spans, len(aside), records),
        }
    )


def _reviewer_evidence(spans: list[tuple[int, int]], size: int, records: pa.Table | None) -> dict[str, Any]:
    """What is known of the reviewers in each span of a bucket's `size` ratings."""
    shares: list[float | None] = [None] * len(spans)
    links: list[int | None] = [None] * len(spans)
    if records is not None and spans:
        inside = np.zeros(size, bool)
        for first, stop in spans:
            inside[first:stop] = True
        rows = records.filter(inside[records["place"].to_numpy()]).sort_by("place")
        for number, (first, stop) in enumerate(np.searchsorted(rows["place"].to_numpy(), spans)):
            if first < stop:
                also = rows["also"][first:stop].combine_chunks()
                shares[number] = pc.mean(rows["is_newcomer"][first:stop]).as_py()
                pairs = also.value_parent_indices().to_numpy(), also.flatten().to_numpy()
                links[number] = linked_items(*pairs, stop - first)
    return {"share_first_time": shares, "n_linked_items": links}

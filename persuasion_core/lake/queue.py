"""The incidents that wait for a person to look at them."""

from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.lake.commit import Commit
from persuasion_core.lake.damage import read_files
from persuasion_core.lake.log import Log
from persuasion_core.lake.tables import INCIDENTS

NEW = pc.field("decision").is_null() & pc.field("new")
OPEN = pc.field("decision").is_null() & (pc.field("status") == "open")
WAITING = NEW | OPEN


class Queue(NamedTuple):
    """How many undecided incidents are new and open, how many were asked for, and the worst of those."""

    new: int
    open: int
    total: int
    worst: list[dict[str, Any]]


def worst_first(incidents: pa.Table) -> pa.Table:
    """Rows of `incidents`, by how far each moves its item's plain mean."""
    shift = pc.abs(pc.subtract(incidents["score_with"], incidents["score_without"]))
    keys = pa.table({"shift": shift, "id": incidents["incident_id"]})
    return incidents.take(pc.sort_indices(keys, [("shift", "descending"), ("id", "ascending")]))


def queue_of(log: Log, commit: Commit, wanted: pc.Expression, most: int | None) -> Queue:
    """A run's queue, with up to `most` of the `wanted` incidents."""
    new = still_open = total = 0
    worst = INCIDENTS.schema.empty_table()
    for rows in read_files(log, commit, "incidents"):
        chosen = rows.filter(wanted)
        new, still_open = new + len(rows.filter(NEW)), still_open + len(rows.filter(OPEN))
        total += len(chosen)
        worst = worst_first(pa.concat_tables([worst, chosen], promote_options="default"))[:most]
    return Queue(new, still_open, total, worst.to_pylist())

"""Naming incidents, so that each keeps its id while its first and last days shift from night to night."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from itertools import count
from typing import Any

import pyarrow as pa

from persuasion_core.lake.tables import INCIDENTS
from persuasion_core.stages.frames import BUCKET

# This run's incidents, and what is needed of the previous run's.
FOUND = pa.schema([BUCKET, *INCIDENTS.schema])
KNOWN = pa.schema([BUCKET, *map(INCIDENTS.schema.field, ("item_id", "incident_id", "start", "end"))])
_NONE_FOUND, _NONE_KNOWN = FOUND.empty_table(), KNOWN.empty_table()


def fresh_ids(item_ids: list[str], starts: list[datetime]) -> list[str]:
    """The ids of incidents that no earlier run had."""
    ids: dict[str, None] = {}
    for item_id, start in zip(item_ids, starts, strict=True):
        ids[_free_id(item_id, start, ids)] = None
    return list(ids)


def with_known_ids(*, found: pa.Table = _NONE_FOUND, known: pa.Table = _NONE_KNOWN) -> pa.Table:
    """A bucket's rows of `incidents`. One that shares days with a known one takes its id, and is not new."""
    rows = found.sort_by([(name, "ascending") for name in ("item_id", "start", "end")]).to_pylist()
    earlier = defaultdict(list)
    for old in known.drop_null().to_pylist():
        earlier[old["item_id"]].append(old)
    # Where incidents have merged or split, the pairs that share most days come first.
    pairs = sorted(
        (-days, place, old["incident_id"])
        for place, row in enumerate(rows)
        for old in earlier[row["item_id"]]
        if (days := _shared_days(row, old)) > 0
    )
    inherited: dict[int, str] = {}
    taken: set[str] = set()
    for _, place, old_id in pairs:
        if place not in inherited and old_id not in taken:
            inherited[place] = old_id
            taken.add(old_id)
    taken.update(known["incident_id"].to_pylist())
    for place, row in enumerate(rows):
        row["incident_id"] = inherited.get(place) or _free_id(row["item_id"], row["start"], taken)
        row["new"] = place not in inherited
        taken.add(row["incident_id"])
    return pa.Table.from_pylist(rows, INCIDENTS.schema)


def _shared_days(one: dict[str, Any], other: dict[str, Any]) -> int:
    return int((min(one["end"], other["end"]).date() - max(one["start"], other["start"]).date()).days + 1)


def _free_id(item_id: str, start: datetime, taken: Collection[str]) -> str:
    digests = (hashlib.sha256(f"{attempt} {item_id}".encode()).hexdigest() for attempt in count())
    return next(name for digest in digests if (name := f"{start:%Y%m%d}-{digest[:10]}") not in taken)

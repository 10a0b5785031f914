"""What a run read, what it refused, and what changed since the run before."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.lake.lake import Lake
from persuasion_core.report.packing import by_column

_CHANGES_OF_A_KIND, _EXAMPLES, _FILES = 100, 5, 2000


def changes(lake: Lake) -> tuple[dict[str, int], dict[str, list[Any]]]:
    """How many items are moved, new and gone; and the furthest moved and most rated of them."""
    table = lake.arrow("changes")
    table = table.append_column("move", pc.subtract(table["score_after"], table["score_before"]))
    sizes = {"moved": pc.abs(table["move"]), "new": table["ratings_after"], "gone": table["ratings_before"]}
    counts, listed = {}, []
    for kind, size in sizes.items():
        rows = table.append_column("size", size).filter(pc.field("change") == kind)
        counts[kind] = len(rows)
        order = [("size", "descending"), ("item_id", "ascending")]
        largest = rows.take(pc.select_k_unstable(rows, _CHANGES_OF_A_KIND, order)) if rows else rows
        listed.append(largest.drop_columns("size"))
    return counts, by_column(pa.concat_tables(listed))


def rejects(lake: Lake) -> dict[str, list[Any]]:
    """Each reason for refusing a record, with its count and a few of the offending values."""
    dataset, counts = lake.dataset("rejects"), lake.commit.counts.rejected
    reasons = sorted(counts, key=lambda reason: -counts[reason])
    examples = [by_column(dataset.head(200, filter=pc.field("reason") == reason)) for reason in reasons]
    return {
        "reason": reasons,
        "records": [counts[reason] for reason in reasons],
        "values": [list(dict.fromkeys(found["value"]))[:_EXAMPLES] for found in examples],
        "source": [next(iter(found["source"]), None) for found in examples],
    }


def inputs(lake: Lake) -> dict[str, list[Any]]:
    """The skipped files, and then the inputs from the largest down, as far as there is room."""
    skipped = list(lake.commit.skipped.items())[: _FILES // 2]
    rows: list[tuple[str, str, int | None]] = [(name, f"skipped: {reason}", None) for name, reason in skipped]
    for entry in sorted(lake.commit.inputs, key=lambda entry: -entry.records):
        role = " (metadata)" if entry.role == "metadata" else ""
        rows.append((entry.name, entry.format + role, entry.records))
    return {name: [row[at] for row in rows[:_FILES]] for at, name in enumerate(("name", "format", "records"))}

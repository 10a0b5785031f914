"""What a run read, and what it refused."""

from typing import Any

import pyarrow.compute as pc

from persuasion_core.lake.lake import Lake
from persuasion_core.report.packing import by_column

_EXAMPLES, _FILES = 5, 2000


def totals(lake: Lake) -> list[tuple[str, int]]:
    """The number of records, and then where they all went."""
    commit, counts = lake.commit, lake.commit.counts
    fates = [("Kept", counts.kept), ("Repeats", counts.repeats), ("Rejected", counts.n_rejected)]
    return [
        ("Records", counts.records),
        *fates,
        *([(f"After {commit.as_of}", counts.later)] if commit.as_of else []),
    ]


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

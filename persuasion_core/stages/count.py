"""Making the records add up."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.ingest.doubts import check_counts
from persuasion_core.ingest.review import Reading
from persuasion_core.ingest.rows import ITEM_COUNTS
from persuasion_core.lake.commit import Counts
from persuasion_core.settings import Settings
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import COUNTS, add_up, build
from persuasion_core.stages.sample import window

COUNTED = ("bucket", "category", "n_ratings", *ITEM_COUNTS)


def count(sequences: pa.Table, settings: Settings) -> pa.Table:
    """The columns COUNTED of SEQUENCES, to COUNTS."""
    kept = sequences["n_ratings"].to_numpy()
    columns = {
        "whole": 0,
        "items": np.sign(kept),
        "kept": kept,
        "offered": np.minimum(kept, window(settings)),
        "described": np.sign(kept * sequences["metadata"].to_numpy()),
    }
    return add_up(build(COUNTS, columns | {c: sequences[c] for c in ("category", *ITEM_COUNTS)}), "category")


def account_for(reading: Reading, counts: pa.Table) -> Counts:
    """Where the records went, by the run's COUNTS. Stop unless every one is accounted for."""
    kept, repeats, later = _totals(counts, "kept", "repeats", "later")
    found = Counts(
        reading.records, kept, repeats + reading.copied, later, dict(reading.rejected.most_common())
    )
    if (total := kept + found.repeats + later + found.n_rejected) != found.records:
        raise PersuasionError(f"The inputs hold {found.records:,} records, but {total:,} were accounted for.")
    if not kept:
        raise InputError(f"All {later:,} ratings are later than the as-of day.")
    _doubts(reading, counts)
    return found


def reading_notes(reading: Reading, counts: pa.Table) -> tuple[str, ...]:
    """What a user should know about how the inputs were read and ordered."""
    disputed, metadata, described, items = _totals(counts, "disputed", "metadata", "described", "items")
    notes = [*reading.notes, *_doubts(reading, counts)]
    if disputed:
        notes.append(
            f"Repeats with the same review id and time, but another rating: {disputed:,}. The file "
            "whose name sorts last was believed. A column such as updated_at would settle it."
        )
    if metadata and 2 * described < items:
        notes.append(
            f"The metadata describes only {described:,} of the {items:,} items. "
            "Check that it uses the same ids as the ratings."
        )
    return tuple(notes)


def notes_on(reading: Reading, counts: pa.Table, context: Context) -> tuple[str, ...]:
    """The notes on the reading, and on what its times allow."""
    notes = list(reading_notes(reading, counts))
    if not context.calendar.dated:
        notes.append(
            "The times are not dates to the day, or span under two weeks. So no incident could be looked "
            "for, and the scores have no defence against a rush of planted ratings."
        )
    return tuple(notes)


def _doubts(reading: Reading, counts: pa.Table) -> list[str]:
    names = ("kept", *ITEM_COUNTS)
    return check_counts(reading, dict(zip(names, _totals(counts, *names), strict=True)))


def _totals(counts: pa.Table, *names: str) -> list[int]:
    return [pc.sum(counts[name], min_count=0).as_py() for name in names]

"""The exchange by reviewer: ratings go out to their reviewer's bucket, and come back with their record."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.hashing import scatter
from persuasion_core.histories import DAY, RECORD, offsets_of
from persuasion_core.reviewers import evidence
from persuasion_core.reviewers.model import ReviewerModel
from persuasion_core.reviewers.records import records, residuals
from persuasion_core.stages.buckets import bucket_of, in_id_order
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import BY_REVIEWER, RECORDS, build
from persuasion_core.stages.lists import as_records, ragged, records_in
from persuasion_core.stages.order import rated
from persuasion_core.stages.set_aside import set_aside

SENT_FROM = ("bucket", "item_id", "n_ratings", "levels", "times", "reviewers")
_WHOLE = np.complex128  # as large as a RECORD, which numpy would copy field by field, far more slowly
_WHY_NOT = {
    "no_ids": "The input has no reviewer ids",
    "no_regulars": "Hardly any reviewer rated more than one item",
}


def by_reviewer(sequences: pa.Table, buckets: int, context: Context) -> pa.Table:
    """The columns SENT_FROM of a bucket's SEQUENCES, to BY_REVIEWER: the ratings whose reviewer is known."""
    items = in_id_order(rated(sequences))
    reviewer = pc.list_flatten(items["reviewers"]).to_numpy()
    if not (context.settings.reviewers.enabled and reviewer.any()):
        return BY_REVIEWER.empty_table()
    ratings, incidents, aside = set_aside(items, context)
    residual, mass = np.zeros((2, len(aside)), np.int16)
    residual[~aside], mass[~aside] = residuals(ratings.only(~aside).histories)
    day, (since, until) = (ratings.times // DAY).astype(np.int32), np.zeros((2, len(aside)), np.int32)
    for first, stop in zip(incidents.first, incidents.first + incidents.n_ratings, strict=True):
        since[first:stop], until[first:stop] = day[first], day[stop - 1] + 1
    columns = {
        "bucket": bucket_of(reviewer, buckets),
        "reviewer": reviewer,
        "home": items["bucket"][0].as_py(),
        "item": np.arange(len(items), dtype=np.int32).repeat(ratings.histories.lengths),
        "place": np.arange(len(reviewer), dtype=np.int32),
    }
    rows = build(
        BY_REVIEWER,
        columns | {"residual": residual, "mass": mass, "day": day, "since": since, "until": until},
    )
    return rows if reviewer.all() else rows.filter(reviewer != 0)


def look_up(rows: pa.Table) -> pa.Table:
    """A bucket's BY_REVIEWER to RECORDS."""
    # A block has one home, and its rows are in order. Sorting blocks is far quicker than sorting rows.
    blocks = sorted(rows.to_batches(), key=lambda part: (part["home"][0].as_py(), part["place"][0].as_py()))
    rows = pa.Table.from_batches(blocks)
    item = (rows["home"].to_numpy().astype(np.int64) << 32) + rows["item"].to_numpy()
    reviewer = rows["reviewer"].combine_chunks().dictionary_encode().indices.to_numpy()
    residual, mass, day, since, until = (
        rows[name].to_numpy() for name in ("residual", "mass", "day", "since", "until")
    )
    inside = np.flatnonzero(since < until)
    first_time, sizes = np.zeros(len(rows), bool), np.zeros(len(rows), np.int32)
    first_time[inside], sizes[inside], also = evidence.elsewhere(
        reviewer, item, day, inside, since[inside], until[inside]
    )
    columns = {"record": as_records(records(reviewer, item, residual, mass)), "is_newcomer": first_time}
    columns |= {"bucket": rows["home"], "place": rows["place"], "also": ragged(also, offsets_of(sizes))}
    return build(RECORDS, columns)


def with_records(sequences: pa.Table, records: pa.Table | None) -> pa.Table:
    """A bucket's rated items, with a column `records` if RECORDS came back for any of their ratings."""
    items = in_id_order(rated(sequences))
    if records is None:
        return items
    offsets = offsets_of(items["n_ratings"].to_numpy())
    found = np.zeros(offsets[-1], RECORD)
    found.view(_WHOLE)[records["place"].to_numpy()] = records_in(records["record"]).view(_WHOLE)
    times, levels = (pc.list_flatten(items[name]).to_numpy() for name in ("times", "levels"))
    _settle_ties(found, times, levels, offsets)
    return items.append_column("records", ragged(as_records(found), offsets))


def _settle_ties(
    found: NDArray[np.void], times: NDArray[np.int64], levels: NDArray[np.uint8], offsets: NDArray[np.int64]
) -> None:
    """Equal ratings of one moment stand in the order of their fingerprints, which differ from lake to lake.

    Their records are dealt out again in an order that depends only on the records.
    """
    follows = np.append(False, times[1:] == times[:-1])
    follows[offsets[:-1]] = False
    tied = np.flatnonzero(follows | np.roll(follows, -1))
    alike = (np.cumsum(~follows[tied]) << 4 | levels[tied]) << 28
    draw = scatter((times[tied] + found["tag"][tied]).view(np.uint64)) >> np.uint64(36)
    places, drawn = np.argsort(alike, kind="stable"), np.argsort(alike | draw.view(np.int64))
    found.view(_WHOLE)[tied[places]] = found.view(_WHOLE)[tied[drawn]]


def notes_on_reviewers(fit: ReviewerModel) -> tuple[str, ...]:
    """Why the scores do not allow for reviewers, unless they do or the user said so."""
    why = _WHY_NOT.get(fit.status)
    return (f"{why}, so the scores cannot allow for harsh or first-time reviewers.",) if why else ()

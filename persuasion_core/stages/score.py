"""Fitting every model to each item of a bucket."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.histories import Ratings
from persuasion_core.lake.tables import ITEMS
from persuasion_core.models import MODELS, steps_of
from persuasion_core.settings import Settings
from persuasion_core.stages.context import Context
from persuasion_core.stages.fit import Fit, Fits
from persuasion_core.stages.frames import HISTORY, SCORED, build
from persuasion_core.stages.incidents import incidents_of
from persuasion_core.stages.lists import as_column
from persuasion_core.stages.ranks import rounded_score
from persuasion_core.stages.reviewers import with_records
from persuasion_core.stages.set_aside import set_aside
from persuasion_core.stages.significance import rounded_p_value

_PASSED_ON = ("bucket", "item_id", "category", "title", "n_ratings")
SCORED_FROM = (*_PASSED_ON, "hash", "rounding", *HISTORY.names)


def score(sequences: pa.Table, fits: Fits, context: Context, records: pa.Table | None = None) -> pa.Table:
    """The columns SCORED_FROM of a bucket's SEQUENCES, and its RECORDS, to SCORED."""
    items = with_records(sequences, records)
    if not len(items):
        return SCORED.empty_table()
    marked, index = set_aside(items, context), context.index_of(items)
    ratings, kept = marked.ratings, marked.ratings.only(~marked.aside)
    values = score_models(kept, fits.of_category[index], fits.each, context.settings)
    # The plain mean is that of every rating, so the gap gains a part.
    plain, counted = (part.histories.totals() / part.histories.lengths for part in (ratings, kept))
    values |= {
        "n_set_aside": ratings.histories.lengths - kept.histories.lengths,
        "gap_incidents": plain - counted,
    }
    # Where ratings were grouped into levels, it is still that of the ratings as given.
    rounding = items["rounding"].to_numpy()
    values |= {"extrinsic_score": plain + rounding, "gap_sampling": values["gap_sampling"] + rounding}
    values["score_gap"] = values["extrinsic_score"] - values["intrinsic_score"]
    # Ranks and the false discovery rate are found from counts of rounded values, which stay few.
    values["ranking_score"] = rounded_score(values["ranking_score"])
    values["gamma_p_value"] = rounded_p_value(values["gamma_p_value"])
    offsets = ratings.histories.offsets
    values |= {"index": index, "counts": ratings.histories.counts()}
    values |= {"first_time": ratings.times[offsets[:-1]], "last_time": ratings.times[offsets[1:] - 1]}
    columns = {name: as_column(column) for name, column in values.items() if name in SCORED.names}
    columns |= {c.name: pa.array(c.labels).take(columns[c.name]) for c in ITEMS.columns if c.labels}
    evidence = records if fits.each[0]["reviewers"].is_fitted else None
    columns["incidents"] = incidents_of(items, marked, evidence, context.scale)
    return build(SCORED, columns | {name: items[name] for name in _PASSED_ON})


def score_models(
    ratings: Ratings, index: NDArray[np.int64], fits: Sequence[Fit], settings: Settings
) -> dict[str, NDArray[Any]]:
    """Every model's columns, in levels. Item j is scored by `fits[index[j]]`."""
    values: dict[str, NDArray[Any]] = {}
    for name in MODELS:
        values |= steps_of(name).score(
            ratings, index, [fit[name] for fit in fits], getattr(settings, name), values
        )
    return values

"""Fitting every model to each item of a bucket."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.lake.tables import ITEMS
from persuasion_core.models import MODELS, steps_of
from persuasion_core.stages.context import Context
from persuasion_core.stages.fit import Fit
from persuasion_core.stages.frames import HISTORY, SCORED, build
from persuasion_core.stages.lists import as_column, ratings_of
from persuasion_core.stages.order import rated
from persuasion_core.stages.ranks import rounded_score
from persuasion_core.stages.significance import rounded_p_value

_PASSED_ON = ("bucket", "item_id", "category", "title", "n_ratings")
SCORED_FROM = (*_PASSED_ON, *HISTORY.names)


def score(sequences: pa.Table, fits: Sequence[Fit], context: Context) -> pa.Table:
    """The columns SCORED_FROM of SEQUENCES, to SCORED."""
    items = rated(sequences)
    if not len(items):
        return SCORED.empty_table()
    ratings, index = ratings_of(items, context.scale.levels), context.index_of(items)
    values: dict[str, NDArray[Any]] = {}
    for name in MODELS:
        own_fits, own_settings = [fit[name] for fit in fits], getattr(context.settings, name)
        values |= steps_of(name).score(ratings, index, own_fits, own_settings)
    # Ranks and the false discovery rate are found from counts of rounded values, which stay few.
    values["ranking_score"] = rounded_score(values["ranking_score"])
    values["gamma_p_value"] = rounded_p_value(values["gamma_p_value"])
    offsets = ratings.histories.offsets
    values |= {"index": index, "counts": ratings.histories.counts()}
    values |= {"first_time": ratings.times[offsets[:-1]], "last_time": ratings.times[offsets[1:] - 1]}
    columns = {name: as_column(column) for name, column in values.items()}
    columns |= {c.name: pa.array(c.labels).take(columns[c.name]) for c in ITEMS.columns if c.labels}
    return build(SCORED, columns | {name: items[name] for name in _PASSED_ON})

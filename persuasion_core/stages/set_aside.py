"""Finding incidents, and keeping their ratings from the models.

The search is quick, so each stage that needs its result repeats it. Keeping the result would mean writing
every rating once more.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.histories import Ratings, offsets_of
from persuasion_core.incidents.calendar import activity_by_day
from persuasion_core.incidents.decisions import Decision, overrule
from persuasion_core.incidents.find import Incidents, find_incidents
from persuasion_core.lake import tables
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import ACTIVITY, build
from persuasion_core.stages.lists import ragged, ratings_of
from persuasion_core.stages.order import rated

DATED = ("bucket", "n_ratings", "times")
PUBLISHED = ("bucket", "item_id", "category", "n_ratings", "levels", "times")


class Marked(NamedTuple):
    """All of some items' ratings, their incidents, and whether each rating is set aside."""

    ratings: Ratings
    incidents: Incidents
    aside: NDArray[np.bool_]


def count_days(sequences: pa.Table) -> pa.Table:
    """The columns DATED of SEQUENCES, to ACTIVITY."""
    times = pc.list_flatten(sequences["times"]).to_numpy()
    if not len(times):
        return ACTIVITY.empty_table()
    days, activity = activity_by_day(times, offsets_of(sequences["n_ratings"].to_numpy()))
    return build(ACTIVITY, {"whole": 0, "day": days, "activity": activity})


def set_aside(items: pa.Table, context: Context) -> Marked:
    """Search the rated items of SEQUENCES, and apply people's decisions."""
    ratings = ratings_of(items, context)
    incidents = find_incidents(ratings, context.calendar, context.settings.incidents)
    return Marked(ratings, *overrule(ratings, incidents, decided_in(items, context)))


def decided_in(items: pa.Table, context: Context) -> dict[int, list[Decision]]:
    """The decisions on these items, by each item's place."""
    by_item, ids = context.decisions.by_item, items["item_id"]
    places = np.flatnonzero(pc.is_in(ids, pa.array(by_item, pa.string())))
    return {place: by_item[ids[place].as_py()] for place in places.tolist()}


def sequences_table(sequences: pa.Table, context: Context) -> pa.Table:
    """The columns PUBLISHED of SEQUENCES, to the rows of the table `sequences`."""
    items = rated(sequences)
    ratings, _, aside = set_aside(items, context)
    values = {
        "ratings": context.scale.values.astype(np.float32)[ratings.histories.levels],
        "times": pa.array(ratings.times, tables.TIME),
        "set_aside": aside,
    }
    lists = {name: ragged(column, ratings.histories.offsets) for name, column in values.items()}
    return tables.SEQUENCES.build({"item_id": items["item_id"], "category": items["category"]} | lists)

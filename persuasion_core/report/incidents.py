"""The page's incidents, each with the days around it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.lake.lake import Lake
from persuasion_core.lake.queue import WAITING, worst_first
from persuasion_core.report import timeline, words
from persuasion_core.report.lists import Held
from persuasion_core.scale import Scale

MAX_SHOWN = 1000
_DAYS_AROUND, _PERIODS = 60, 170  # a period is a day, for the longest window that the search tries


def in_order(lake: Lake) -> pa.Table:
    """The table `incidents`, worst first, led by those that are `urgent`: new or open, and undecided."""
    table = lake.arrow("incidents")
    urgent = pc.is_in(table["incident_id"], table.filter(WAITING)["incident_id"])
    return worst_first(table.append_column("urgent", urgent)).sort_by([("urgent", "descending")])


def why_not_searched(lake: Lake) -> str:
    """Empty, unless having no incidents says nothing about this run."""
    if "incidents" not in lake.commit.rows:
        return "This run is from a release that did not search for incidents. The next run will."
    if not lake.commit.settings["incidents"]["enabled"]:
        return "The search for incidents was switched off, by the setting incidents.enabled."
    if '"dated": false' in lake.dataset("categories").head(1, ["present_model"])[0][0].as_py():
        return "Incidents cannot be found in these ratings, whose times are too coarse or span too few days."
    return ""


def tallies(incidents: pa.Table, categories: Sequence[str]) -> dict[str, NDArray[np.int64]]:
    """For each category, how many incidents are new, urgent and earlier."""
    category = pc.index_in(incidents["category"], pa.array(categories, pa.string())).to_numpy()
    new, urgent = (incidents[name].fill_null(False).to_numpy() for name in ("new", "urgent"))
    chosen = {"new": new & urgent, "urgent": urgent, "earlier": ~urgent}
    return {name: np.bincount(category[rows], minlength=len(categories)) for name, rows in chosen.items()}


def packed(incidents: pa.Table, held: Held, scale: Scale) -> list[dict[str, Any]]:
    """Each incident's words and chart. Its `item` is a place among the held items."""
    places = pc.index_in(incidents["item_id"], held.items["item_id"])
    sequences = held.sequences.take(places)
    start, end = (timeline.day_of(incidents[name]) for name in ("start", "end"))
    born, latest = (day[places.to_numpy()] for day in held.lives)
    first, last = np.maximum(start - _DAYS_AROUND, born), np.minimum(end + _DAYS_AROUND, latest)
    history = timeline.periods(sequences, first, last, _PERIODS, scale)
    return [
        {
            **{name: row[name] for name in ("urgent", "new")},
            "status": "decided" if row["decision"] else row["status"],
            **{name: row[name] and round(row[name], 2) for name in ("score_with", "score_without")},
            "item": places[at].as_py(),
            "days": [int(start[at]), int(end[at])],
            "facts": words.incident_facts(row),
            "rush": words.rush(row, scale),
            "sentences": words.incident_sentences(row, scale),
            "history": {name: values[at] for name, values in history.items()},
        }
        for at, row in enumerate(incidents.to_pylist())
    ]

"""An item's score by date, from the ratings that one run holds."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
lazy import pandas as pd

from persuasion_core.lake import lookup
from persuasion_core.lake.lake import Lake
from persuasion_core.scale import Scale

Days = NDArray[np.int64]  # counted from 1970, in UTC
_DAY = 86_400_000_000


class ItemHistory(NamedTuple):
    """A row for each day on which an item was rated, and its rows of the table `incidents`."""

    days: pd.DataFrame
    incidents: pd.DataFrame


def item_history(lake: Lake, item: str) -> ItemHistory:
    """The past of the item with this id or title.

    `days` has the `date`, and that day's `n_ratings`, `n_set_aside` and `mean`. `score_with` is the plain
    mean at the end of the day, and `score_without` is the same without the ratings that are now set aside.
    """
    item_id = lookup.find_item(lake, item)["item_id"]
    days = by_date(lookup.sequence(lake, item_id))
    return ItemHistory(days.to_pandas(date_as_object=False), incidents_of(lake, item_id).to_pandas())


def incidents_of(lake: Lake, item_id: str) -> pa.Table:
    """One item's incidents, oldest first."""
    return lake.arrow("incidents", where=pc.field("item_id") == item_id).sort_by("start")


def by_date(sequence: pa.Table, unit: str = "D") -> pa.Table:
    """One row of `sequences` as the columns of `ItemHistory.days`. `unit` is numpy's, such as "3M"."""
    ratings, days, aside = _flat(sequence)
    starts = days.astype("datetime64[D]").astype(f"datetime64[{unit}]").astype("datetime64[D]")
    dates, first = np.unique(starts, return_index=True)
    n, total, n_aside, total_aside = (
        np.add.reduceat(values, first) for values in (np.ones_like(days), ratings, aside * 1, ratings * aside)
    )
    counted = (n - n_aside).cumsum()
    without = (total - total_aside).cumsum() / np.maximum(counted, 1)
    return pa.table(
        {
            "date": dates,
            "n_ratings": n,
            "n_set_aside": n_aside,
            "mean": total / n,
            "score_with": total.cumsum() / n.cumsum(),
            "score_without": pa.array(without, mask=counted == 0),
        }
    )


def day_of(times: pa.Array | pa.ChunkedArray) -> Days:
    """The day of each time."""
    return np.asarray(times.cast(pa.int64()).to_numpy() // _DAY)


def periods(sequences: pa.Table, first: Days, last: Days, most: int, scale: Scale) -> dict[str, list[Any]]:
    """Each row's days from `first` to `last` in up to `most` equal periods, as `timeline_spec` reads them.

    One more period comes before these, and holds all earlier ratings. A total is a sum of levels from 0,
    because whole numbers are small to store and give exact means.
    """
    ratings, days, aside = _flat(sequences)
    levels = np.rint((ratings - scale.low) / scale.step)
    row = np.repeat(np.arange(len(sequences)), pc.list_value_length(sequences["ratings"]).to_numpy())
    step = (last - first) // most + 1
    sizes = ((last - first) // step + 2).tolist()
    # A spare place at the end takes the later ratings.
    place = np.where(days > last[row], most + 1, np.maximum((days - first[row]) // step[row] + 1, 0))
    place += row * (most + 2)

    def sums(chosen: slice | NDArray[np.bool_], weights: NDArray[np.float64] | None) -> list[list[int]]:
        found = np.bincount(place[chosen], weights, len(sequences) * (most + 2)).astype(np.int64)
        rows = found.reshape(-1, most + 2).tolist()
        return [values[:size] if any(values) else [] for values, size in zip(rows, sizes, strict=True)]

    return {
        "first": first.tolist(),
        "step": step.tolist(),
        "n": sums(slice(None), None),
        "total": sums(slice(None), levels),
        "n_aside": sums(aside, None),
        "total_aside": sums(aside, levels[aside]),
    }


def whole_life(lake: Lake, item_id: str) -> dict[str, Any]:
    """The row from which `timeline_spec.timeline` draws all of an item's ratings."""
    sequence, incidents = lookup.sequence(lake, item_id), incidents_of(lake, item_id)
    days = _flat(sequence)[1]
    found = periods(sequence, days[:1], days[-1:], 60, lake.commit.scale)
    windows = np.column_stack([day_of(incidents[name]) for name in ("start", "end")])
    return {name: values[0] for name, values in found.items()} | {"windows": windows.tolist()}


def _flat(sequences: pa.Table) -> tuple[NDArray[np.float64], Days, NDArray[np.bool_]]:
    """All the rows' ratings, their days, and whether each is set aside."""
    ratings, times, aside = (pc.list_flatten(sequences[name]) for name in ("ratings", "times", "set_aside"))
    marks = aside.to_numpy() if len(aside) else np.zeros(len(ratings), bool)  # an older run has none
    return ratings.to_numpy().astype(np.float64), day_of(times), marks

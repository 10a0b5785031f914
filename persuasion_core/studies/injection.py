"""What planted ratings would do to an item's `ranking_score` and rank, and whether they would be caught."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.cascade.model import CascadeModel
from persuasion_core.errors import InputError
from persuasion_core.herding.model import HerdingModel
from persuasion_core.histories import DAY, Histories, Ratings
from persuasion_core.incidents.calendar import Calendar
from persuasion_core.incidents.find import find_incidents
from persuasion_core.lake.lake import Lake
from persuasion_core.lake.lookup import counted_history
from persuasion_core.present.model import PresentModel
from persuasion_core.reviewers.model import ReviewerModel
from persuasion_core.settings import Settings
from persuasion_core.stages.ranks import rounded_score
from persuasion_core.stages.score import score_models

MAX_DAYS = 3650
_KINDS: dict[str, Any] = {"herding": HerdingModel, "cascade": CascadeModel, "present": PresentModel}


@dataclass(frozen=True)
class Injection:
    """The item before and after, on the input's scale. Its category's fit is taken to stay as it is."""

    days: int
    set_aside: int  # of the planted ratings
    ranking_before: float
    ranking_after: float
    rank_before: int
    rank_after: int


def injection(lake: Lake, item: dict[str, Any], count: int, rating: float, days: int) -> Injection | None:
    """Plant ratings evenly over the days after the lake's latest. None if the run has no present quality."""
    if not 1 <= days <= MAX_DAYS:
        raise InputError(f"Ratings can be planted over 1 to {MAX_DAYS:,} days; found {days}.")
    scale, settings = lake.commit.scale, Settings.of(lake.commit.settings)
    in_category = pc.field("category") == item["category"]
    (stored,) = lake.arrow("categories", [f"{name}_model" for name in _KINDS], in_category).to_pylist()
    if not stored["present_model"]:
        return None
    fit = {name: kind.from_json(stored[f"{name}_model"]) for name, kind in _KINDS.items()}

    values, dates = counted_history(lake, item["item_id"])
    today = pc.max(lake.arrow("items", ["last_time"])["last_time"]).cast(pa.int64()).as_py() // DAY + 1
    times = np.append(dates.astype(np.int64), (today + np.arange(count) * days // count) * DAY)
    histories = Histories.of([scale.to_levels(np.append(values, np.full(count, rating)))], scale.levels)
    ratings = Ratings.anonymous(histories, times, fit["present"].dated)
    # The rest of the site is taken to be as busy as ever.
    calendar = Calendar(times[0] // DAY, np.zeros(today + days - times[0] // DAY + 1), ratings.dated)
    aside = find_incidents(ratings, calendar, settings.incidents).set_aside(len(times))
    aside[: len(values)] &= aside[len(values) :].any()  # the run has already judged the real ratings

    # A lake keeps nothing about reviewers, so the item's own allowance for them is taken to stay as it is.
    fit["reviewers"] = ReviewerModel("no_ids")
    without, with_planted = (
        rounded_score(
            score_models(ratings.only(kept), np.zeros(1, np.int64), [fit], settings)["ranking_score"]
        )
        for kept in (np.arange(len(times)) < len(values), ~aside)
    )
    moved = item["ranking_score"] + scale.step * (with_planted - without).item()
    after = min(max(moved, scale.low), scale.high)
    above = in_category & (pc.field("ranking_score") > after) & (pc.field("item_id") != item["item_id"])
    rank = 1 + lake.dataset("items").count_rows(filter=above)
    caught = int(aside[len(values) :].sum())
    return Injection(days, caught, item["ranking_score"], after, item["rank_in_category"], rank)

"""Each item's present quality, given its category's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import Ratings
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.change import changes
from persuasion_core.present.columns import CHANGES
from persuasion_core.present.days import days_of
from persuasion_core.present.kalman import Filtered, filtered
from persuasion_core.present.model import Floats, PresentModel

_Z_95 = 1.959964
_LEAST_ROOM = 0.02
_NEW_RATINGS = 10.0


def score_items(
    ratings: Ratings, category: NDArray[np.int64], models: Sequence[PresentModel], herding: Floats
) -> dict[str, NDArray[Any]]:
    """The columns of present quality, in levels from 1. `herding` is each item's `gap_herding`."""
    days, top = days_of(ratings), ratings.histories.n_levels - 1
    table = np.array([model.natural() for model in models])
    last = days.offsets[1:] - 1
    known = Filtered(*(values[last] for values in filtered(days, table, category)))
    share = np.array([model.recent_share for model in models])[category]
    # An item's first ratings often come from its friends, and the filter expects that to go on. So a new item
    # leans on the recent mean, which starts from what is usual.
    weight = np.add.reduceat(days.rows[:, day.WEIGHT], days.offsets[:-1], dtype=np.float64)
    share += (1 - share) * _NEW_RATINGS / (_NEW_RATINGS + weight)
    forecast = np.clip(known.quality + share * (known.recent - known.quality), 0, 1)
    quality = np.clip(forecast - herding / top, 0, 1)

    # Ratings vary less near an end of the scale, and so does what they leave unknown.
    usual = table[category, at.USUAL]
    room = np.maximum(quality * (1 - quality), _LEAST_ROOM) / np.maximum(usual * (1 - usual), _LEAST_ROOM)
    margin = _Z_95 * np.sqrt(known.quality_variance * room)

    trend = np.einsum("it,it->i", days.rows[last, day.TERMS :], table[category, at.TREND : at.NOISE])
    step, before = changes(days, table, category, forecast - trend)
    since = ratings.times[ratings.histories.offsets[:-1] + before].astype("datetime64[us]")
    return {
        "quality_change": np.select([step > 0, step < 0], [CHANGES.index("better"), CHANGES.index("worse")]),
        "changed_since": np.where(step != 0, since, np.datetime64("NaT", "us")),
        "forecast_score": 1 + top * forecast,
        "ranking_score": 1 + top * quality,
        "ranking_low": 1 + top * np.maximum(quality - margin, 0),
        "ranking_high": 1 + top * np.minimum(quality + margin, 1),
    }

"""Each item's present quality, given its category's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.histories import Z_95, Ratings
from persuasion_core.present import days as day
from persuasion_core.present import model as at
from persuasion_core.present.change import changes
from persuasion_core.present.columns import CHANGES
from persuasion_core.present.days import Days, days_of, made_fair
from persuasion_core.present.kalman import Filtered, filtered
from persuasion_core.present.model import Floats, PresentModel

_LEAST_ROOM = 0.02
_NEW_RATINGS = 10.0


def score_items(
    ratings: Ratings,
    category: NDArray[np.int64],
    models: Sequence[PresentModel],
    herding: Floats,
    audience: tuple[Floats, Floats] | None = None,
) -> dict[str, NDArray[Any]]:
    """The columns of present quality, in levels from 1. `herding` is each item's `gap_herding`.

    `audience` has each rating's generosity and weight. A ranking allows for them, and a forecast does not,
    since the same kind of people will go on rating the item.
    """
    days, top = days_of(ratings), ratings.histories.n_levels - 1
    table, last = np.array([model.natural() for model in models]), days.offsets[1:] - 1
    share = np.array([model.recent_share for model in models])[category]
    forecast, variance = quality, _ = _now(days, table, category, share)
    if audience:
        quality, variance = _now(made_fair(days, ratings, *audience), table, category, share)
    quality = np.clip(quality - herding / top, 0, 1)

    # Ratings vary less near an end of the scale, and so does what they leave unknown.
    usual = table[category, at.USUAL]
    room = np.maximum(quality * (1 - quality), _LEAST_ROOM) / np.maximum(usual * (1 - usual), _LEAST_ROOM)
    margin = Z_95 * np.sqrt(variance * room)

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


def _now(days: Days, table: Floats, category: NDArray[np.int64], share: Floats) -> tuple[Floats, Floats]:
    """Each item's quality after its last day, from 0 to 1, and its variance. `share` is the recent mean's."""
    known = Filtered(*(values[days.offsets[1:] - 1] for values in filtered(days, table, category)))
    # An item's first ratings often come from its friends, and the filter expects that to go on. So a new item
    # leans on the recent mean, which starts from what is usual.
    weight = np.add.reduceat(days.rows[:, day.WEIGHT], days.offsets[:-1], dtype=np.float64)
    share = share + (1 - share) * _NEW_RATINGS / (_NEW_RATINGS + weight)
    return np.clip(known.quality + share * (known.recent - known.quality), 0, 1), known.quality_variance

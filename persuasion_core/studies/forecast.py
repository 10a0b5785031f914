"""What happens next to one item of a lake, on the input's own scale. It needs no JVM."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc

from persuasion_core.errors import InputError
from persuasion_core.herding.forecast import Band, Forecast, WhatIf, forecast
from persuasion_core.herding.model import HerdingModel
from persuasion_core.lake.lake import Lake
from persuasion_core.lake.lookup import find_item, history
from persuasion_core.scale import Scale
from persuasion_core.studies.injection import Injection, injection


@dataclass(frozen=True)
class ItemForecast:
    """An item's row of `items`, its category's model, and its forecast."""

    item: dict[str, Any]
    model: HerdingModel
    forecast: Forecast
    injection: Injection | None = None


def forecast_item(
    lake: Lake, item: str, horizon: int = 200, inject: tuple[int, float] | None = None, days: int = 1
) -> ItemForecast:
    """The next ratings of the item with this id or title. `inject=(50, 5)` asks what fifty 5s would do.

    Those would be planted over so many `days`.
    """
    scale = lake.commit.scale
    if inject and not np.isclose(scale.values, inject[1]).any():
        raise InputError(f"{inject[1]:g} is not a rating in this lake, whose scale is {scale}.")
    row = find_item(lake, item)
    stored = lake.arrow("categories", ["herding_model"], pc.field("category") == row["category"])
    model = HerdingModel.from_json(stored["herding_model"][0].as_py())
    ratings = scale.to_levels(history(lake, row["item_id"])[0])
    injected = (inject[0], int(scale.to_levels(inject[1]))) if inject else None
    expected = 1 + (row["forecast_score"] - scale.low) / scale.step
    found = forecast(ratings, model, horizon, injected, lake.commit.settings["seed"], expected)
    planted = injection(lake, row, *inject, days) if inject else None
    return ItemForecast(row, model, _on_scale(found, scale), planted)


def _on_scale(found: Forecast, scale: Scale) -> Forecast:
    def band(levels: Band) -> Band:
        return Band(*map(scale.from_levels, levels))

    if what_if := found.what_if:
        lift, arithmetic, influence = (
            scale.step * part for part in (what_if.lift, what_if.arithmetic, what_if.influence)
        )
        what_if = WhatIf(band(what_if.average), lift, arithmetic, influence, what_if.half_life, what_if.lasts)
    return Forecast(band(found.average), band(found.new_ratings), what_if)

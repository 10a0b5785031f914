"""Figures 2B, 5 and 6 of Wang 2014, which follow single items, and the choice of those items."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from persuasion_core.curve import Curve
from persuasion_core.errors import InputError
from persuasion_core.herding import forecast as herding
from persuasion_core.herding.model import HerdingModel
from persuasion_core.lake import lookup
from persuasion_core.lake.lake import Lake
from persuasion_core.report.drawing import Chart, plot
from persuasion_core.report.studies import line

_CANDIDATES, _LONG = 1000, 100
_ALIKE = 0.2  # in levels: the paper's two products are within this
_VISIBLE = 0.001  # in levels
_MOST_POINTS = 500
_AXES: dict[str, Any] = {"x": "Ratings so far", "y": "Average on show"}


def most_rated(lake: Lake, category: str | None = None) -> str:
    """The id of the item with the most ratings, in the lake or in one category."""
    wanted = None if category is None else pc.field("category") == category
    items = lake.arrow("items", ["item_id", "n_ratings"], wanted)
    if not items:
        raise InputError(
            f"There is no category {category!r}. `persuasion export LAKE categories` lists them."
        )
    order = [("n_ratings", "descending"), ("item_id", "ascending")]
    return str(items["item_id"][pc.select_k_unstable(items, 1, order)[0].as_py()].as_py())


def alike_in_quality(lake: Lake) -> list[str]:
    """Of the items with about 100 ratings, the two of like intrinsic score whose means differ most.

    The paper draws its pair at random. This one is the extreme case. A lake of one item gives that item.
    """
    items = _candidates(lake)
    intrinsic, extrinsic = (items[name].to_numpy() for name in ("intrinsic_score", "extrinsic_score"))
    excess = np.maximum(abs(intrinsic[:, None] - intrinsic) - _ALIKE * lake.commit.scale.step, 0)
    return _best_pair(items, excess, -abs(extrinsic[:, None] - extrinsic))


def alike_in_mean(lake: Lake) -> list[str]:
    """Two items of about 100 ratings and a middling mean, whose categories differ most in herding."""
    columns = ["category", "herding_strength", "herding_share"]
    table = lake.read("categories", columns=columns).set_index("category")
    items = _candidates(lake)
    sway = items["category"].map((table["herding_strength"] * table["herding_share"]).fillna(0)).to_numpy()
    odd = abs(items["extrinsic_score"] - items["extrinsic_score"].median()).to_numpy()
    return _best_pair(items, -abs(sway[:, None] - sway).round(1), odd[:, None] + odd)


def growth(lake: Lake, items: Sequence[str]) -> Chart:
    """Figure 5: each item's average as its ratings came in, over the 95% interval of its intrinsic score."""
    curves, bands, scores = [], [], []
    for item in items:
        row, ratings = _item(lake, item)
        name, ends = _name(row), [1, len(ratings)]
        curves.append(_running(name, ratings))
        bands.append((line(name, ends, row["intrinsic_low"]), line(name, ends, row["intrinsic_high"])))
        scores.append(
            f"Item {name}: plain mean {row['extrinsic_score']:.2f}, intrinsic {row['intrinsic_score']:.2f}."
        )
    note = " ".join(["Bands are the intrinsic scores' 95% intervals.", *scores])
    return plot(curves, **_AXES, title="Averages against intrinsic scores", note=note, bands=bands)


def hindcast(lake: Lake, item: str, model: HerdingModel, known: int = 100, horizon: int = 200) -> Chart:
    """Figure 2B: the forecast from an item's first `known` ratings, or half of them, against what followed.

    `model` is its category's. The run fitted that on whole histories, so only a backtest is a fair test.
    """
    if known < 1:
        raise InputError(f"A forecast needs at least one known rating; found {known}.")
    row, ratings = _item(lake, item)
    scale, known = lake.commit.scale, min(known, (len(ratings) + 1) // 2)
    ahead = herding.forecast(scale.to_levels(ratings[:known]), model, horizon).average
    expected, band = _banded("Forecast", known, herding.Band(*map(scale.from_levels, ahead)))
    return plot(
        [_running("What happened", ratings[: known + horizon], known // 10), expected],
        **_AXES,
        title=f"Forecast and outcome: {_name(row)}",
        note=f"The forecast starts from rating {known:,}, and has its 90% band.",
        bands=[band],
    )


def forecast(lake: Lake, item: str, found: herding.Forecast) -> Chart:
    """An item's forecast from `forecast_item`. With a what-if it is Figure 6, with the lift beside it."""
    row, ratings = _item(lake, item)
    now, what_if = len(ratings), found.what_if
    cases = {"Forecast": found.average} | ({"With injected ratings": what_if.average} if what_if else {})
    curves, bands = zip(*(_banded(name, now, band) for name, band in cases.items()), strict=True)
    past = _running("So far", ratings, max(now // 10, now - len(found.average.mean)))
    chart = plot(
        [past, *curves],
        x="Real ratings so far",
        y="Average on show",
        title=f"What comes next: {_name(row)}",
        note="Each forecast has its 90% band.",
        bands=bands,
    )
    if what_if is None:
        return chart
    parts = {"Lift": what_if.lift}
    note = "All of it is the injected ratings' own weight. They have no visible influence on later ones."
    if abs(what_if.influence).max() >= _VISIBLE * lake.commit.scale.step:
        parts |= {"Arithmetic": what_if.arithmetic, "Influence": what_if.influence}
        note = "It is the injected ratings' own weight, plus their influence on later ones."
    halves = (
        "never halves" if what_if.half_life is None else f"halves after {what_if.half_life:,} real ratings"
    )
    lift = plot(
        [line(name, np.arange(len(part)), part) for name, part in parts.items()],
        x="Real ratings since the injection",
        y="Change in the average",
        title=f"The lift {halves}",
        note=note,
    )
    lift.view["encoding"]["y"]["scale"]["zero"] = True
    return chart | lift


def _candidates(lake: Lake) -> pd.DataFrame:
    """Long enough for a score to mean something, and short enough for early ratings to matter."""
    items = lake.read(
        "items", columns=["item_id", "category", "n_ratings", "intrinsic_score", "extrinsic_score"]
    )
    items["unlike"] = abs(np.log(items["n_ratings"] / _LONG))
    items = items.sort_values(["unlike", "item_id"]).head(_CANDIDATES)
    return items.head(max(2, (items["unlike"] <= np.log(2)).sum()))


def _best_pair(items: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> list[str]:
    """The two items with the least `first`, and among those the least `second`."""
    left, right = np.triu_indices(len(items), min(1, len(items) - 1))
    best = np.lexsort((second[left, right], first[left, right]))[0]
    return list(dict.fromkeys(items["item_id"].iloc[[left[best], right[best]]]))


def _item(lake: Lake, item: str) -> tuple[dict[str, Any], np.ndarray]:
    row = lookup.find_item(lake, item)
    return row, lookup.history(lake, row["item_id"])[0]


def _name(row: dict[str, Any]) -> str:
    """Titles can repeat, and a legend needs names that do not."""
    return str(row["item_id"]) + (f" ({row['title'][:24]})" if row["title"] else "")


def _running(name: str, ratings: np.ndarray, skipped: int = 0) -> Curve:
    """The average after each rating. The first few swing so widely that they can flatten the rest."""
    positions = np.unique(np.linspace(skipped + 1, len(ratings), _MOST_POINTS).round().astype(np.intp))
    return line(name, positions, ratings.cumsum()[positions - 1] / positions)


def _banded(name: str, start: int, band: herding.Band) -> tuple[Curve, tuple[Curve, Curve]]:
    mean, low, high = (line(name, start + np.arange(len(part)), part) for part in band)
    return mean, (low, high)

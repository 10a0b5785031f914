"""The papers' figures that set things side by side: panels of curves, categories, and forecast methods."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import and_, or_
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import ArrayLike
lazy import pandas as pd

from persuasion_core.curve import Curve
from persuasion_core.errors import InputError
from persuasion_core.lake.lake import Lake
from persuasion_core.lake.tables import ITEMS
from persuasion_core.report import specs
from persuasion_core.report.drawing import Chart, Rows, plain, plot, side_by_side
from persuasion_core.report.figures import NO_DATA, ONE, Category, Figure, category_rows, with_curves

MOST_CATEGORIES = 5
_NAMES = {
    "alpha": "α",
    "beta": "β",
    "gamma": "γ",
    "mean_reads": "Reviews read",
    "extrinsic_score": "Plain mean",
    "n_ratings": "Number of ratings",
    "bayesian_average": "Bayesian average",
}
_CUMULATIVE = specs.axis("Cumulative share of items", "~%", domain=[0, 1])
_QUANTILES = np.linspace(0, 1, 201)


def panels(
    curves: Sequence[Curve],
    x: str | Sequence[str],
    y: str,
    truth: float | Sequence[float] | None = None,
    **style: Any,
) -> Chart:
    """A panel for each `name` among the curves, as `cascade.figures` gives them. `style` goes to `plot`.

    `truth` is drawn as a level line. It and the label `x` may be given once, or for each panel.
    """
    names = list(dict.fromkeys(curve.name for curve in curves))
    if not names:
        raise InputError("There is nothing to plot. Give at least one curve.")
    drawn = []
    for name, label, level in zip(names, _each(x, names, "x"), _each(truth, names, "truth"), strict=True):
        own = [curve._replace(series=_words(curve.series)) for curve in curves if curve.name == name]
        chart = plot(own, x=label, y=y, title=_words(name), **style)
        if all((curve.x % 1 == 0).all() for curve in own):
            chart.view["encoding"]["x"]["axis"] |= {"format": ",d", "tickMinStep": 1}
        drawn.append(chart if level is None else _with_level(chart, level))
    return grid(drawn)


def grid(charts: Sequence[Chart]) -> Chart:
    """Charts in rows of two."""
    return reduce(and_, (reduce(or_, charts[start : start + 2]) for start in range(0, len(charts), 2)))


def categories(lake: Lake, names: Sequence[str] | None = None) -> list[str]:
    """The categories that a chart compares: `names`, once checked, or else the five most rated."""
    return [row["category"] for row in _rows(lake, names)]


def compare(figure: Figure, lake: Lake, names: Sequence[str] | None = None) -> Chart:
    """A chart of `charts` with a colour for each category, and a panel for each of the chart's own series."""
    if "y" not in figure.spec.get("encoding", {}):
        raise InputError(f"{figure.title!r} has no curves to compare. Draw it for each category in turn.")
    found = with_curves(lake, _rows(lake, names))
    series: dict[str, Rows] = {}
    for category in found:
        for row in figure.rows(category):
            points = {"series": plain(category.row["category"]), "x": row["x"], "y": row["y"]}
            series.setdefault(row["series"], []).append(points)
    x, y = (figure.spec["encoding"][channel] for channel in "xy")
    colour = _colours([category.row["category"] for category in found])
    drawn = []
    for label, rows in (series or {ONE: []}).items():
        spec = specs.lines(x, y, colour, dots=all(len(row["x"]) <= 25 for row in rows))
        title = figure.title if label == ONE else f"{figure.title}: {label.lower()}"
        note = "Drawn from the run's sample." if figure.sampled else ""
        drawn.append(Chart.of(spec, rows, title, note if rows else NO_DATA))
    return grid(drawn)


def cumulative(lake: Lake, column: str, names: Sequence[str] | None = None, fitted: bool = True) -> Chart:
    """Figures 8, 9(b) and 10(b) of Xie 2021: the share of items up to each value of a column of `items`."""
    found = _columns(lake, [column], names, fitted)
    rows = [
        {"series": plain(name), "x": np.quantile(values, _QUANTILES).tolist(), "y": _QUANTILES.tolist()}
        for name, (values,) in found.items()
        if len(values)
    ]
    x = specs.axis(_words(column), nice=False, **({"type": "log"} if column == "n_ratings" else {}))
    title = f"{_words(column)}, over {'fitted' if fitted else 'all'} items"
    return Chart.of(specs.lines(x, _CUMULATIVE, _colours(list(found))), rows, title, "" if rows else NO_DATA)


def binned(
    lake: Lake, column: str, width: float, names: Sequence[str] | None = None, mean_of: str | None = None
) -> Chart:
    """Figures 9(c), 10(a) and 11 of Xie 2021: each bin's share of fitted items, or their mean of a column.

    As in the paper, a bar is named by its bin's upper end: with `width` 1, bar 4 holds the values in (3, 4].
    """
    if not width > 0:
        raise InputError(f"A bin's width must be above 0; found {width}.")
    found, rows = _columns(lake, [column, mean_of or column], names, fitted=True), []
    for name, (values, others) in found.items():
        if len(values):
            ends, place, sizes = np.unique(np.ceil((values / width).round(9)), False, True, True)
            heights = np.bincount(place, others) / sizes if mean_of else sizes / len(values)
            rows.append({"series": plain(name), "x": (ends * width).tolist(), "y": heights.tolist()})
    x = specs.axis(f"{_words(column)}, rounded up")
    x["axis"] = {"values": sorted({end for row in rows for end in row["x"]})}
    y = specs.axis(
        *((f"{_words(mean_of)}, averaged", "") if mean_of else ("Share of items", "~%")), zero=True
    )
    title = f"{_words(mean_of)} against {_words(column).lower()}" if mean_of else _words(column)
    return Chart.of(
        specs.bars(x, y, _colours(list(found))), side_by_side(rows, width), title, "" if rows else NO_DATA
    )


def unit_roots(lake: Lake, names: Sequence[str] | None = None) -> Chart:
    """Figure 1A of Wang 2014: the cumulative distribution of Dickey-Fuller p-values."""

    def rows(category: Category) -> Rows:
        histograms = category.curves.get("dickey_fuller", {}).values()
        return [
            {"series": ONE, "x": np.linspace(0, 1, len(y) + 1).tolist(), "y": [0, *(np.cumsum(y) / sum(y))]}
            for _, y in histograms
        ]

    spec = specs.lines(specs.axis("Dickey-Fuller p-value"), _CUMULATIVE, {})
    return compare(Figure("Whether ratings settle", "", spec, rows, sampled=True), lake, names)


def summary(lake: Lake) -> pd.DataFrame:
    """Table 1 of Wang 2014: each category's size, mean rating and mean entropy in bits, and their total."""
    table = lake.read(
        "categories", columns=["category", "n_items", "n_ratings", "mean_score", "mean_entropy"]
    )
    table = table.sort_values("n_ratings", ascending=False, ignore_index=True)
    table.loc[len(table)] = [
        "Total",
        table["n_items"].sum(),
        table["n_ratings"].sum(),
        np.average(table["mean_score"], weights=table["n_ratings"]),
        np.average(table["mean_entropy"], weights=table["n_items"]),
    ]
    return table.set_index("category").round(3)


def backtest(category: str, shares: Sequence[float], errors: Mapping[str, Sequence[float]]) -> Chart:
    """Figure 2A of Wang 2014, from the fields of `backtest_lake`'s result, with the gains beside it."""
    used, base = np.multiply(shares, 100), np.array(errors["running_mean"])
    base[base == 0] = np.nan
    return plot(
        [line(_words(method), used, error) for method, error in errors.items()],
        x="Ratings known, %",
        y="Root mean square error",
        title=f"Predicting each item's next ratings: {category[:40]}",
        note="All histories are cut at one date, and the mean of up to 50 later ratings is predicted.",
    ) | plot(
        [line(_words(method), used, 1 - error / base) for method, error in errors.items()],
        x="Ratings known, %",
        y="Share of the running mean's error saved",
        title="Against the running mean",
        note="Higher is better. Nothing is fitted on the ratings being predicted.",
        percent=True,
    )


def line(series: str, x: ArrayLike, y: ArrayLike) -> Curve:
    """A curve for `plot`. One `y` gives a level line."""
    x, y = np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(y, np.float64))
    return Curve("", series, x, y, np.ones(len(x), np.int64))


def _rows(lake: Lake, names: Sequence[str] | None) -> list[dict[str, Any]]:
    if names is None:
        return category_rows(lake)[:MOST_CATEGORIES]
    if isinstance(names, str) or not 1 <= len(names) <= len(specs.PALETTE):
        raise InputError(f"Give a list of 1 to {len(specs.PALETTE)} categories, not {names!r}.")
    known = {row["category"]: row for row in category_rows(lake)}
    for name in names:
        if name not in known:
            largest = ", ".join(map(repr, list(known)[:10]))
            raise InputError(f"There is no category {name!r}. The largest are {largest}.")
    return [known[name] for name in names]


def _columns(
    lake: Lake, columns: Sequence[str], names: Sequence[str] | None, fitted: bool
) -> dict[str, list[np.ndarray]]:
    """Columns of `items` for each category."""
    numeric = [column.name for column in ITEMS.columns if column.kind in ("count", "number", "score", "gap")]
    wanted = pc.field("cascade_status") == "fitted" if fitted else pc.scalar(True)
    for column in columns:
        if column not in numeric:
            raise InputError(f"items has no column of numbers {column!r}. It has {', '.join(numeric)}.")
        wanted &= pc.field(column).is_valid()
    if "mean_reads" in columns:
        # At γ = 0 an item takes its category's β, and all such items would pile up on one value.
        wanted &= pc.field("gamma") > 0
    tables = {
        name: lake.arrow("items", list(set(columns)), wanted & (pc.field("category") == name))
        for name in categories(lake, names)
    }
    return {name: [table[column].to_numpy() for column in columns] for name, table in tables.items()}


def _colours(names: Sequence[str]) -> specs.Spec:
    """A category keeps its colour from chart to chart, even where another has nothing to draw."""
    return specs.colours([plain(name) for name in names], columns=MOST_CATEGORIES)


def _with_level(chart: Chart, level: float) -> Chart:
    rule = {"type": "rule", "color": specs.INK, "strokeDash": [4, 4]}
    layer = {"data": {"values": [{}]}, "mark": rule, "encoding": {"y": {"datum": float(level)}}}
    # The rule stands outside the curves' layer, whose x and colour it would otherwise inherit.
    curves = {key: chart.view[key] for key in ("encoding", "layer")}
    rest = {key: value for key, value in chart.view.items() if key not in curves}
    return Chart(rest | {"layer": [curves, layer]})


def _each(given: Any, panels: Sequence[str], name: str) -> list[Any]:
    values = list(given) if np.ndim(given) else [given] * len(panels)
    if len(values) != len(panels):
        raise InputError(f"{name} has {len(values)} values for {len(panels)} panels. Give one, or one each.")
    return values


def _words(name: str) -> str:
    """A column's or a series' name as a label. A capital γ would be another symbol."""
    words = _NAMES.get(name, name.replace("_", " "))
    return words[:1].upper() + words[1:] if words[:1].isascii() else words

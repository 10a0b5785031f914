"""What a category's chart is made of: its words, its specification, and its rows from the lake."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.errors import InputError
from persuasion_core.lake.lake import Lake
from persuasion_core.lake.tables import CATEGORIES
from persuasion_core.report.drawing import Chart, Rows, side_by_side
from persuasion_core.report.specs import Spec
from persuasion_core.scale import Scale

Points = tuple[list[float], list[float]]
NO_DATA = "Nothing to draw: this category has too few ratings, or the run did not measure this."
ONE, FORWARD, REVERSED = "This category", "Forward", "Time reversed"
FOUND, NEEDED = "The lead found", "The lead that herding needs"
GAP_BIN = 0.05  # of a level, in the curve `gap`
_Z95 = 1.96
_FAINTEST_THETA = 1.0  # so that a θ of pure noise stays pale


class Category(NamedTuple):
    """A row of `categories`, its curves by name and series, and the run's scale and herding estimator."""

    row: dict[str, Any]
    curves: dict[str, dict[str, Points]]
    scale: Scale
    estimator: str


@dataclass(frozen=True)
class Figure:
    """Call it with a lake and a category to get its chart. The default category is the one most rated."""

    title: str
    reading: str
    spec: Spec
    rows: Callable[[Category], Rows]
    sampled: bool = False

    @property
    def note(self) -> str:
        """How to read the chart."""
        return self.reading + (" Drawn from the run's sample." if self.sampled else "")

    def __call__(self, lake: Lake, category: str | None = None) -> Chart:
        known = category_rows(lake)
        chosen = [row for row in known if category in (None, row["category"])][:1]
        if not chosen:
            names = [row["category"] for row in known]
            closest = ", ".join(map(repr, get_close_matches(str(category), names, 8, 0)))
            raise InputError(f"There is no category {category!r}. The closest are {closest}.")
        (found,) = with_curves(lake, chosen)
        rows = self.rows(found)
        title = f"{self.title}: {found.row['category'][:40]}"
        return Chart.of(self.spec, rows, title, self.note if rows else NO_DATA)


def category_rows(lake: Lake) -> list[dict[str, Any]]:
    """The rows of `categories`, most rated first."""
    columns = [name for name in CATEGORIES.schema.names if not name.endswith("_model")]
    table = lake.arrow("categories", columns)
    return table.sort_by([("n_ratings", "descending"), ("category", "ascending")]).to_pylist()


def with_curves(lake: Lake, rows: Sequence[dict[str, Any]]) -> list[Category]:
    """Join rows of `categories` to their curves, rounded to what a chart can show."""
    scale, estimator = lake.commit.scale, lake.commit.settings["herding"]["estimator"]
    found = {row["category"]: Category(row, {}, scale, estimator) for row in rows}
    keys = ["category", "curve", "series"]
    wanted = pc.field("category").isin(pa.array(list(found), pa.string())) & pc.is_finite(pc.field("y"))
    table = lake.arrow("curves", [*keys, "x", "y"], wanted)
    x, y = (table[name].to_numpy().round(3) for name in ("x", "y"))
    table = table.select(keys).append_column("x", [x]).append_column("y", [y])
    table = table.group_by(keys, use_threads=False).aggregate([("x", "list"), ("y", "list")])
    points = zip(*(_as_lists(table[name]) for name in ("x_list", "y_list")), strict=True)
    for category, curve, series, xy in zip(*(table[key].to_pylist() for key in keys), points, strict=True):
        found[category].curves.setdefault(curve, {})[series] = xy
    return list(found.values())


def curve_rows(name: str, labels: Mapping[str, str], fewest: int = 1) -> Callable[[Category], Rows]:
    """The series of one curve that have a label and at least `fewest` points, under that label."""

    def rows(category: Category) -> Rows:
        found = category.curves.get(name, {})
        return [
            {"series": label, "x": found[series][0], "y": found[series][1]}
            for series, label in labels.items()
            if series in found and len(found[series][0]) >= fewest
        ]

    return rows


def bar_rows(
    name: str, labels: Mapping[str, str], width: float, in_levels: bool = False
) -> Callable[[Category], Rows]:
    """`curve_rows` for bars that stand `width` apart, which may be counted in levels of the scale."""
    rows = curve_rows(name, labels)
    return lambda category: side_by_side(rows(category), width * (category.scale.step if in_levels else 1))


def gap_part_rows(labels: Mapping[str, str]) -> Callable[[Category], Rows]:
    """For each part of the gap, the share of items in which it is larger than x, either way."""
    histograms = curve_rows("gap", labels)

    def rows(category: Category) -> Rows:
        found = histograms(category)
        for row in found:
            width = GAP_BIN * category.scale.step
            shares = np.bincount(np.rint(np.abs(row["x"]) / width).astype(int), row["y"])
            beyond = shares[::-1].cumsum()[::-1]
            # A bin's items lie within half a bin of its middle.
            edges = (np.arange(len(shares)) + 0.5) * width
            row |= {"x": edges.round(3).tolist(), "y": [*beyond[1:].round(3).tolist(), 0]}
        return found

    return rows


def level_rows(category: Category) -> Rows:
    """`history_correlation`, with each level named by its rating."""
    labels = {f"level {level}": f"{value:g}" for level, value in enumerate(category.scale.values, 1)}
    return curve_rows("history_correlation", labels, fewest=2)(category)


def beta_rows(category: Category) -> Rows:
    """β, unless nobody is persuaded, which leaves it undetermined."""
    return bar_rows("beta", {"pooled": ONE}, 1)(category) if category.row["gamma_pooled"] > 0 else []


def theta_rows(category: Category) -> Rows:
    """Both matrices with each column centred, which leaves the model's probabilities as they are."""
    matrices = np.array([category.row["theta"], category.row["theta_reversed"]], np.float64)
    if not (np.isfinite(matrices).all() and matrices.any()):
        return []
    # The paper's θ multiplies raw counts, so it is tiny. Its strength is given per 100 ratings too.
    per, suffix = (100, " × 100") if category.estimator == "paper" else (1, "")
    matrices = (per * (matrices - matrices.mean(axis=1, keepdims=True))).round(2)
    shared = {"levels": category.scale.values.round(3).tolist()}
    shared["limit"] = max(_FAINTEST_THETA, float(np.abs(matrices).max()))
    return [
        shared | {"series": label + suffix, "z": z}
        for label, z in zip((FORWARD, REVERSED), matrices.tolist(), strict=True)
    ]


def lead_rows(category: Category) -> Rows:
    """The two numbers that the verdict compares, unless there were too few ratings for one."""
    leads = {FOUND: category.row["herding_lead"], NEEDED: category.row["herding_lead_needed"]}
    return [{"series": label, "x": round(lead, 2)} for label, lead in leads.items() if lead is not None]


def strength_rows(category: Category) -> Rows:
    """Both strengths with their 95% intervals. The paper's estimator has none, and gets dots alone."""
    rows = []
    for label, column in ((FORWARD, "herding_strength"), (REVERSED, "herding_strength_reversed")):
        value, error = category.row[column], category.row[f"{column}_se"]
        if category.estimator == "paper":
            error = 0.0
        if value is not None and error is not None and np.isfinite(error):
            low, high = value - _Z95 * error, value + _Z95 * error
            rows.append({"series": label, "x": round(value, 2), "low": round(low, 2), "high": round(high, 2)})
    return rows


def _as_lists(column: pa.ChunkedArray) -> list[list[float]]:
    """`to_pylist`, many times as fast."""
    lists = column.combine_chunks()
    values, offsets = lists.values.to_numpy().tolist(), lists.offsets.to_numpy().tolist()
    return [values[start:stop] for start, stop in pairwise(offsets)]

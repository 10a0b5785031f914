"""The tables `categories` and `curves`, from the categories' fits and their items' histograms."""

import pickle
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from persuasion_core.curve import Curve
from persuasion_core.lake.tables import CATEGORIES, CURVES, GAPS
from persuasion_core.models import MODELS, columns_of, steps_of
from persuasion_core.reviewers.copying import copying_sentence
from persuasion_core.scale import Scale
from persuasion_core.stages.context import Context
from persuasion_core.stages.fit import Fit, fits_in
from persuasion_core.stages.histograms import GAMMA_STEPS, GAP_STEPS, Bins, bins_by_category

_GAP_BIN = 50  # of the fine bins make one bar of a gap's histogram


def categories_table(histograms: pa.Table, fits: pa.Table, context: Context) -> pa.Table:
    """A group's HISTOGRAMS and FITS to its rows of `categories`."""
    bins = bins_by_category(histograms)
    rows = fits.select(["index", "sample_items", "sample_ratings"]).sort_by("index").to_pylist()
    for row, fit in zip(rows, fits_in(fits), strict=True):
        row |= _parameters(fit) | _summary(bins[row["index"]], context.scale)
        row["copying_sentence"] = copying_sentence(row)
        row["shared_trend"] *= context.scale.step
        row["category"] = context.categories[row["index"]].as_py()
    return CATEGORIES.build({name: [row[name] for row in rows] for name in CATEGORIES.schema.names})


def curves_table(histograms: pa.Table, fits: pa.Table, context: Context) -> pa.Table:
    """A group's HISTOGRAMS and FITS to its rows of `curves`."""
    bins, curves = bins_by_category(histograms), []
    for row in fits.select(["index", "curves"]).sort_by("index").to_pylist():
        name = context.categories[row["index"]].as_py()
        curves += [(name, False, curve) for curve in _item_curves(bins[row["index"]], context.scale)]
        curves += [(name, True, curve) for curve in pickle.loads(row["curves"])]
    return _long_form(curves)


def _summary(bins: dict[str, Bins], scale: Scale) -> dict[str, Any]:
    items, ratings, fitted = (
        int(bins["ratings"].n[0]),
        int(bins["ratings"].total[0]),
        int(bins["gamma"].n.sum()),
    )

    def quantile(x: Any, n: Any, share: float) -> float:
        order = np.argsort(x)
        return float(x[order][np.searchsorted(np.cumsum(n[order]), share * items)] * scale.step / GAP_STEPS)

    gap = bins["score_gap"]
    return {
        "n_items": items,
        "n_ratings": ratings,
        "n_fitted": fitted,
        "n_significant": int(bins["significant"].n.sum()),
        "mean_score": scale.from_levels(float(bins["stars"].total[0]) / ratings),
        "mean_entropy": bins["entropy"].total[0] / items,
        "gamma_mean": bins["gamma"].total.sum() / fitted if fitted else np.nan,
        "gap_share_over_half": bins["over_half"].n.sum() / items,
        **{f"gap_p{percent:02d}": quantile(gap.x, gap.n, percent / 100) for percent in (5, 25, 50, 75, 95)},
        **{
            f"typical_{name.removeprefix('score_')}": quantile(abs(bins[name].x), bins[name].n, 0.5)
            for name in GAPS
        },
    }


def _parameters(fit: Fit) -> dict[str, Any]:
    """The values that each model gives for its own columns."""
    values: dict[str, Any] = {}
    for model in MODELS:
        described = steps_of(model).describe(fit[model])
        values |= {
            c.name: described[c.name] for c in columns_of(model).CATEGORY_COLUMNS if c.name in described
        }
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }


def _item_curves(bins: dict[str, Bins], scale: Scale) -> Iterator[Curve]:
    """Xie's Figures 8 to 11 and Wang's Figure 4."""

    def shares(name: str, series: str, x: Any, n: Any) -> Curve:
        x, place = np.unique(x, return_inverse=True)
        n = np.bincount(place, n).astype(np.int64)
        return Curve(name, series, x, n / n.sum(), n)

    def means(name: str, x: Any, of: Bins) -> Curve:
        return Curve(name, "fitted", x, of.total / of.n, of.n)

    yield shares("lengths", "items", 2.0 ** bins["lengths"].x, bins["lengths"].n)
    yield shares("lengths", "fitted", 2.0 ** bins["fitted_lengths"].x, bins["fitted_lengths"].n)
    yield shares("gamma", "fitted", (bins["gamma"].x + 0.5) / GAMMA_STEPS, bins["gamma"].n)
    yield shares("reads", "fitted", bins["reads"].x, bins["reads"].n)
    yield means("gamma_by_reads", bins["reads"].x, bins["reads"])
    for name in ("gamma_by_score", "reads_by_score"):
        yield means(name, scale.values[bins[name].x - 1], bins[name])
    width = _GAP_BIN * scale.step / GAP_STEPS
    for name in GAPS:
        yield shares("gap", name, np.rint(bins[name].x / _GAP_BIN) * width, bins[name].n)
    size = shares(
        "gap_cdf", "score_gap", np.ceil(abs(bins["score_gap"].x) / _GAP_BIN) * width, bins["score_gap"].n
    )
    yield size._replace(y=np.cumsum(size.y))


def _long_form(labelled: Sequence[tuple[str, bool, Curve]]) -> pa.Table:
    """One row for each point, from each curve's category, whether it is sampled, and the curve."""
    names, sampled, curves = zip(*labelled, strict=True)
    which = np.repeat(np.arange(len(curves)), [len(curve.x) for curve in curves])
    labels = {"category": names, "sampled": sampled}
    labels |= {"curve": tuple(c.name for c in curves), "series": tuple(c.series for c in curves)}
    points = {axis: np.concatenate([getattr(curve, axis) for curve in curves]) for axis in ("x", "y", "n")}
    return CURVES.build(points | {name: pa.array(values).take(which) for name, values in labels.items()})

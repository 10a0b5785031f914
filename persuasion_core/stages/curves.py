"""The table `curves`, from the items' histograms and the curves of each category's sample."""

import pickle
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.curve import Curve
from persuasion_core.lake.tables import CURVES, GAPS
from persuasion_core.scale import Scale
from persuasion_core.stages.context import Context
from persuasion_core.stages.histograms import GAMMA_STEPS, GAP_STEPS, Bins, bins_in

_GAP_BIN = 50  # of the fine bins make one bar of a gap's histogram


def curves_table(histograms: pa.Table, fits: pa.Table, context: Context) -> pa.Table:
    """A group's HISTOGRAMS and FITS to its rows of `curves`: one for each point."""
    indices, bins = bins_in(histograms)
    found = [(indices[of.category], False, curve) for of, curve in _item_curves(bins, context.scale)]
    for row in fits.select(["indices", "curves"]).to_pylist():
        found += [(np.repeat(row["indices"], len(c.x)), True, c) for c in pickle.loads(row["curves"])]
    places, sampled, curves = zip(*found, strict=True)

    index = np.concatenate(places)
    order = np.argsort(index, kind="stable")
    which = np.repeat(np.arange(len(curves)), [len(curve.x) for curve in curves])[order]
    labels = {"sampled": sampled, "curve": [c.name for c in curves], "series": [c.series for c in curves]}
    return CURVES.build(
        {"category": context.categories.take(index[order])}
        | {name: pa.array(values).take(which) for name, values in labels.items()}
        | {axis: np.concatenate([getattr(c, axis) for c in curves])[order] for axis in ("x", "y", "n")}
    )


def _item_curves(bins: dict[str, Bins], scale: Scale) -> Iterator[tuple[Bins, Curve]]:
    """Xie's Figures 8 to 11 and Wang's Figure 4. Each holds all categories' points, one for each bin."""

    def shares(name: str, series: str, of: Bins, x: NDArray[Any], n: Any = None) -> tuple[Bins, Curve]:
        whole = np.bincount(of.category, of.n)[of.category]
        return of, Curve(name, series, x, (of.n if n is None else n) / whole, of.n)

    def means(name: str, of: Bins, x: NDArray[Any]) -> tuple[Bins, Curve]:
        return of, Curve(name, "fitted", x, of.total / of.n, of.n)

    for series, name in (("items", "lengths"), ("fitted", "fitted_lengths")):
        yield shares("lengths", series, bins[name], 2.0 ** bins[name].x)
    yield shares("gamma", "fitted", bins["gamma"], (bins["gamma"].x + 0.5) / GAMMA_STEPS)
    yield shares("reads", "fitted", bins["reads"], bins["reads"].x)
    yield means("gamma_by_reads", bins["reads"], bins["reads"].x)
    for name in ("gamma_by_score", "reads_by_score"):
        yield means(name, bins[name], scale.values[bins[name].x - 1])
    width = _GAP_BIN * scale.step / GAP_STEPS
    for name in GAPS:
        bars = bins[name].merged(np.rint(bins[name].x / _GAP_BIN))
        yield shares("gap", name, bars, bars.x * width)
    sizes = bins["score_gap"].merged(np.ceil(abs(bins["score_gap"].x) / _GAP_BIN))
    through = np.cumsum(sizes.n)
    before = (through - sizes.n)[np.searchsorted(sizes.category, sizes.category)]
    yield shares("gap_cdf", "score_gap", sizes, sizes.x * width, through - before)

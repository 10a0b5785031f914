"""Histograms of the items' values, which add up over buckets to the same result in any order."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.lake.tables import GAPS
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import HISTOGRAMS, add_up, build

_NUMBERS = ("index", "n_ratings", "extrinsic_score", "gamma", "gamma_p_value", "mean_reads", *GAPS)
BINNED = ("bucket", "counts", "cascade_status", *_NUMBERS)
GAP_STEPS = 1000  # bins to a level
GAMMA_STEPS = 20
MEASURES = (
    *GAPS,
    *("ratings", "stars", "entropy", "over_half", "lengths", "significant"),
    *("fitted_lengths", "gamma", "reads", "gamma_by_score", "reads_by_score"),
)

# Totals are whole numbers of this fraction, because sums of floats depend on their order.
_UNITS = 2**28
_ZERO = 2**31


class Bins(NamedTuple):
    """One measure's occupied bins in order: their category and place, and their items' number and total."""

    category: NDArray[np.int64]
    x: NDArray[np.int64]
    n: NDArray[np.int64]
    total: NDArray[np.float64]

    def merged(self, x: NDArray[Any]) -> Bins:
        """With each bin moved to a new place, where those that meet become one."""
        keys, bins = np.unique((self.category << 32) + x.astype(np.int64) + _ZERO, return_inverse=True)
        n, total = np.bincount(bins, self.n).astype(np.int64), np.bincount(bins, self.total).astype(float)
        return Bins(keys >> 32, (keys & (2**32 - 1)) - _ZERO, n, total)


def bin_items(scored: pa.Table, cut_off: float, context: Context) -> pa.Table:
    """The columns BINNED of SCORED, to HISTOGRAMS. `cut_off` is the largest significant p-value."""
    scale, values = context.scale, {name: scored[name].to_numpy() for name in _NUMBERS}
    values["counts"] = pc.list_flatten(scored["counts"]).to_numpy().reshape(-1, scale.levels)
    index = values["index"].astype(np.int64)
    every, lengths, gamma, reads = slice(None), values["n_ratings"], values["gamma"], values["mean_reads"]
    fitted = pc.equal(scored["cascade_status"], "fitted").to_numpy()
    reading = fitted & (gamma > 0)  # the others have their category's β
    shares = values["counts"] / lengths[:, None]
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    stars = np.rint(values["extrinsic_score"])
    measures: dict[str, tuple[Any, Any, Any]] = {  # which items, their bin, and the value to total
        "ratings": (every, 0, lengths),
        "stars": (every, 0, values["extrinsic_score"] * lengths),
        "entropy": (every, 0, entropy),
        "over_half": (np.abs(values["score_gap"]) * scale.step > 0.5, 0, 0),
        "lengths": (every, np.floor(np.log2(lengths)), 0),
        "fitted_lengths": (fitted, np.floor(np.log2(lengths)), 0),
        "significant": (values["gamma_p_value"] <= cut_off, 0, 0),
        "gamma": (fitted, np.minimum(np.floor(gamma * GAMMA_STEPS), GAMMA_STEPS - 1), gamma),
        "reads": (reading, np.rint(reads), gamma),
        "gamma_by_score": (fitted, stars, gamma),
        "reads_by_score": (reading, stars, reads),
    }
    measures |= {name: (every, np.rint(values[name] * GAP_STEPS), 0) for name in GAPS}

    # A bin's number holds its category, its measure and its place.
    keys, totals = [], []
    for name, (chosen, x, y) in measures.items():
        x, y = (np.broadcast_to(column, index.shape)[chosen] for column in (x, y))
        keys.append((index[chosen] << 40) + (MEASURES.index(name) << 32) + x.astype(np.int64) + _ZERO)
        totals.append(np.rint(y * _UNITS).astype(np.int64))
    key = np.concatenate(keys)
    columns = {"group": context.group[key >> 40], "bin": key, "items": 1, "total": np.concatenate(totals)}
    return add_up(build(HISTOGRAMS, columns), "bin")


def bins_in(histograms: pa.Table) -> tuple[NDArray[np.int64], dict[str, Bins]]:
    """Add up rows of HISTOGRAMS. Returns the indices of their categories, which the bins number from 0."""
    rows = add_up(histograms, "bin").sort_by("bin")
    key, n, total = (rows[name].to_numpy() for name in ("bin", "items", "total"))
    indices, category = np.unique(key >> 40, return_inverse=True)
    columns, measure = (category, (key & (2**32 - 1)) - _ZERO, n, total / _UNITS), key >> 32 & 255
    return indices, {name: Bins(*(c[measure == k] for c in columns)) for k, name in enumerate(MEASURES)}

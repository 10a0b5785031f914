"""Histograms of the items' values, which add up over buckets to the same result in any order."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.cascade.model import STATUSES
from persuasion_core.pipeline.flow import Packet
from persuasion_core.pipeline.ranks import FALSE_DISCOVERY_RATE
from persuasion_core.scale import Scale

GAPS = ("score_gap", "gap_sampling", "gap_trend", "gap_herding")
GAP_STEPS = 1000  # bins to a level
GAMMA_STEPS = 20
MEASURES = (
    *GAPS,
    *("ratings", "stars", "entropy", "over_half", "lengths", "rank", "p_value"),
    *("fitted_lengths", "gamma", "reads", "gamma_by_score", "reads_by_score"),
)

# Totals are whole numbers of this fraction, because sums of floats depend on their order.
_UNITS = 2**28
_ZERO = 2**31


class Bins(NamedTuple):
    """The occupied bins of one measure in one category, with their items' number and total."""

    x: NDArray[np.int64]
    n: NDArray[np.int64]
    total: NDArray[np.float64]


def tally_items(
    values: Mapping[str, NDArray[Any]], index: NDArray[np.int64], scale: Scale, groups: int
) -> Iterator[Packet]:
    """`tallies` packets, keyed by category modulo `groups`. The values are in levels."""
    every, lengths, gamma, reads = slice(None), values["n_ratings"], values["gamma"], values["mean_reads"]
    fitted = values["cascade_status"] == STATUSES.index("fitted")
    reading = fitted & (gamma > 0)  # the others have their category's β
    shares = values["counts"] / lengths[:, None]
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1)
    stars = np.rint(values["extrinsic_score"])
    measures: dict[str, tuple[Any, Any, Any]] = {  # which items, their bin, and the value to total
        "ratings": (every, 0, lengths),
        "stars": (every, 0, values["counts"] @ np.arange(1, scale.levels + 1)),
        "entropy": (every, 0, entropy),
        "over_half": (np.abs(values["score_gap"]) * scale.step > 0.5, 0, 0),
        "lengths": (every, np.floor(np.log2(lengths)), 0),
        "fitted_lengths": (fitted, np.floor(np.log2(lengths)), 0),
        "rank": (every, values["rank_code"], 0),
        "p_value": (values["gamma_p_value"] <= FALSE_DISCOVERY_RATE, values["p_code"], 0),
        "gamma": (fitted, np.minimum(np.floor(gamma * GAMMA_STEPS), GAMMA_STEPS - 1), gamma),
        "reads": (reading, np.rint(reads), gamma),
        "gamma_by_score": (fitted, stars, gamma),
        "reads_by_score": (reading, stars, reads),
    }
    measures |= {name: (every, np.rint(values[name] * GAP_STEPS), 0) for name in GAPS}

    keys, totals = [], []
    for name, (chosen, x, y) in measures.items():
        x, y = (np.broadcast_to(column, index.shape)[chosen] for column in (x, y))
        keys.append((index[chosen] << 40) + (MEASURES.index(name) << 32) + x.astype(np.int64) + _ZERO)
        totals.append(np.rint(y * _UNITS).astype(np.int64))
    key = np.concatenate(keys)
    rows = _merged(pa.table({"key": key, "n": np.ones_like(key), "total": np.concatenate(totals)}))
    group = (rows["key"].to_numpy() >> 40) % groups
    for number in np.unique(group).tolist():
        yield Packet("tallies", number, rows.filter(group == number))


def bins_by_category(packets: Iterable[Packet]) -> dict[int, dict[str, Bins]]:
    """Add up `tallies` packets. A measure that no item has is there, with no bins."""
    rows = _merged(pa.concat_tables(packet.rows for packet in packets)).sort_by("key")
    key, n, total = (rows[name].to_numpy() for name in ("key", "n", "total"))
    found: dict[int, dict[str, Bins]] = defaultdict(dict)
    for index in np.unique(key >> 40).tolist():
        edges = np.searchsorted(key, (index << 40) + (np.arange(len(MEASURES) + 1) << 32))
        for name, part in zip(MEASURES, map(slice, edges[:-1], edges[1:]), strict=True):
            found[index][name] = Bins((key[part] & (2**32 - 1)) - _ZERO, n[part], total[part] / _UNITS)
    return found


def _merged(rows: pa.Table) -> pa.Table:
    sums = rows.group_by("key", use_threads=False).aggregate([("n", "sum"), ("total", "sum")])
    return pa.table({"key": sums["key"], "n": sums["n_sum"], "total": sums["total_sum"]})

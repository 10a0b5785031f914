"""The tables `categories` and `curves`, from the categories' fits and their items' histograms."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from persuasion_core.curve import Curve
from persuasion_core.lake.tables import CATEGORIES, CURVES
from persuasion_core.pipeline.fits import Fit
from persuasion_core.pipeline.flow import Packet, gathered
from persuasion_core.pipeline.ranks import Ranker, largest_significant
from persuasion_core.pipeline.tallies import GAMMA_STEPS, GAP_STEPS, GAPS, Bins, bins_by_category
from persuasion_core.scale import Scale

_GAP_BIN = 50  # of the fine bins make one bar of a gap's histogram


class Aggregates(NamedTuple):
    """The two small tables, and the step that completes `items`."""

    categories: pa.Table
    curves: pa.Table
    ranker: Ranker


def summarise(packets: Iterable[Packet], scale: Scale) -> Iterator[Packet]:
    """A step that takes all `tallies` of some categories, and yields what the driver needs of them."""
    found = bins_by_category(packets)
    rows = [{"index": index} | _summary(bins, scale) for index, bins in found.items()]
    yield Packet("summaries", 0, pa.Table.from_pylist(rows))
    curves = [(index, curve) for index, bins in found.items() for curve in _item_curves(bins, scale)]
    yield Packet("curves", 0, _long_form(curves, sampled=False))
    for name in ("rank", "p_value"):
        parts = [bins[name] for bins in found.values()]
        index = np.repeat(list(found), [len(part.x) for part in parts])
        x, n = (np.concatenate([part[column] for part in parts]) for column in (0, 1))
        yield Packet(name, 0, pa.table({"index": index, "x": x, "n": n}))


def assemble(
    packets: Sequence[Packet], categories: pa.Array, fits: Sequence[Fit], scale: Scale
) -> Aggregates:
    """On the driver: join the summaries to the fits, and settle what depends on all categories."""
    summaries = gathered(packets, "summaries").sort_by("index").to_pylist()
    index, codes, counts = (column.to_numpy() for column in gathered(packets, "p_value").columns)
    cut_off = largest_significant(codes, counts, sum(row["n_fitted"] for row in summaries))
    significant = np.bincount(index, counts * (codes <= cut_off), len(fits)).astype(int).tolist()
    rows = [
        summary | _parameters(fit) | {"category": name, "n_significant": count}
        for summary, fit, name, count in zip(
            summaries, fits, categories.to_pylist(), significant, strict=True
        )
    ]
    table = CATEGORIES.build({name: [row[name] for row in rows] for name in CATEGORIES.schema.names})

    sampled = [(index, curve) for index, fit in enumerate(fits) for curve in _sample_curves(fit, scale)]
    curves = pa.concat_tables([gathered(packets, "curves"), _long_form(sampled, sampled=True)])
    curves = curves.sort_by("index")
    curves = curves.append_column("category", categories.take(curves["index"])).select(CURVES.schema.names)
    index, codes, counts = (column.to_numpy() for column in gathered(packets, "rank").columns)
    return Aggregates(table, curves.combine_chunks(), Ranker.of(index, codes, counts, cut_off))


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
    """Whatever either model holds under the name of a column. Herding's `borrowed` and sample come last."""
    values = vars(fit.cascade) | vars(fit.herding) | {"gamma_borrowed": fit.cascade.borrowed}
    values |= {
        "herding_model": fit.herding.to_json(),
        "cascade_model": replace(fit.cascade, curves=()).to_json(),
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


def _sample_curves(fit: Fit, scale: Scale) -> Iterator[Curve]:
    """The curves of the sample, with scores moved to the input's scale, and θ and β as curves."""
    for curve in fit.curves:
        yield curve._replace(y=scale.from_levels(curve.y)) if curve.name == "mean_by_position" else curve
    items, beta = fit.herding.sample_items, np.array(fit.cascade.beta_pooled)
    yield Curve("beta", "pooled", np.arange(len(beta), dtype=float), beta, np.full(len(beta), items))
    for value, row in zip(scale.values, fit.herding.theta, strict=True):
        yield Curve("theta", f"{value:g}", scale.values, row, np.full(len(row), items))


def _long_form(curves: Sequence[tuple[int, Curve]], sampled: bool) -> pa.Table:
    which = np.repeat(np.arange(len(curves)), [len(curve.x) for _, curve in curves])
    return pa.table(
        {
            "index": pa.array([index for index, _ in curves]).take(which),
            "curve": pa.array([curve.name for _, curve in curves]).take(which),
            "series": pa.array([curve.series for _, curve in curves]).take(which),
            "x": np.concatenate([curve.x for _, curve in curves], dtype=np.float64),
            "y": pa.array(
                np.concatenate([curve.y for _, curve in curves], dtype=np.float64), from_pandas=True
            ),
            "n": np.concatenate([curve.n for _, curve in curves], dtype=np.int64),
            "sampled": np.full(len(which), sampled),
        }
    )

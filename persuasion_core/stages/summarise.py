"""The table `categories`, from the categories' fits and their items' histograms."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.lake.tables import CATEGORIES, GAPS
from persuasion_core.models import MODELS, columns_of, steps_of
from persuasion_core.reviewers.copying import copying_sentence
from persuasion_core.scale import Scale
from persuasion_core.stages.context import Context
from persuasion_core.stages.fit import Fit, fits_in
from persuasion_core.stages.histograms import GAP_STEPS, Bins, bins_in


def categories_table(histograms: pa.Table, fits: pa.Table, context: Context) -> pa.Table:
    """A group's HISTOGRAMS and FITS to its rows of `categories`."""
    (indices, bins), (each, of_category) = bins_in(histograms), fits_in(fits)
    columns = _summary(bins, len(indices), context.scale) | {"category": context.categories.take(indices)}
    columns |= {name: fits[name].take(of_category) for name in ("sample_items", "sample_ratings")}
    described = [_parameters(fit, context.scale) for fit in each]
    for name in described[0]:
        values = pa.array(
            [row[name] for row in described], CATEGORIES.schema.field(name).type, from_pandas=True
        )
        columns[name] = values.take(of_category)
    columns["copying_sentence"] = [
        copying_sentence(described[fit] | {"n_fitted": fitted})
        for fit, fitted in zip(of_category, columns["n_fitted"], strict=True)
    ]
    return CATEGORIES.build(columns)


def _summary(bins: dict[str, Bins], size: int, scale: Scale) -> dict[str, Any]:
    def count(name: str) -> NDArray[np.int64]:
        return np.bincount(bins[name].category, bins[name].n, size).astype(np.int64)

    def total(name: str) -> NDArray[np.float64]:
        return np.bincount(bins[name].category, bins[name].total, size).astype(np.float64)

    items, ratings, fitted = count("ratings"), total("ratings").astype(np.int64), count("gamma")

    def quantile(gaps: Bins, share: float) -> NDArray[np.float64]:
        rank = np.cumsum(items) - items + np.ceil(share * items)
        return np.asarray(gaps.x[np.searchsorted(np.cumsum(gaps.n), rank)] * scale.step / GAP_STEPS)

    sizes = {name.removeprefix("score_"): bins[name].merged(abs(bins[name].x)) for name in GAPS}
    return {
        "n_items": items,
        "n_ratings": ratings,
        "n_fitted": fitted,
        "n_significant": count("significant"),
        "mean_score": scale.from_levels(total("stars") / ratings),
        "mean_entropy": total("entropy") / items,
        "gamma_mean": total("gamma") / np.where(fitted, fitted, np.nan),
        "gap_share_over_half": count("over_half") / items,
        **{f"gap_p{part:02d}": quantile(bins["score_gap"], part / 100) for part in (5, 25, 50, 75, 95)},
        **{f"typical_{name}": quantile(gaps, 0.5) for name, gaps in sizes.items()},
    }


def _parameters(fit: Fit, scale: Scale) -> dict[str, Any]:
    """The values that each model gives for its own columns."""
    values: dict[str, Any] = {}
    for model in MODELS:
        described = steps_of(model).describe(fit[model])
        values |= {
            c.name: described[c.name] for c in columns_of(model).CATEGORY_COLUMNS if c.name in described
        }
    values["shared_trend"] *= scale.step
    return {
        name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in values.items()
    }

"""The herding model as the stages call it. See `models.Steps`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.curve import Curve
from persuasion_core.herding.category import fit_category, fit_overall
from persuasion_core.herding.curves import sample_curves
from persuasion_core.herding.items import score_items
from persuasion_core.herding.model import Floats, HerdingModel
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Ratings, Sample
from persuasion_core.scale import Scale


def fit(sample: Sample, overall: HerdingModel | None, settings: HerdingSettings, seed: int) -> HerdingModel:
    weighted = Weighted(sample.histories, sample.presence)
    return fit_category(weighted, overall, settings) if overall else fit_overall(weighted, settings)


def describe(fit: HerdingModel) -> dict[str, Any]:
    return vars(fit) | {"herding_model": fit.to_json()}


def curves(fit: HerdingModel, sample: Sample, scale: Scale, seed: int) -> Iterator[Curve]:
    for curve in sample_curves(sample.histories, seed):
        yield curve._replace(y=scale.from_levels(curve.y)) if curve.name == "mean_by_position" else curve
    for value, row in zip(scale.values, fit.theta, strict=True):
        yield Curve("theta", f"{value:g}", scale.values, row, np.full(len(row), fit.sample_items))


def score(
    ratings: Ratings,
    category: NDArray[np.int64],
    fits: Sequence[HerdingModel],
    settings: HerdingSettings,
    earlier: Mapping[str, NDArray[Any]],
) -> dict[str, Floats]:
    return score_items(ratings.histories, category, fits, settings)

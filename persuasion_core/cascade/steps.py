"""The cascade as the stages call it. See `models.Steps`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.category import fit_category, fit_overall
from persuasion_core.cascade.items import score_items
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.curve import Curve
from persuasion_core.histories import Ratings, Sample
from persuasion_core.scale import Scale


def fit(sample: Sample, overall: CascadeModel | None, settings: CascadeSettings, seed: int) -> CascadeModel:
    if overall:
        return fit_category(sample.histories, overall, settings, seed)
    return fit_overall(sample.histories, settings, seed)


def describe(fit: CascadeModel) -> dict[str, Any]:
    return vars(fit) | {"gamma_borrowed": fit.borrowed, "cascade_model": replace(fit, curves=()).to_json()}


def curves(fit: CascadeModel, sample: Sample, scale: Scale, seed: int) -> Iterator[Curve]:
    yield from fit.curves
    beta = np.array(fit.beta_pooled)
    reads = np.arange(len(beta), dtype=np.float64)
    yield Curve("beta", "pooled", reads, beta, np.full(len(beta), fit.sample_items))


def score(
    ratings: Ratings,
    category: NDArray[np.int64],
    fits: Sequence[CascadeModel],
    settings: CascadeSettings,
    earlier: Mapping[str, NDArray[Any]],
) -> dict[str, NDArray[Any]]:
    return score_items(ratings.histories, category, fits, settings)

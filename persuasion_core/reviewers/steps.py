"""The reviewers model as the stages call it. See `models.Steps`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.curve import Curve
from persuasion_core.histories import Z_95, Ratings, Sample
from persuasion_core.reviewers.copying import ERRORS
from persuasion_core.reviewers.fit import fit_category, fit_overall
from persuasion_core.reviewers.model import ReviewerModel, Weighed, groups_of
from persuasion_core.reviewers.settings import ReviewerSettings
from persuasion_core.scale import Scale


def fit(
    sample: Sample, overall: ReviewerModel | None, settings: ReviewerSettings, seed: int
) -> ReviewerModel:
    if not settings.enabled:
        return ReviewerModel("disabled")
    return fit_category(sample, overall) if overall else fit_overall(sample)


def describe(fit: ReviewerModel) -> dict[str, Any]:
    sides = {"copying": 0, "copying_low": -ERRORS, "copying_high": ERRORS}
    test = {
        name: fit.copying and fit.copying.estimate + side * fit.copying.se for name, side in sides.items()
    }
    return test | {"reviewers_model": fit.to_json() if fit.is_fitted else None}


def curves(fit: ReviewerModel, sample: Sample, scale: Scale, seed: int) -> list[Curve]:
    return []


def score(
    ratings: Ratings,
    category: NDArray[np.int64],
    fits: Sequence[ReviewerModel],
    settings: ReviewerSettings,
    earlier: Mapping[str, NDArray[Any]],
) -> dict[str, NDArray[Any]]:
    """Move the intrinsic score and its interval. Present quality reads `generosity` and `weights`."""
    if not fits[0].is_fitted:
        return {"gap_reviewers": np.zeros(len(category))}
    weighed = Weighed.of(ratings, fits[0], np.array([each.centre for each in fits])[category])
    top, before = ratings.histories.n_levels, earlier["intrinsic_score"]
    after = np.clip(before - weighed.gap, 1, top)
    below, above = (
        np.sqrt((earlier[end] - before) ** 2 * weighed.noise_ratio + Z_95**2 * weighed.shared_variance)
        for end in ("intrinsic_low", "intrinsic_high")
    )
    return {
        "gap_reviewers": before - after,
        "intrinsic_score": after,
        "intrinsic_low": np.maximum(after - below, 1),
        "intrinsic_high": np.minimum(after + above, top),
        "generosity": weighed.generosity,
        # A crowd of newcomers has a bounded say in a lifetime score. In the present they may be all there is.
        "weights": (fits[0].plain_noise / fits[0].noise)[groups_of(ratings.reviewers)],
    }

"""Present quality as the stages call it. See `models.Steps`."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from persuasion_core.curve import Curve
from persuasion_core.histories import Ratings, Sample
from persuasion_core.present.fit import fit_present
from persuasion_core.present.items import score_items
from persuasion_core.present.model import PresentModel
from persuasion_core.present.settings import PresentSettings
from persuasion_core.scale import Scale


def fit(sample: Sample, overall: PresentModel | None, settings: PresentSettings, seed: int) -> PresentModel:
    return fit_present(sample, overall)


def describe(fit: PresentModel) -> dict[str, Any]:
    return {"present_model": fit.to_json()}


def curves(fit: PresentModel, sample: Sample, scale: Scale, seed: int) -> list[Curve]:
    return []


def score(
    ratings: Ratings,
    category: NDArray[np.int64],
    fits: Sequence[PresentModel],
    settings: PresentSettings,
    earlier: Mapping[str, NDArray[Any]],
) -> dict[str, NDArray[Any]]:
    audience = (earlier["generosity"], earlier["weights"]) if "weights" in earlier else None
    return score_items(ratings, category, fits, earlier["gap_herding"], audience)

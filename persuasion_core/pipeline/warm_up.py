"""Loading the kernels before they are needed."""

import numpy as np

from persuasion_core.histories import Histories
from persuasion_core.settings import Settings


def warm_up(settings: Settings) -> None:
    """Fit and score a few made-up items, which loads or compiles every kernel that a run uses."""
    from persuasion_core.cascade import category as cascade
    from persuasion_core.cascade import items as cascade_items
    from persuasion_core.herding import category as herding
    from persuasion_core.herding import curves
    from persuasion_core.herding import items as herding_items
    from persuasion_core.herding.weighted import Weighted

    sample = Histories.of(np.random.default_rng(0).integers(1, 6, (40, 70)))
    category = np.zeros(len(sample), np.int64)
    herding_model = herding.fit_overall(Weighted.even(sample), settings.herding)
    cascade_model = cascade.fit_overall(sample, settings.cascade, 0)
    curves.sample_curves(sample, 0)
    herding_items.score_items(sample, category, [herding_model], settings.herding)
    cascade_items.score_items(sample, category, [cascade_model], settings.cascade)

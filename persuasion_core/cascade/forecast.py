"""What the cascade expects of an item's later ratings, for backtests."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.cascade.category import fit_overall
from persuasion_core.cascade.exact import copy_chances
from persuasion_core.cascade.items import score_items
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.shrinkage import shrink_alpha
from persuasion_core.errors import InputError
from persuasion_core.histories import Histories

ECHO = 500  # the past's pull is followed for this many ratings


def predict_later_mean(
    prefixes: Histories, horizons: ArrayLike, settings: CascadeSettings, model: CascadeModel | None = None
) -> NDArray[np.float64]:
    """The expected mean, in levels 1..M, of each item's next `horizons` ratings (one number, or one an item).

    It is the shrunk α's score plus the fading pull of the latest ratings. Only `prefixes` are seen: the model
    is fitted on them, unless the caller has already done that on a sample of them.
    """
    ahead = np.asarray(horizons)
    if ahead.shape not in ((), (len(prefixes),)) or ahead.dtype.kind not in "iu" or (ahead < 1).any():
        raise InputError("Give one horizon, or one for each item: a whole number of ratings, at least 1.")
    ahead, model = np.broadcast_to(ahead, len(prefixes)), model or fit_overall(prefixes, settings)
    scores = score_items(prefixes, np.zeros(len(prefixes), np.intp), [model], settings)
    counts, lengths = prefixes.counts(), prefixes.lengths[:, None]
    quality = apply_rule(shrink_alpha(counts, scores["effective_ratings"], np.array(model.alpha_prior)))
    chances = copy_chances(scores["gamma_shrunk"][:, None] * scores["beta"][:, 1:])

    back = np.arange(1, settings.max_reads + 1)
    latest = prefixes.levels[prefixes.offsets[1:, None] - np.minimum(back, lengths)] + 1.0
    # Reading past the first rating is reading all of them, so their mean stands in there.
    excess = np.where(back <= lengths, latest, apply_rule(counts / lengths)[:, None]) - quality[:, None]
    total, items = np.zeros(len(prefixes)), np.arange(len(prefixes))
    for step in range(1, min(ahead.max(initial=0), ECHO) + 1):
        following = np.einsum("ik,ik->i", chances, excess)
        total[items] += following
        going = ahead[items] > step
        items, chances = items[going], chances[going]
        excess = np.column_stack((following[going], excess[going, :-1]))
    return quality + total / ahead

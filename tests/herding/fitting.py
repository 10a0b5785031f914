"""Fits and scores of one category, with every rating at full weight."""

import numpy as np

from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.items import score_items
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.weighted import Weighted

SETTINGS = HerdingSettings()


def fitted(histories, settings=SETTINGS):
    return fit_overall(Weighted.even(histories), settings)


def scores_of(histories, model):
    return score_items(histories, np.zeros(len(histories), int), [model], SETTINGS)

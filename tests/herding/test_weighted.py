import numpy as np
import pytest

from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.simulate import world
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories
from tests.herding.fitting import SETTINGS, fitted, scores_of


@pytest.mark.parametrize("mixture", [Cuts.spread, lambda each: Cuts.spread(each).coarse()])
def test_each_items_cuts_are_a_mixture_of_its_prefixes(mixture):
    histories = world("sparse", 100, 3000).histories
    histories = histories.select(histories.lengths > 4)
    cuts = mixture(histories)
    assert ((cuts.length >= 3) & (cuts.length <= histories.lengths[cuts.item]) & (cuts.share >= 0)).all()
    for shares in (cuts.share, cuts.coarse_share):
        np.testing.assert_allclose(np.bincount(cuts.item, shares), np.ones(len(histories)))


def test_cuts_keep_about_four_fifths_of_a_history():
    histories = world("independent", 100, 300).histories
    cuts = Cuts.spread(histories)
    np.testing.assert_allclose(
        np.bincount(cuts.item, cuts.share * cuts.length), 0.8 * histories.lengths, rtol=0.05
    )


def test_items_of_almost_no_presence_leave_the_scores_as_they_were():
    old = world("herding", 100, 1500).histories
    grown = Histories.of([*map(old.ratings, range(len(old))), *[[5] * 15 + [1] * 15] * 200])
    sample = Weighted(grown, np.append(np.ones(1500), np.full(200, 1e-9)))
    before, after, jolted = (
        scores_of(old, model)["intrinsic_score"]
        for model in (fitted(old), fit_overall(sample, SETTINGS), fitted(grown))
    )
    assert np.abs(after - before).max() < 0.01 < 0.1 < np.abs(jolted - before).max()

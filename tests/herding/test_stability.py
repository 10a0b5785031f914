import numpy as np
import pytest

from benchmarks import stability
from persuasion_core.herding.simulate import world


@pytest.mark.parametrize("name", [*stability.WORLDS, "decline"])
def test_untouched_items_stay_put_when_a_few_ratings_arrive(name):
    rows = stability.case_rows(name, world(name, 100).histories, 100)
    assert [row.holds for row in rows] == [True] * 3, rows
    assert all(float(row.measured) > 0 for row in rows)


@pytest.mark.parametrize("kind", stability.ARRIVALS)
def test_each_kind_of_arrival_is_one_percent(kind):
    new = stability.ARRIVALS[kind](world("independent", 100).histories, np.random.default_rng(100))
    assert new.mean() == pytest.approx(0.01, rel=0.15)

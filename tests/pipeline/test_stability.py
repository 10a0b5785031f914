import pandas as pd
import pytest

from benchmarks import stability
from benchmarks.real_data import SETS
from persuasion_core import analyze


@pytest.mark.parametrize("name", [*SETS, "movielens, by genre"])
@pytest.mark.usefixtures("data_dir")
def test_untouched_real_items_hardly_move_from_night_to_night(name):
    assert all(0 < moved < 1 for moved in stability.nights(stability.cases(100)[name](), 2))


@pytest.mark.parametrize(
    "name", [*stability.WORLDS, pytest.param("5 million ratings", marks=pytest.mark.slow)]
)
def test_untouched_simulated_items_hardly_move_from_night_to_night(name):
    assert all(0 < moved < 1 for moved in stability.nights(stability.cases(100)[name](), 3))


def test_a_night_of_one_star_ratings_moves_neither_its_targets_nor_the_others():
    frame = stability.cases(100)["herding"]()
    targets = frame["item_id"].unique()[:40]
    bombs = pd.DataFrame(
        {"item_id": targets.repeat(len(frame) // 4000), "rating": 1, "time": frame["time"].max()}
    )
    before, after = (
        analyze(rows).items.set_index("item_id")["intrinsic_score"]
        for rows in (frame, pd.concat([frame, bombs]))
    )
    assert (after - before).drop(targets).abs().quantile(0.99) < 0.01
    assert (after - before)[targets].abs().quantile(0.95) < 0.01

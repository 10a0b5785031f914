import pytest

from benchmarks import cascade_calibration as calibration
from benchmarks.real_data import real_histories
from persuasion_core.cascade.simulate import simulate_items


def failures(rows):
    assert rows
    return [row for row in rows if not row.holds]


def test_fits_are_optimal():
    histories = simulate_items(range(20, 400), 0.3).histories
    assert not failures(calibration.optimum_rows("simulated", histories, 100, compared=10))


def test_figure_7_honest_and_under_attack():
    assert not failures(calibration.figure_7_rows(100, runs=500))


def test_intervals_cover_and_shrinking_helps():
    assert not failures(calibration.interval_rows(100, items=500))


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("name", ["tripadvisor", "imdb"])
def test_shuffled_real_ratings_are_clean(name):
    assert not failures(calibration.shuffled_rows(name, real_histories(name, 100, shuffled=True), 100))


def test_a_real_cascade_fails_the_placebo_figures():
    assert (
        len(failures(calibration.shuffled_rows("cascade", simulate_items([500] * 100).histories, 100))) == 2
    )


@pytest.mark.slow
def test_every_figure_at_full_size():
    assert not failures(calibration.rows(101))

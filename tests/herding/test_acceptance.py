import pytest

from benchmarks import herding_calibration as calibration
from benchmarks.real_data import FILES


def failures(rows):
    assert rows
    return [row for row in rows if not row.holds]


@pytest.mark.parametrize("name", calibration.TARGETS)
def test_simulated_worlds(name):
    assert not failures(calibration.world_rows(name, 100))


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize("name", FILES)
def test_shuffled_real_ratings(name):
    assert not failures(calibration.shuffled_rows(name, 100))


@pytest.mark.slow
@pytest.mark.parametrize("name", calibration.FALSE_ALARMS)
def test_false_alarms(name):
    assert not failures([calibration.false_alarm_row(name, 100)])

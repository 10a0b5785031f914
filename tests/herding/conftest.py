import pytest

from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import world


@pytest.fixture(scope="session")
def herding_model():
    return fit_overall(world("herding", 100).histories, HerdingSettings())


@pytest.fixture(scope="session")
def drift_model():
    return fit_overall(world("drift", 100).histories, HerdingSettings())

import pytest

from persuasion_core.herding.simulate import world
from tests.herding.fitting import fitted


@pytest.fixture(scope="session")
def herding_model():
    return fitted(world("herding", 100).histories)


@pytest.fixture(scope="session")
def drift_model():
    return fitted(world("drift", 100).histories)

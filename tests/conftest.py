import pytest

from benchmarks.real_data import DATA


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real ratings and dump samples, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("no real data: set PERSUASION_DATA to the folder that holds ratings/ and dumps/")
    return DATA

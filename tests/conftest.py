import sys
from typing import NamedTuple

import pytest

from benchmarks.real_data import DATA
from persuasion_core.cli.main import main
from tests import shop

ON_SPARK = [pytest.mark.slow, pytest.mark.on_spark]
# For a test of `run` in which the store plays no part.
ON_ONE_STORE = pytest.mark.parametrize("run", ["memory", pytest.param("disk", marks=ON_SPARK)], indirect=True)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that need the JVM share one process, so that only one JVM starts."""
    for item in items:
        if "data_dir" in item.fixturenames:
            item.add_marker(pytest.mark.real)
        if "spark" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("spark"))


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real ratings and dump samples, which is not part of the project."""
    if not DATA.is_dir():
        pytest.skip("no real data: set PERSUASION_DATA to the folder that holds ratings/ and dumps/")
    return DATA


@pytest.fixture(scope="session")
def spark():
    from persuasion_core.pipeline.session import start_session

    session = start_session()
    session.sparkContext._jsc.hadoopConfiguration().set(*shop.MOUNT)
    yield session
    session.stop()


@pytest.fixture(params=["memory", pytest.param("disk", marks=ON_SPARK), pytest.param("uri", marks=ON_SPARK)])
def run(request):
    """The whole job: in this process, on Spark with a disk, and on Spark with inputs and lake at a URI."""
    if request.param == "memory":
        return shop.run
    request.getfixturevalue("spark")
    return shop.run_on_spark if request.param == "disk" else shop.run_at_uri


@pytest.fixture(params=[pytest.param("disk", marks=ON_SPARK), pytest.param("uri", marks=ON_SPARK)])
def run_staged(request, spark):
    """The same on Spark alone, which keeps parsed rows for later runs."""
    return shop.run_on_spark if request.param == "disk" else shop.run_at_uri


class Result(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def cli(capfd, monkeypatch):
    """Run `persuasion` with these arguments, in this process."""
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        sys.stdout.flush()
        return Result(stop.value.code, *capfd.readouterr())

    return run

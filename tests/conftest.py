import sys
from typing import NamedTuple

import pytest

from benchmarks.real_data import DATA
from persuasion_core.cli.main import main


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that need the JVM share one process, so that only one JVM starts."""
    for item in items:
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
    yield session
    session.stop()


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

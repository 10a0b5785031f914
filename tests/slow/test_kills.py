"""The real job, killed in each of its stages and raced against itself."""

import os
import signal
import subprocess

import pytest

from persuasion_core import Lake
from persuasion_core.pipeline.clock import STAGES
from tests.commands import ENV, must
from tests.shop import assert_same_lakes, run, saved, shop

pytestmark = pytest.mark.slow


@pytest.fixture
def command(tmp_path):
    """A second night. `first` and `second` hold what the lake should before it and after."""
    saved(shop(3000), tmp_path / "in" / "a.csv")
    for name in ("lake", "first"):
        run(tmp_path / "in", tmp_path / name)
    saved(shop(300, seed=1), tmp_path / "in" / "b.csv")
    run(tmp_path / "in", tmp_path / "second")
    return ["persuasion", "run", str(tmp_path / "in"), "--lake", str(tmp_path / "lake")]


def started(command):
    return subprocess.Popen(command, env=ENV, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_sigkill_in_every_stage_and_then_a_good_night(command, tmp_path):
    for stage in STAGES.values():
        with started(command) as job:
            assert any(stage in line for line in job.stderr)
            os.killpg(job.pid, signal.SIGKILL)
        assert_same_lakes(tmp_path / "lake", tmp_path / "first")
    must(*command)
    assert "failed runs" in must("persuasion", "prune", tmp_path / "lake").stderr
    assert_same_lakes(tmp_path / "lake", tmp_path / "second")
    assert len(os.listdir(tmp_path / "lake" / "runs")) == 2


def test_sigterm_cleans_up(command, tmp_path):
    with started(command) as job:
        assert any(STAGES["fitting"] in line for line in job.stderr)
        job.terminate()
        assert "Traceback" not in job.stderr.read()
    assert job.returncode == 143
    assert len(os.listdir(tmp_path / "lake" / "runs")) == 1


def test_of_two_runs_at_once_one_publishes(command, tmp_path):
    with started(command) as one, started(command) as other:
        said = one.stderr.read() + other.stderr.read()
    assert sorted([one.returncode, other.returncode]) == [0, 3]
    assert "Another run published" in said
    assert Lake(tmp_path / "lake").commit.sequence == 2
    assert_same_lakes(tmp_path / "lake", tmp_path / "second")

"""The real job, killed while it writes and raced against itself."""

import os
import signal
import subprocess
import time

import pytest

from persuasion_core import Lake
from persuasion_core.pipeline.clock import STAGES
from tests.commands import ENV, must, with_mount
from tests.shop import assert_same_lakes, at_uri, run, saved, shop

pytestmark = pytest.mark.slow


@pytest.fixture(params=["disk", "uri"])
def command(tmp_path, request):
    """A second night. `first` and `second` hold what the lake should before it and after."""
    saved(shop(3000), tmp_path / "in" / "a.csv")
    for name in ("lake", "first"):
        run(tmp_path / "in", tmp_path / name)
    saved(shop(300, seed=1), tmp_path / "in" / "b.csv")
    run(tmp_path / "in", tmp_path / "second")
    place, hadoop = str, []
    if request.param == "uri":
        place, hadoop = at_uri, ["env", f"HADOOP_CONF_DIR={with_mount(tmp_path)}"]
    return [*hadoop, "persuasion", "run", place(tmp_path / "in"), "--lake", place(tmp_path / "lake")]


def started(command):
    return subprocess.Popen(command, env=ENV, stderr=subprocess.PIPE, text=True, start_new_session=True)


def test_sigkill_and_then_a_good_night(command, tmp_path):
    # The stages between reading and writing leave the lake alone, so one stands for all.
    for stage in (STAGES[name] for name in ("reading", "fitting", "writing")):
        with started(command) as job:
            assert any(stage in line for line in job.stderr)
            os.killpg(job.pid, signal.SIGKILL)
        assert_same_lakes(tmp_path / "lake", tmp_path / "first")
    must(*command)
    for marker in (tmp_path / "lake" / "active").iterdir() if "env" in command else ():
        os.utime(marker, (0, 0))  # at a URI there is no lock, so only a marker's age shows a dead run
    assert "failed runs" in must("persuasion", "prune", tmp_path / "lake").stderr
    assert_same_lakes(tmp_path / "lake", tmp_path / "second")
    assert len(os.listdir(tmp_path / "lake" / "runs")) == 2


@pytest.mark.parametrize(
    ("command", "stop"),
    [("disk", signal.SIGINT), ("uri", signal.SIGINT), ("uri", signal.SIGTERM)],
    indirect=["command"],
)
def test_sigterm_and_ctrl_c_clean_up_quietly(command, tmp_path, stop):
    with started(command) as job:
        assert any(STAGES["fitting"] in line for line in job.stderr)
        time.sleep(0.2)
        (os.killpg if stop == signal.SIGINT else os.kill)(job.pid, stop)  # a terminal signals the whole group
        assert [line for line in job.stderr if not line.startswith("[")] == []
    assert job.returncode == 128 + stop
    assert len(os.listdir(tmp_path / "lake" / "runs")) == 1


@pytest.mark.parametrize("command", ["disk"], indirect=True)  # test_faults.py has a rival at a URI
def test_of_two_runs_at_once_one_publishes(command, tmp_path):
    with started(command) as one, started(command) as other:
        said = one.stderr.read() + other.stderr.read()
    assert sorted([one.returncode, other.returncode]) == [0, 3]
    assert "Another run published" in said
    assert Lake(tmp_path / "lake").commit.sequence == 2
    assert_same_lakes(tmp_path / "lake", tmp_path / "second")

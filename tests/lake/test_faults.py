"""A full disk, SIGKILL and a rival run, each at every write of a night."""

import errno
import multiprocessing
import os
import shutil
import signal
import socket
from contextlib import contextmanager, suppress
from itertools import count

import pytest

from persuasion_core import Lake, PersuasionError
from persuasion_core.errors import PublishRefusedError
from persuasion_core.lake import retention
from persuasion_core.lake.log import Log
from persuasion_core.storage import ArrowStorage
from tests.shop import assert_same_lakes, run, saved, shop

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@contextmanager
def at_write(number, fault):
    """Call `fault` in the middle of the run's write with this number. Yield the writes seen."""
    seen = []

    def watch(function, begin=lambda *_: None):
        def watched(*arguments):
            seen.append(function.__name__)
            if len(seen) == number + 1:
                begin(*arguments)
                fault()
            return function(*arguments)

        return watched

    write = ArrowStorage.write
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ArrowStorage,
            "write",
            watch(write, lambda self, uri, data: write(self, uri, data[: len(data) // 2])),
        )
        patch.setattr(ArrowStorage, "delete", watch(ArrowStorage.delete))
        for name in ("fsync", "replace", "link"):
            patch.setattr(os, name, watch(getattr(os, name)))
        yield seen


class Nights:
    """A lake after its first night, the inputs of its second, and what each should give."""

    def __init__(self, root):
        self.inputs, self.first, self.second, self.lake = (
            root / name for name in ("in", "first", "second", "lake")
        )
        saved(shop(12), self.inputs / "a.csv")
        run(self.inputs, self.first)
        saved(shop(3, seed=1), self.inputs / "b.csv")
        shutil.copytree(self.first, self.second)
        with at_write(-1, None) as self.writes:
            run(self.inputs, self.second)
        assert len(self.writes) > 15

    def each_write(self):
        for number in range(len(self.writes)):
            shutil.rmtree(self.lake, ignore_errors=True)
            shutil.copytree(self.first, self.lake)
            yield number

    def assert_whole_and_recovers(self):
        assert_same_lakes(self.lake, {1: self.first, 2: self.second}[Lake(self.lake).commit.sequence])
        run(self.inputs, self.lake)
        for marker in (self.lake / "active").iterdir():
            if (
                marker.read_text() != socket.gethostname()
            ):  # killed before it could sign, so only its age tells
                os.utime(marker, (0, 0))
        retention.prune(Log(ArrowStorage(), str(self.lake)))
        assert_same_lakes(self.lake, self.second)
        for folder in ("runs", "staged", "active"):
            assert len(list((self.lake / folder).iterdir())) == len(list((self.second / folder).iterdir()))


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    return Nights(tmp_path_factory.mktemp("nights"))


def test_a_full_disk(nights):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    for number in nights.each_write():
        with at_write(number, full):
            try:
                run(nights.inputs, nights.lake)
                message = None
            except PersuasionError as error:
                message = str(error)
        published = Lake(nights.lake).commit.sequence == 2
        assert message is None if published else "No space left" in message
        nights.assert_whole_and_recovers()


def test_sigkill(nights):
    def doomed(number):
        with at_write(number, lambda: os.kill(os.getpid(), signal.SIGKILL)):
            run(nights.inputs, nights.lake)

    for number in nights.each_write():
        child = multiprocessing.get_context("fork").Process(target=doomed, args=(number,))
        child.start()
        child.join()
        assert child.exitcode == -signal.SIGKILL
        nights.assert_whole_and_recovers()


def test_a_rival_run_and_a_prune(nights):
    def rival():
        run(nights.inputs, nights.lake)
        retention.prune(Log(ArrowStorage(), str(nights.lake)))

    refused = 0
    for number in nights.each_write():
        with at_write(number, rival):
            try:
                run(nights.inputs, nights.lake)
            except PublishRefusedError:
                refused += 1
        assert [commit.sequence for commit in Lake(nights.lake).runs()] == [1, 2]
        nights.assert_whole_and_recovers()
    assert refused == nights.writes.index("link") + 1


def test_a_prune_spares_a_run_in_progress(nights):
    for number in nights.each_write():
        with at_write(number, lambda: retention.prune(Log(ArrowStorage(), str(nights.lake)))):
            run(nights.inputs, nights.lake)
        assert_same_lakes(nights.lake, nights.second)


def test_a_first_night_that_fails_leaves_a_usable_folder(tmp_path):
    def full():
        raise OSError(errno.ENOSPC, "full")

    path = saved(shop(5), tmp_path / "a.csv")
    for number in count():
        with at_write(number, full) as seen, suppress(PersuasionError):
            run(path, tmp_path / str(number))
        assert run(path, tmp_path / str(number)).commit.sequence == 1
        if len(seen) <= number:
            break

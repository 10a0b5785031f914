"""A full disk, SIGKILL and a rival run, each at every write of a night."""

import errno
import multiprocessing
import os
import shutil
import signal
import socket
from contextlib import contextmanager, nullcontext, suppress
from itertools import count, cycle

import pytest

from persuasion_core import Lake, PersuasionError
from persuasion_core.errors import PublishRefusedError
from persuasion_core.hadoop import HadoopStorage
from persuasion_core.lake import retention
from persuasion_core.lake.log import Log
from persuasion_core.lake.tables import TABLES
from persuasion_core.pipeline import in_memory
from persuasion_core.storage import ArrowStorage
from tests.shop import assert_same_lakes, run, run_at_uri, saved, shop

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@contextmanager
def at_write(number, fault, storage=ArrowStorage):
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

    write = storage.write
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            storage,
            "write",
            watch(write, lambda self, uri, data: write(self, uri, data[: len(data) // 2])),
        )
        for name in ("delete", "rename"):
            patch.setattr(storage, name, watch(getattr(storage, name)))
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
        """Of a row of writes of one kind, such as the syncs of a run's files, the first two and the last."""
        for number, kind in enumerate(self.writes):
            if number >= 2 and self.writes[number - 2 : number + 2] == [kind] * 4:
                continue
            shutil.rmtree(self.lake, ignore_errors=True)
            shutil.copytree(self.first, self.lake)
            yield number

    def assert_whole_and_recovers(self):
        assert_same_lakes(self.lake, {1: self.first, 2: self.second}[Lake(self.lake).commit.sequence])
        current = run(self.inputs, self.lake).commit.run_id
        assert os.readlink(self.lake / "current") == f"runs/{current}"
        for marker in (self.lake / "active").iterdir():
            if marker.name[0] == "." or marker.read_text() != socket.gethostname():  # only its age tells
                os.utime(marker, (0, 0), follow_symlinks=False)
        retention.prune(Log(ArrowStorage(), str(self.lake)))
        assert_same_lakes(self.lake, self.second)
        assert len(list(self.lake.glob("runs/*"))) == 2
        assert [path.name for path in self.lake.glob("active/*") if path.suffix != ".crc"] == []
        assert {path.name for path in self.lake.glob("staged/*")} == set(Lake(self.lake).commit.staged)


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
        assert "No space left" in message if message else published
        assert message is None or ("is published" in message) == published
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

    committed = len(nights.writes) - nights.writes[::-1].index("link")
    for number in nights.each_write():
        with (
            at_write(number, rival),
            pytest.raises(PublishRefusedError) if number < committed else nullcontext(),
        ):
            run(nights.inputs, nights.lake)
        assert [commit.sequence for commit in Lake(nights.lake).runs()] == [1, 2]
        nights.assert_whole_and_recovers()


def test_a_prune_spares_a_run_in_progress(nights):
    for number in nights.each_write():
        with at_write(number, lambda: retention.prune(Log(ArrowStorage(), str(nights.lake)))):
            run(nights.inputs, nights.lake)
        assert_same_lakes(nights.lake, nights.second)


def test_a_first_night_that_fails_leaves_a_usable_folder(tmp_path):
    def full():
        raise OSError(errno.ENOSPC, "full")

    path = saved(shop(5), tmp_path / "a.csv")
    for number in count(0, 2):
        with at_write(number, full) as seen, suppress(PersuasionError):
            run(path, tmp_path / str(number))
        assert run(path, tmp_path / str(number)).commit.sequence == 1
        if len(seen) <= number:
            break


def test_a_full_disk_and_a_rival_in_turn_at_the_drivers_writes_on_spark(nights, run_staged):
    def full():
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def rival():
        run(nights.inputs, nights.lake)
        retention.prune(Log(ArrowStorage(), str(nights.lake)))

    storage, stopped = HadoopStorage if run_staged is run_at_uri else ArrowStorage, []
    faults = cycle([(full, "No space left"), (rival, "Another run published")])
    for number, (fault, message) in zip(count(0, 5 if storage is ArrowStorage else 2), faults):
        next(nights.each_write())
        with at_write(number, fault, storage) as seen:
            try:
                run_staged(nights.inputs, nights.lake)
            except PersuasionError as error:
                stopped.append((message, str(error)))
        commits = Lake(nights.lake).runs()
        assert_same_lakes(nights.lake, nights.first if len(commits) == 1 else nights.second)
        for marker in nights.lake.glob("active/*"):
            os.utime(marker, (0, 0))
        retention.prune(Log(ArrowStorage(), str(nights.lake)))
        assert {path.name for path in nights.lake.glob("runs/*")} == {commit.run_id for commit in commits}
        if len(seen) <= number:
            break
    assert len(stopped) >= 4
    assert len(dict(stopped)) == 2
    assert all(message in said for message, said in stopped)


def test_tables_that_vanish_before_the_commit_stop_the_run(tmp_path, monkeypatch):
    write_tables = in_memory.write_tables

    def robbed(current):
        written = write_tables(current)
        shutil.rmtree(tmp_path / "lake" / current.folder("items"))
        return written

    monkeypatch.setattr(in_memory, "write_tables", robbed)
    with pytest.raises(PersuasionError, match=r"items/part-.* was removed"):
        run(saved(shop(), tmp_path / "a.csv"), tmp_path / "lake")


def test_every_file_and_folder_is_synced_before_the_commit(tmp_path, monkeypatch):
    synced, at_commit, fsync, link = set(), set(), os.fsync, os.link
    monkeypatch.setattr(os, "fsync", lambda file: (synced.add(os.fstat(file).st_ino), fsync(file)))
    monkeypatch.setattr(os, "link", lambda *names: (at_commit.update(synced), link(*names)))
    run(saved(shop(), tmp_path / "a.csv"), lake := tmp_path / "lake")
    paths = [lake, lake / "runs", *lake.glob("runs/**/*")]
    assert len(paths) == 3 + 2 * len(TABLES)
    assert {path.stat().st_ino for path in paths} <= at_commit
    assert (lake / "commits").stat().st_ino in synced


def test_a_disk_without_hard_links_is_named_before_any_work(nights, monkeypatch):
    def unsupported(*_):
        raise OSError(errno.ENOSYS, os.strerror(errno.ENOSYS))

    next(nights.each_write())
    monkeypatch.setattr(os, "link", unsupported)
    monkeypatch.setattr("persuasion_core.pipeline.in_memory.write_tables", lambda _: pytest.fail("it began"))
    for lake in (nights.lake, nights.lake.with_name("new")):
        with pytest.raises(PersuasionError, match=r"no hard links.*give its URI"):
            run(nights.inputs, lake)

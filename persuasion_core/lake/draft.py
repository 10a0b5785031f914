"""A run in progress: the marker that shields it from pruning, and the clean-up if it fails."""

import fcntl
import re
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime

from persuasion_core.errors import PersuasionError
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.log import Log
from persuasion_core.storage import RUN_ID, FileInfo, is_local

HEARTBEAT_SECONDS = 60
SILENT_SECONDS = 3600  # a run on another machine counts as failed after this long without a heartbeat

# Everything that a run may write below the root.
_PARTS = r"(\.?part-[^/]*|\.?_SUCCESS[^/]*|_temporary/.*)"
WRITTEN = re.compile(rf"(runs|staged)/(?P<run>{RUN_ID})((-[01]|/[a-z]+)/{_PARTS}|/\.?inputs-{RUN_ID}[^/]*)")


@contextmanager
def draft(log: Log, run_id: str | None = None) -> Iterator[str]:
    """Mark a run, by default a new one, and yield its id. On leaving, delete what no commit names of it."""
    run_id = run_id or f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{secrets.token_hex(3)}"
    marker = f"{log.root}/active/{run_id}"
    # The name says that the lock can be trusted on this machine. A run at a URI holds none.
    signature = socket.gethostname().encode() if is_local(marker) else b"no lock"
    stop = threading.Event()

    def beat() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            with suppress(OSError):
                log.storage.write(marker, signature)

    with ExitStack() as stack:
        stack.callback(_clean_up, log, run_id)
        with suppress(FileExistsError):  # a store that cannot publish shows it now, before any work is done
            log.storage.publish(marker, b"")
        if is_local(marker):
            # The system drops this lock when the process dies, however it dies.
            with suppress(OSError):
                fcntl.flock(stack.enter_context(open(marker, "r+b")), fcntl.LOCK_EX)
        log.storage.write(marker, signature)
        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        stack.callback(heart.join)
        stack.callback(stop.set)
        yield run_id


def _clean_up(log: Log, run_id: str) -> None:
    # What cannot be removed now is left to `prune`, and must not hide the run's own error.
    with suppress(OSError, PersuasionError):
        # A published run names all that is needed of its own, which spares reading every other commit.
        latest = log.head().commit
        commits = [latest] if latest and latest.run_id == run_id else log.runs()
        for folder in folders_of(run_id) - folders_named_by(commits):
            remove_folder(log, folder)
        log.storage.delete(f"{log.root}/active/{run_id}")


def markers(log: Log) -> dict[str, FileInfo]:
    """The marker of each run that began and did not end, by its id."""
    files = {
        file.uri.rpartition("/")[2]: file for file in log.storage.list(f"{log.root}/active", pattern=False)
    }
    return {name: file for name, file in files.items() if re.fullmatch(RUN_ID, name)}


def is_running(log: Log, marker: FileInfo) -> bool:
    """Whether the run behind a marker is still at work."""
    with suppress(OSError):
        if is_local(marker.uri) and log.storage.read(marker.uri) == socket.gethostname().encode():
            with open(marker.uri, "r+b") as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    return True
                return False
    return time.time() - marker.modified_ns / 1e9 < SILENT_SECONDS


def batches_of(run_id: str) -> tuple[str, str]:
    """The names of a run's staged batches: its first reading, and that of files which must be read whole."""
    return f"{run_id}-0", f"{run_id}-1"


def folders_of(run_id: str) -> set[str]:
    """Every folder that a run may write to."""
    return {f"runs/{run_id}", *(f"staged/{batch}" for batch in batches_of(run_id))}


def folders_named_by(commits: list[Commit]) -> set[str]:
    """The folders that must stay for as long as these commits do."""
    staged = {f"staged/{batch}" for commit in commits for batch in commit.staged}
    return staged | {f"runs/{commit.run_id}" for commit in commits}


def runs_with_files(log: Log, folder: str) -> set[str]:
    """The ids of the runs that have files under `runs` or under `staged`."""
    return {match["run"] for match in map(WRITTEN.fullmatch, log.sizes(folder)) if match}


def remove_folder(log: Log, folder: str) -> int:
    """Delete what a run wrote in `folder`, and nothing that anyone else put there. Return the bytes freed."""
    sizes = log.sizes(folder)
    ours = [path for path in sizes if WRITTEN.fullmatch(path)]
    for path in [folder] if len(ours) == len(sizes) else ours:
        log.storage.delete(f"{log.root}/{path}")
    return sum(sizes[path] for path in ours)

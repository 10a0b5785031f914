"""`current`: the link through which other tools read the current run's tables."""

import errno
import os
import re
from contextlib import suppress
from pathlib import Path

from persuasion_core.errors import InputError
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.log import Log
from persuasion_core.storage import RUN_ID, is_local, sync, temporary_name


def check_link(log: Log) -> None:
    """Refuse to go on if something that the lake did not make has the link's name."""
    path = f"{log.root}/current"
    if not is_local(path) or not os.path.lexists(path):
        return
    if not (re.search(rf"runs/{RUN_ID}/?$", os.readlink(path)) if os.path.islink(path) else _is_copy(log)):
        raise InputError(
            f"{path} holds something that the lake did not write, and the lake needs that name for its "
            "current tables. Move it elsewhere."
        )


def point_link(log: Log, commit: Commit) -> None:
    """Make `current` lead to this run. Where there are no links, see that it does not show another run."""
    path, target = f"{log.root}/current", f"runs/{commit.run_id}"
    if not is_local(path):
        if (found := _contents(log, "current")) and found != _contents(log, target) and _is_copy(log):
            log.storage.delete(path)
        return
    if os.path.islink(path) and os.readlink(path) == target:
        return
    check_link(log)
    if not os.path.islink(path):  # a tool that copied the lake followed the link
        log.storage.delete(path)
    temporary = temporary_name(f"{log.root}/active/{commit.run_id}")
    try:
        os.makedirs(os.path.dirname(temporary), exist_ok=True)
        os.symlink(target, temporary)
        os.replace(temporary, path)
    except OSError as error:
        if error.errno not in (errno.ENOSYS, errno.ENOTSUP):  # a disk without links is like any other store
            raise
    finally:
        with suppress(FileNotFoundError):
            os.unlink(temporary)
    sync(log.root)


def stray_links(log: Log) -> list[Path]:
    """Links that have not yet become `current`. They lead nowhere, so a store does not list them."""
    return (
        [path for path in Path(log.root, "active").glob(".*") if path.is_symlink()]
        if is_local(log.root)
        else []
    )


def _contents(log: Log, folder: str) -> set[tuple[str, int]]:
    return {(path.removeprefix(folder), size) for path, size in log.sizes(folder).items()}


def _is_copy(log: Log) -> bool:
    """Whether each file in `current` is named for a run, or has a twin in a run's folder."""
    unnamed = {(path, size) for path, size in _contents(log, "current") if not re.search(RUN_ID, path)}
    twins = log.sizes("runs") if unnamed else {}
    return unnamed <= {(re.sub("^runs/[^/]+", "", path), size) for path, size in twins.items()}

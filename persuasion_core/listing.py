"""Listing a local disk. What cannot be seen is an error, because Arrow and `glob` would pass over it."""

import os
import stat
from collections.abc import Iterator
from glob import glob
from pathlib import Path


def local_files(path: str, pattern: bool) -> Iterator[tuple[str, os.stat_result]]:
    """The file at `path`, or every file below it or, with `pattern`, matching it."""
    if os.path.lexists(path) or not pattern:
        yield from _walk(path, frozenset())
        return
    for parent in Path(path).parents:
        for folder in glob(f"{parent}/", recursive=True):
            is_searched = folder != f"{parent}/" or parent == Path(path).parent
            if not os.access(folder, os.R_OK | os.X_OK if is_searched else os.X_OK):
                raise PermissionError(f"Permission denied: {folder!r}")
    for match in glob(path, recursive=True):
        yield from _walk(os.path.normpath(match), frozenset())


def _walk(path: str, above: frozenset[tuple[int, int]]) -> Iterator[tuple[str, os.stat_result]]:
    try:
        status = os.stat(path)
        names = os.listdir(path) if stat.S_ISDIR(status.st_mode) else []
    except FileNotFoundError, NotADirectoryError:
        if os.path.islink(path):  # listed, so that reading it fails and names it
            yield path, os.lstat(path)
        return
    if stat.S_ISREG(status.st_mode):
        yield path, status
    elif (folder := (status.st_dev, status.st_ino)) not in above:  # a link may lead back up
        for name in names:
            yield from _walk(os.path.join(path, name), above | {folder})

"""Finding the files that are no longer as a commit recorded them."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import pyarrow as pa
import pyarrow.parquet as pq

from persuasion_core.errors import PersuasionError
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.log import Log
from persuasion_core.storage import CorruptFileError, at_once

MISSING, DAMAGED = "missing", "damaged"


def checksums_of(log: Log, sizes: Mapping[str, int]) -> dict[str, int]:
    """The CRC-32 of each of these new files, which must be in the store at these sizes."""

    def crc(path: str) -> int:
        with suppress(FileNotFoundError):
            if (found := log.storage.checksum(f"{log.root}/{path}")).size == sizes[path]:
                return found.crc
        raise PersuasionError(f"{log.root}/{path} was removed or altered while the run was at work.")

    return dict(zip(sizes, at_once(crc, sizes), strict=True))


def faults_in(log: Log, parts: Iterable[Mapping[str, int]], checksums: Mapping[str, int]) -> dict[str, str]:
    """The files of these tables or batches that are MISSING or DAMAGED. A failure to read is neither.

    A file without a checksum is judged by its size alone.
    """
    sizes = {path: size for part in parts for path, size in part.items()}
    listed = log.sizes_of(sizes.keys() - checksums.keys())

    def fault(path: str) -> str | None:
        if path not in checksums:
            return MISSING if path not in listed else None if listed[path] == sizes[path] else DAMAGED
        try:
            found = log.storage.checksum(f"{log.root}/{path}")
        except FileNotFoundError:
            return MISSING
        except CorruptFileError:
            return DAMAGED
        return None if found == (sizes[path], checksums[path]) else DAMAGED

    return {path: kind for path, kind in zip(sizes, at_once(fault, sizes), strict=True) if kind}


def described(log: Log, faults: Mapping[str, str]) -> str:
    """Such as `/lake/runs/.../part-00000.parquet is damaged (and 2 more of the run's files)`."""
    (path, kind), more = next(iter(faults.items())), len(faults) - 1
    return f"{log.root}/{path} is {kind}" + (f" (and {more:,} more of the run's files)" if more else "")


def check_table(log: Log, commit: Commit, table: str, *, every_byte: bool = True) -> None:
    """Raise an error that names a table's faulty file, if it has one."""
    if faults := faults_in(log, [commit.files.get(table, {})], commit.checksums if every_byte else {}):
        raise PersuasionError(
            f"{described(log, faults)}. If run {commit.run_id} is current, the next `persuasion run` "
            "replaces it. Otherwise restore the file from a copy, or read another run."
        )


def without_faults(commit: Commit, faults: Mapping[str, str]) -> Commit:
    """The commit, less each table and staged batch that has one of these files."""
    files, staged = (
        {name: part for name, part in parts.items() if faults.keys().isdisjoint(part)}
        for parts in (commit.files, commit.staged)
    )
    return replace(commit, files=files, staged=staged)


def read_files(log: Log, commit: Commit, table: str) -> Iterator[pa.Table]:
    """A small table that has been checked, one file at a time, from any store that a run can reach."""
    for path in commit.files.get(table, {}):
        content = pa.BufferReader(log.read(path))
        # One of Arrow's threads that still held these bytes as Python exits would abort the process.
        yield pq.ParquetFile(content, pre_buffer=False).read(use_threads=False)

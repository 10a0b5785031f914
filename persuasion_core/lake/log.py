"""The lake's commits: finding the current one, and adding the next in one step."""

import json
import os
import re
import secrets
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from persuasion_core.errors import InputError, PublishRefusedError
from persuasion_core.lake.commit import FORMAT_VERSION, Commit, DamagedRecordError, versioned
from persuasion_core.storage import RUN_ID, CorruptFileError, FileInfo, Storage, at_once, is_local, sync

_NAMES = {"commits": r"\d{10}", "as-of": RUN_ID}


def sequence_of(path: str) -> int:
    """The number in the name of a file in `commits/`."""
    return int(PurePosixPath(path).stem)


def now() -> str:
    """The present moment, as commits record it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Head(NamedTuple):
    """The highest commit's number, the highest commit that is sound, and the damaged files above that."""

    sequence: int
    commit: Commit | None
    damaged: list[str]


class Log:
    """The files `lake.json`, `commits/<sequence>.json` and `as-of/<run id>.json`."""

    def __init__(self, storage: Storage, uri: str) -> None:
        if not uri:
            raise InputError("The lake's path is empty. Name a folder or a URI.")
        self.storage, self.root = storage, storage.resolve(uri)
        if is_local(self.root) and os.path.isfile(self.root):
            raise InputError(f"{self.root} is a file. A lake is a folder.")
        self._parsed: dict[FileInfo, Commit] = {}  # so that each commit is fetched once

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of every file at or under `folder`, by its path from the lake's root."""
        found = self.storage.list(f"{self.root}/{folder}", pattern=False)
        return {file.uri.removeprefix(f"{self.root}/"): file.size for file in found}

    def parts(self, folder: str) -> dict[str, int]:
        """The finished Parquet files in `folder`, with their sizes."""
        return {path: size for path, size in self.sizes(folder).items() if path.startswith(f"{folder}/part-")}

    def sizes_of(self, paths: Iterable[str]) -> dict[str, int]:
        """The size of every file in the folders of these files."""
        listings = at_once(self.sizes, {path.rpartition("/")[0] for path in paths})
        return {path: size for listing in listings for path, size in listing.items()}

    def is_intact(self, files: dict[str, int]) -> bool:
        """Whether all the files of a table or batch are there, at their recorded size."""
        return files.items() <= self.sizes_of(files).items()

    def read(self, path: str) -> bytes:
        """The file at this path from the lake's root."""
        return self.storage.read(f"{self.root}/{path}")

    def sync(self, paths: Collection[str]) -> None:
        """Make these files, and the folders that lead to them, survive a power cut. Other stores do."""
        if is_local(self.root):
            folders = {str(folder) for path in paths for folder in PurePosixPath(path).parents}
            at_once(sync, (f"{self.root}/{path}" for path in [*paths, *folders]))

    def salt(self) -> bytes:
        """The salt of the lake's user fingerprints. The first call creates the lake."""
        uri = f"{self.root}/lake.json"
        if not self.sizes("lake.json"):
            header = {"format_version": FORMAT_VERSION, "salt": secrets.token_hex(16)}
            with suppress(FileExistsError):
                self.storage.publish(uri, json.dumps(header).encode())
        try:
            return bytes.fromhex(versioned(self.storage.read(uri), uri)["salt"])
        except InputError as error:
            if not isinstance(error, DamagedRecordError):
                raise
        except CorruptFileError, KeyError, TypeError, ValueError:
            pass
        raise InputError(
            f"{uri} is damaged, or is not a lake's. Restore it, or move it away: the next run then parses "
            "every input again."
        )

    def path_of(self, commit: Commit) -> str:
        """Where a commit is recorded, from the lake's root."""
        return f"as-of/{commit.run_id}.json" if commit.as_of else f"commits/{commit.sequence:010d}.json"

    def head(self) -> Head:
        """What a writer builds on. Its commit is None in a new lake."""
        files, damaged = self._files("commits"), list[str]()
        sequence = max(map(sequence_of, files), default=0)
        for path, file in reversed(files.items()):
            try:
                return Head(sequence, self._commit(file), damaged)
            except DamagedRecordError:
                damaged.append(path)
        return Head(sequence, None, damaged)

    def current(self) -> Commit | None:
        """The highest commit, if there is one. An older one never stands in for it."""
        _, commit, damaged = self.head()
        if damaged:
            raise InputError(
                f"{self.root}/{damaged[0]}, the current commit, is damaged. Restore it from a copy, publish "
                "again with `persuasion run`, or go back to the run before with `persuasion rollback`."
            )
        return commit

    def commits(self) -> list[Commit]:
        """Every commit that is sound, oldest first."""
        return self._records("commits")[0]

    def as_of_runs(self) -> list[Commit]:
        """Every as-of run, oldest first."""
        return self._records("as-of")[0]

    def runs(self) -> list[Commit]:
        """Every commit, oldest first, and then every as-of run."""
        return self.commits() + self.as_of_runs()

    def damaged(self) -> list[str]:
        """The commit files that those lists leave out."""
        return self._records("commits")[1] + self._records("as-of")[1]

    def find(self, run: str | None = None) -> Commit:
        """The current commit, or the latest one of the run with this id."""
        if run is None and (current := self.current()):
            return current
        known = {commit.run_id: commit for commit in self.runs()}
        if run in known:
            return known[run]
        if not known:
            raise InputError(f"{self.root} has no published run. Make one with `persuasion run`.")
        missing = f"no run {run!r}" if run is not None else "only as-of runs, which are read by their id"
        raise InputError(f"{self.root} has {missing}. Its runs are {', '.join(list(known)[-15:])}.")

    def append(self, commit: Commit, after: int) -> Commit:
        """Make `commit` current, unless another has followed number `after`. An as-of run stays aside."""
        if not commit.as_of:
            commit = replace(commit, sequence=after + 1)
        with suppress(FileExistsError):
            # Pruning may have freed the next number, so a free name alone does not prove that none followed.
            if commit.as_of or self.head().sequence == after:
                self.storage.publish(f"{self.root}/{self.path_of(commit)}", commit.to_json())
                return commit
        raise PublishRefusedError(
            f"Another run published to {self.root} while this one was working. Run this one again."
        )

    def _files(self, folder: str) -> dict[str, FileInfo]:
        """A folder's commit files in order, by their paths from the lake's root."""
        found = self.storage.list(f"{self.root}/{folder}", pattern=False)
        files = {file.uri.removeprefix(f"{self.root}/"): file for file in found}
        name = rf"{folder}/{_NAMES[folder]}\.json"
        return {path: file for path, file in files.items() if re.fullmatch(name, path)}

    def _commit(self, file: FileInfo) -> Commit:
        if file not in self._parsed:
            try:
                self._parsed[file] = Commit.from_json(self.storage.read(file.uri), file.uri, self.read)
            except CorruptFileError:
                raise DamagedRecordError(file.uri) from None
        return self._parsed[file]

    def _records(self, folder: str) -> tuple[list[Commit], list[str]]:
        """A folder's sound commits, and its damaged files."""
        files = self._files(folder)

        def record(path: str) -> Commit | str | None:
            try:
                return self._commit(files[path])
            except DamagedRecordError:
                return path
            except FileNotFoundError:  # pruned since it was listed
                return None

        found = at_once(record, files)
        return [one for one in found if isinstance(one, Commit)], [
            one for one in found if isinstance(one, str)
        ]

"""The lake's commits: finding the current one, and adding the next in one step."""

import json
import os
import re
import secrets
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

from persuasion_core.errors import InputError, PublishRefusedError
from persuasion_core.lake.commit import FORMAT_VERSION, Commit, versioned
from persuasion_core.storage import RUN_ID, Storage, at_once, is_local, sync


def now() -> str:
    """The present moment, as commits record it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


class Log:
    """The files `lake.json`, `commits/<sequence>.json` and `as-of/<run id>.json`."""

    def __init__(self, storage: Storage, uri: str) -> None:
        if not uri:
            raise InputError("The lake's path is empty. Name a folder or a URI.")
        self.storage, self.root = storage, storage.resolve(uri)
        if is_local(self.root) and os.path.isfile(self.root):
            raise InputError(f"{self.root} is a file. A lake is a folder.")

    def sizes(self, folder: str) -> dict[str, int]:
        """The size of every file at or under `folder`, by its path from the lake's root."""
        found = self.storage.list(f"{self.root}/{folder}", pattern=False)
        return {file.uri.removeprefix(f"{self.root}/"): file.size for file in found}

    def parts(self, folder: str) -> dict[str, int]:
        """The finished Parquet files in `folder`, with their sizes."""
        return {path: size for path, size in self.sizes(folder).items() if path.startswith(f"{folder}/part-")}

    def is_intact(self, *parts: dict[str, int]) -> bool:
        """Whether all the files of these tables or batches are there, at their recorded size."""
        wanted = {path: size for part in parts for path, size in part.items()}
        folders = {path.rpartition("/")[0] for path in wanted}
        return wanted.items() <= {item for folder in folders for item in self.sizes(folder).items()}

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
        return bytes.fromhex(versioned(self.storage.read(uri), uri)["salt"])

    def path_of(self, commit: Commit) -> str:
        """Where a commit is recorded, from the lake's root."""
        return f"as-of/{commit.run_id}.json" if commit.as_of else f"commits/{commit.sequence:010d}.json"

    def current(self) -> Commit | None:
        """The highest commit, if there is one."""
        paths = self._paths("commits", r"\d{10}")
        return self._read(paths[-1]) if paths else None

    def commits(self) -> list[Commit]:
        """Every commit, oldest first."""
        return self._read_all(self._paths("commits", r"\d{10}"))

    def as_of_runs(self) -> list[Commit]:
        """Every as-of run, oldest first."""
        return self._read_all(self._paths("as-of", RUN_ID))

    def runs(self) -> list[Commit]:
        """Every commit, oldest first, and then every as-of run."""
        return self.commits() + self.as_of_runs()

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

    def append(self, commit: Commit, parent: Commit | None) -> Commit:
        """Make `commit` current, unless another has followed `parent`. An as-of run is only recorded."""
        if not commit.as_of:
            commit = replace(commit, sequence=parent.sequence + 1 if parent else 1)
        with suppress(FileExistsError):
            # Pruning may have freed the next number, so a free name alone does not prove that none followed.
            if commit.as_of or self.current() == parent:
                self.storage.publish(f"{self.root}/{self.path_of(commit)}", commit.to_json())
                return commit
        raise PublishRefusedError(
            f"Another run published to {self.root} while this one was working. Run this one again."
        )

    def _paths(self, folder: str, name: str) -> list[str]:
        return sorted(path for path in self.sizes(folder) if re.fullmatch(rf"{folder}/{name}\.json", path))

    def _read(self, path: str) -> Commit:
        uri = f"{self.root}/{path}"
        return Commit.from_json(self.storage.read(uri), uri)

    def _read_all(self, paths: list[str]) -> list[Commit]:
        commits = []
        for path in paths:
            with suppress(FileNotFoundError):  # pruned since it was listed
                commits.append(self._read(path))
        return commits

"""Going back to an earlier run, and removing old ones."""

import re
import time
from dataclasses import replace
from typing import NamedTuple

from persuasion_core.errors import InputError
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.draft import (
    SILENT_SECONDS,
    draft,
    folders_named_by,
    folders_of,
    is_running,
    markers,
    remove_folder,
    runs_with_files,
)
from persuasion_core.lake.log import Log, now
from persuasion_core.storage import RUN_ID


class Pruned(NamedTuple):
    """The published runs and the failed ones that were removed."""

    runs: list[str]
    failed: list[str]
    bytes_freed: int


def rollback(log: Log, run: str | None = None) -> Commit:
    """Make an earlier run current with one more commit: by default, the run that the current one replaced."""
    current = log.find()
    if run is None and not current.previous_run:
        raise InputError(f"Run {current.run_id} is the lake's first, so there is none to go back to.")
    if run is None and current.previous_run not in {commit.run_id for commit in log.commits()}:
        raise InputError(
            f"The run before {current.run_id} was pruned. Name one that `persuasion runs` lists."
        )
    target = log.find(current.previous_run if run is None else run)
    if target.as_of:
        raise InputError(f"Run {target.run_id} is an as-of run, which never becomes current.")
    if target.run_id == current.run_id:
        raise InputError(f"Run {target.run_id} is current already.")
    # If the run still has its commit once it is marked, any prune will see the marker or the new commit.
    with draft(log, target.run_id):
        if not log.is_intact(*log.find(target.run_id).files.values()):
            raise InputError(f"Files of run {target.run_id} are missing or changed, so it cannot be current.")
        return log.append(replace(target, rollback=True, published_at=now()), current)


def prune(log: Log, keep: int | None = None, run: str | None = None) -> Pruned:
    """Remove all but the last `keep` runs, or only the named run, and whatever failed runs left."""
    if not log.sizes("lake.json"):
        raise InputError(f"{log.root} is not a lake: it has no lake.json.")
    commits = log.commits()
    doomed = _doomed(log, commits, keep, run)
    for commit in commits + log.as_of_runs():
        if commit.run_id in doomed:
            log.storage.delete(f"{log.root}/{log.path_of(commit)}")

    # Read in this order, a run that publishes meanwhile is seen either as running or in a commit.
    written, begun = runs_with_files(log), markers(log)
    running = {run_id for run_id, marker in begun.items() if is_running(log, marker)}
    kept = log.runs()
    named = folders_named_by(kept)
    # Tables with no commit at all are a half-copied lake, not rubbish.
    ended = (begun.keys() | doomed | (written if commits else set())) - running
    freed = sum(remove_folder(log, folder) for run_id in ended for folder in folders_of(run_id) - named)

    for run_id in begun.keys() - running:
        log.storage.delete(begun[run_id].uri)
    _remove_temporary_files(log)
    published = {commit.run_id for commit in kept}
    return Pruned(sorted(doomed - published), sorted(begun.keys() - running - published - doomed), freed)


def _doomed(log: Log, commits: list[Commit], keep: int | None, run: str | None) -> set[str]:
    newest_first = list(dict.fromkeys(commit.run_id for commit in reversed(commits)))
    if run is None:
        return set(newest_first[keep or commits[-1].settings["lake"]["keep_runs"] :]) if commits else set()
    if log.find(run).run_id in newest_first[:1]:
        raise InputError(f"Run {run} is current. Roll back first, or publish a newer one.")
    return {run}


def _remove_temporary_files(log: Log) -> None:
    """A run that is killed while it publishes leaves a temporary file, which names no run."""
    for folder in ("commits", "as-of", "active"):
        for file in log.storage.list(f"{log.root}/{folder}", pattern=False):
            old = time.time() - file.modified_ns / 1e9 > SILENT_SECONDS
            if old and re.search(rf"/\.([^/]+\.json|{RUN_ID})\.[0-9a-f]{{32}}\.tmp$", file.uri):
                log.storage.delete(file.uri)

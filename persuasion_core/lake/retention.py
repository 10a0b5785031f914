"""Going back to an earlier run, and removing old ones."""

import re
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from persuasion_core.errors import InputError
from persuasion_core.lake.catalog import Catalog
from persuasion_core.lake.commit import Commit
from persuasion_core.lake.current import check_link, stray_links
from persuasion_core.lake.damage import described, faults_in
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
from persuasion_core.lake.following import follow, switch
from persuasion_core.lake.log import Log, now, sequence_of
from persuasion_core.storage import RUN_ID, at_once

_TEMPORARY = re.compile(rf"/\.([^/]+\.json|{RUN_ID})\.[0-9a-f]{{32}}\.tmp$")


class Pruned(NamedTuple):
    """The published runs and the failed ones that were removed, and the runs that stay with no commit."""

    runs: list[str]
    failed: list[str]
    bytes_freed: int
    unnamed: list[str]


class _Doomed(NamedTuple):
    runs: set[str]
    records: list[str]  # their commit files


def rollback(log: Log, run: str | None = None, catalog: Catalog | None = None) -> Commit:
    """Make an earlier run current with one more commit: by default, the run that the current one replaced."""
    check_link(log)
    follow(log, catalog)
    sequence, latest, damaged = log.head()
    latest = latest or log.find()
    target = log.find(run) if run is not None else latest if damaged else _replaced_by(log, latest)
    if target.as_of:
        raise InputError(f"Run {target.run_id} is an as-of run, which never becomes current.")
    if target.run_id == latest.run_id and not damaged:
        raise InputError(f"Run {target.run_id} is current already.")
    # If the run still has its commit once it is marked, any prune will see the marker or the new commit.
    with draft(log, target.run_id):
        if faults := faults_in(log, log.find(target.run_id).files.values(), target.checksums):
            raise InputError(f"{described(log, faults)}, so run {target.run_id} cannot be current.")
        settings = target.settings | {"lake": target.settings["lake"] | {"catalog": latest.catalog}}
        commit = log.append(replace(target, rollback=True, published_at=now(), settings=settings), sequence)
    switch(log, commit, catalog)
    return commit


def _replaced_by(log: Log, current: Commit) -> Commit:
    if not current.previous_run:
        raise InputError(f"Run {current.run_id} is the lake's first, so there is none to go back to.")
    if current.previous_run not in {commit.run_id for commit in log.commits()}:
        raise InputError(
            f"The run before {current.run_id} was pruned, or its commit is damaged. Name one that "
            "`persuasion runs` lists."
        )
    return log.find(current.previous_run)


def prune(
    log: Log, keep: int | None = None, run: str | None = None, catalog: Catalog | None = None
) -> Pruned:
    """Remove all but the last `keep` runs, or only the named run, and whatever failed runs left."""
    if not log.sizes("lake.json"):
        raise InputError(f"{log.root} is not a lake: it has no lake.json.")
    log.current()  # if its commit is damaged, any run could be the current one
    doomed, records = _too_old(log, keep) if run is None else _named(log, run)
    follow(log, catalog)
    for path in records:
        log.storage.delete(f"{log.root}/{path}")

    # Read in this order, a run that publishes meanwhile is seen either as running or in a commit.
    with_tables, with_staged, begun = (
        runs_with_files(log, "runs"),
        runs_with_files(log, "staged"),
        markers(log),
    )
    running = {run_id for run_id, marker in begun.items() if is_running(log, marker)}
    kept = log.runs()
    published, ended = {commit.run_id for commit in kept}, (begun.keys() | doomed) - running
    # A run's tables go only if it is known to be old or to have failed, and never for want of a commit.
    unnamed = with_tables - published - ended - running
    done_with = (ended | with_staged) - running - unnamed
    folders = {folder for run_id in done_with for folder in folders_of(run_id)} - folders_named_by(kept)
    freed = sum(at_once(partial(remove_folder, log), folders))

    for run_id in begun.keys() - running:
        log.storage.delete(begun[run_id].uri)
    _remove_temporary_files(log)
    return Pruned(
        sorted(doomed - published - running), sorted(ended - published - doomed), freed, sorted(unnamed)
    )


def _too_old(log: Log, keep: int | None) -> _Doomed:
    """The runs that come before the last `keep`, and the damaged commits that do."""
    ended, commits = runs_with_files(log, "runs") - markers(log).keys(), log.commits()
    latest = sorted({commit.run_id: commit for commit in commits}.values(), key=lambda c: -c.sequence)
    keep = keep or (int(latest[0].settings["lake"]["keep_runs"]) if latest else 1)
    if len(latest) < keep:
        return _Doomed(set(), [])
    # Tables that have lost their commit are as old as the time in their id.
    oldest, aside = min(commit.run_id for commit in latest[:keep]).partition("-")[0], log.sizes("as-of")
    runs = {run_id for run_id in ended if run_id < oldest and f"as-of/{run_id}.json" not in aside}
    runs |= {commit.run_id for commit in latest[keep:]}
    damaged = [path for path in log.damaged() if path not in aside]
    records = [path for path in damaged if sequence_of(path) < latest[keep - 1].sequence]
    return _Doomed(runs, records + [log.path_of(commit) for commit in commits if commit.run_id in runs])


def _named(log: Log, run: str) -> _Doomed:
    """The one run, even if its commit is lost."""
    commits, damaged = log.runs(), [path for path in log.damaged() if path == f"as-of/{run}.json"]
    if not damaged and run not in runs_with_files(log, "runs"):
        log.find(run)  # this says which runs there are
    if (current := log.current()) and current.run_id == run:
        raise InputError(f"Run {run} is current. Roll back first, or publish a newer one.")
    return _Doomed({run}, damaged + [log.path_of(commit) for commit in commits if commit.run_id == run])


def _remove_temporary_files(log: Log) -> None:
    """A run that is killed while it publishes leaves a temporary file, which names no run."""
    before = time.time() - SILENT_SECONDS
    for folder in ("commits", "as-of", "active"):
        for file in log.storage.list(f"{log.root}/{folder}", pattern=False):
            if file.modified_ns / 1e9 < before and _TEMPORARY.search(file.uri):
                log.storage.delete(file.uri)
    for link in stray_links(log):
        with suppress(FileNotFoundError):
            if link.lstat().st_mtime < before and _TEMPORARY.search(str(link)):
                link.unlink()

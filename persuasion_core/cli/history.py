"""The commands that manage a lake's runs: `runs`, `rollback` and `prune`."""

from typing import Annotated

import typer

from persuasion_core.cli.console import errors, output, print_json, print_table, shown
from persuasion_core.cli.options import JsonOption, LakeArgument
lazy from persuasion_core.hadoop import RoutedStorage, is_submitted
lazy from persuasion_core.lake import retention
lazy from persuasion_core.lake.catalog import Catalog
lazy from persuasion_core.lake.log import Log
lazy from persuasion_core.pipeline.session import start_session
lazy from persuasion_core.report.words import counted


def runs(lake: LakeArgument, as_json: JsonOption = False) -> None:
    """List a lake's runs, the newest first."""
    log = open_log(lake)
    _name_damage(log)
    commits, highest = (
        [*reversed(log.commits()), *reversed(log.as_of_runs())] or [log.find()],
        log.head().sequence,
    )
    rows = [
        {
            "run_id": commit.run_id,
            "sequence": commit.sequence or None,
            "published_at": commit.published_at,
            "items": commit.rows["items"],
            "ratings": commit.counts.kept,
            "current": commit.sequence == highest and not commit.as_of,
            "rollback": commit.rollback,
            "as_of": commit.as_of,
        }
        for commit in commits
    ]
    if as_json:
        print_json(rows)
        return
    lines = []
    for commit, row in zip(commits, rows, strict=True):
        state = [name for name in ("current", "rollback") if row[name]]
        state += [f"as of {commit.as_of}"] if commit.as_of else []
        when = commit.published_at[:16].replace("T", " ")
        lines.append((commit.run_id, when, f"{row['items']:,}", f"{row['ratings']:,}", ", ".join(state)))
    print_table(output, ("run", "published (UTC)", "items", "ratings", ""), lines, (0, 1, 4))


def rollback(
    lake: LakeArgument,
    run: Annotated[
        str | None, typer.Argument(metavar="[RUN]", help="By default, the run before this one.")
    ] = None,
) -> None:
    """Make an earlier run current again. Nothing is deleted."""
    log = open_log(lake)
    commit = retention.rollback(log, run, _catalog(log))
    errors.print(f"Run {commit.run_id}, with {counted(commit.counts.kept, 'rating')}, is current again.")


def prune(
    lake: LakeArgument,
    keep: Annotated[
        int | None,
        typer.Option(min=1, help="How many runs to keep. By default, the setting lake.keep_runs (14)."),
    ] = None,
    run: Annotated[
        str | None, typer.Option(metavar="ID", help="Remove only this run. As-of runs go only this way.")
    ] = None,
) -> None:
    """Remove old runs, and whatever failed runs left."""
    log = open_log(lake)
    pruned = retention.prune(log, keep, run, _catalog(log))
    removed = (
        f"{counted(len(pruned.runs), 'run')} and the remains of {counted(len(pruned.failed), 'failed run')}"
    )
    errors.print(f"Removed {removed}, freeing {pruned.bytes_freed / 1e6:,.1f} MB.")
    _name_damage(log)
    for run_id in pruned.unnamed:
        errors.print(
            f"Kept the tables of run {run_id}, which no sound commit names. Restore its commit from a copy, "
            f"or remove them with --run {run_id}.",
            style="yellow",
        )


def _name_damage(log: Log) -> None:
    for path in log.damaged():
        remedy = "Restore it from a copy, or delete it to forget that run."
        errors.print(shown(f"{log.root}/{path} is damaged, and is left out. {remedy}"), style="yellow")


def _catalog(log: Log) -> Catalog | None:
    """The views that the last run kept, if it kept any."""
    latest = log.head().commit
    return Catalog(start_session(), latest.catalog, log.root) if latest and latest.catalog else None


def open_log(lake: str) -> Log:
    """The lake's commits, on any store that a run can reach."""
    if is_submitted():
        start_session()  # YARN fails an application that starts no context
    return Log(RoutedStorage(start_session), lake)

"""The command `incidents`, and the list of them that also ends a run."""

from datetime import datetime
from typing import Annotated, Any

import typer
from rich.console import Console
lazy import pyarrow.compute as pc

from persuasion_core.cli.console import output, print_json, print_table
from persuasion_core.cli.history import open_log
from persuasion_core.cli.options import JsonOption, LakeArgument, RunOption
from persuasion_core.errors import InputError
lazy from persuasion_core.lake.damage import check_table
lazy from persuasion_core.lake.queue import NEW, WAITING, queue_of
lazy from persuasion_core.report.words import counted

_HEADER = ("incident", "item", "start", "end", "state", "ratings", "mean", "usual", "effect")
_MOST_PRINTED = 100  # a large site's first run has thousands


def incidents(
    lake: LakeArgument,
    new: Annotated[
        bool, typer.Option("--new", help="Only those that the previous run did not have.")
    ] = False,
    every: Annotated[bool, typer.Option("--all", help="Also those that are over, or decided.")] = False,
    limit: Annotated[
        int | None,
        typer.Option(
            min=1, metavar="N", help=f"Only the worst N. By default {_MOST_PRINTED}, or all in JSON."
        ),
    ] = None,
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """List the new and the open incidents that nobody has decided on, the worst first."""
    if new and every:
        raise InputError("Pass --new or --all, but not both.")
    log = open_log(lake)
    commit = log.find(run)
    check_table(log, commit, "incidents")
    wanted = NEW if new else pc.scalar(True) if every else WAITING
    queue = queue_of(log, commit, wanted, limit or (None if as_json else _MOST_PRINTED))
    if as_json:
        print_json(as_plain(queue.worst))
    elif "incidents" not in commit.files:
        output.print(f"Run {commit.run_id} comes from a release that did not look for incidents.")
    else:
        print_incidents(output, queue.worst)
        if more := queue.total - len(queue.worst):
            output.print(f"... and {more:,} more, which a higher --limit lists.")
        output.print(f"Run {commit.run_id}: {in_words(queue.new, queue.open, commit.rows['incidents'])}")


def in_words(new: int, still_open: int, total: int) -> str:
    """`2 new incidents and 1 open, of 14 in all.`"""
    return f"{counted(new, 'new incident')} and {still_open:,} open, of {total:,} in all."


def as_plain(rows: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows of `incidents`, as JSON can hold them."""
    return [
        {name: value.isoformat() if isinstance(value, datetime) else value for name, value in row.items()}
        for row in rows
    ]


def print_incidents(console: Console, rows: list[dict[str, Any]]) -> None:
    """One line for each. Its effect is how far it moves the item's plain mean."""
    lines = [
        (
            row["incident_id"],
            row["item_id"],
            row["start"].date(),
            row["end"].date(),
            f"decided: {row['decision']}" if row["decision"] else "new, " * row["new"] + row["status"],
            f"{row['n_ratings']:,}",
            f"{row['mean_inside']:.2f}",
            f"{row['mean_outside']:.2f}",
            f"{row['score_with'] - row['score_without']:+.2f}",
        )
        for row in rows
    ]
    if lines:
        print_table(console, _HEADER, lines, range(5))

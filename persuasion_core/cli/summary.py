"""What a run read and found, for people and for programs."""

import shlex
from collections import Counter, defaultdict
from dataclasses import asdict
from typing import Any

from persuasion_core.cli.console import errors, print_table, shown
from persuasion_core.cli.incidents import as_plain, in_words, print_incidents
lazy from persuasion_core.lake.commit import Commit, Counts
lazy from persuasion_core.pipeline.job import Outcome
lazy from persuasion_core.report.words import counted

_LISTED, _INCIDENTS = 8, 5


def as_json(outcome: Outcome, lake: str) -> dict[str, Any]:
    """The summary that `--json` prints."""
    commit = outcome.commit
    fields = ("name", "format", "description", "role", "records", "reused")
    return {
        "status": "unchanged" if outcome.unchanged else "recorded" if commit.as_of else "published",
        "lake": lake,
        "uri": outcome.root,
        "run_id": commit.run_id,
        "as_of": commit.as_of,
        **asdict(commit.counts),
        "scale": asdict(commit.scale),
        "rows": commit.rows,
        "verdicts": dict(Counter(row["verdict"] for row in outcome.categories)),
        "incidents": {"new": outcome.queue.new, "open": outcome.queue.open},
        "worst_incidents": as_plain(outcome.queue.worst),
        "inputs": [{name: getattr(entry, name) for name in fields} for entry in commit.inputs],
        "skipped": commit.skipped,
        "notes": commit.notes,
        "timings": commit.timings,
    }


def print_summary(outcome: Outcome) -> None:
    """The summary that ends a run."""
    commit = outcome.commit
    if outcome.unchanged:
        for line in skipped_lines(commit.skipped):
            errors.print(shown(line))
        errors.print(f"Nothing has changed since run {commit.run_id}, which stays current.")
        if outcome.queue.open:
            errors.print(f"{counted(outcome.queue.open, 'incident is', 'incidents are')} still open.")
        return
    for line in _reading(commit):
        errors.print(shown(line))
    errors.print()
    largest = sorted(outcome.categories, key=lambda row: -row["n_ratings"])
    rows = [
        (
            row["category"],
            f"{row['n_items']:,}",
            row["verdict"],
            f"{row['herding_strength']:.2f}",
            f"{row['herding_strength_reversed']:.2f}",
            f"{row['gamma_pooled']:.2f}",
            f"{row['typical_gap']:.2f}",
        )
        for row in largest[:_LISTED]
    ]
    print_table(
        errors, ("category", "items", "verdict", "strength", "reversed", "γ", "typical gap"), rows, (0, 2)
    )
    if len(largest) > _LISTED:
        errors.print(f"... and {counted(len(largest) - _LISTED, 'smaller category', 'smaller categories')}.")
    elif len(largest) == 1:
        errors.print(largest[0]["verdict_sentence"])
    errors.print()
    _print_queue(outcome)
    for note in commit.notes:
        errors.print(shown(f"Note: {note}"), style="yellow")
    if commit.previous_run:
        errors.print(f"{counted(commit.rows['changes'], 'item')} changed since run {commit.previous_run}.")
    done = (
        f"Recorded run {commit.run_id} as of {commit.as_of}"
        if commit.as_of
        else f"Published run {commit.run_id}"
    )
    errors.print(f"{done} in {sum(commit.timings.values()):.0f} s.", style="green")


def _print_queue(outcome: Outcome) -> None:
    queue, total = outcome.queue, outcome.commit.rows["incidents"]
    if not total:
        return
    errors.print(f"Rushes of unusual ratings: {in_words(queue.new, queue.open, total)}")
    print_incidents(errors, queue.worst[:_INCIDENTS])
    if queue.total > _INCIDENTS:
        errors.print(f"... and {queue.total - _INCIDENTS:,} more, which `persuasion incidents` lists.")
    errors.print()


def next_step(outcome: Outcome, lake: str) -> str:
    """The command that shows the run. It knows nothing of a cluster's default store, so it gets the URI."""
    commit, lake = outcome.commit, lake if outcome.root.startswith("/") else outcome.root
    return shown(
        f"Next: persuasion report {shlex.quote(lake)}" + (f" --run {commit.run_id}" if commit.as_of else "")
    )


def _reading(commit: Commit) -> list[str]:
    alike = defaultdict(list)
    for entry in commit.inputs:
        alike[("metadata in " if entry.role == "metadata" else "") + entry.description].append(entry.name)
    lines = [
        f"Read {names[0] if len(names) == 1 else counted(len(names), 'input')} as {kind}."
        for kind, names in list(alike.items())[:_LISTED]
    ]
    if len(alike) > _LISTED:
        lines.append(f"Read {counted(len(alike) - _LISTED, 'other layout')}, which --json lists.")
    if reused := sum(entry.reused for entry in commit.inputs):
        lines.append(f"An earlier run had parsed {reused:,} of {counted(len(commit.inputs), 'input')}.")
    lines += skipped_lines(commit.skipped)
    lines.append(records_line(commit.counts))
    categories = counted(commit.rows["categories"], "category", "categories")
    return [*lines, f"{counted(commit.rows['items'], 'item')} in {categories}, rated {commit.scale}."]


def records_line(counts: Counts) -> str:
    """Where the records went."""
    reasons = ", ".join(f"{number:,} {reason}" for reason, number in counts.rejected.items())
    later = f" + {counts.later:,} later" if counts.later else ""
    return (
        f"{counted(counts.records, 'record')} = {counts.kept:,} kept + {counted(counts.repeats, 'repeat')}"
        f"{later} + {counts.n_rejected:,} rejected" + (f" ({reasons})." if reasons else ".")
    )


def skipped_lines(reasons: dict[str, str]) -> list[str]:
    """The files that were left out, if any."""
    skipped = [f"{name} ({reason})" for name, reason in reasons.items()]
    more = f" and {len(skipped) - _LISTED:,} more" if len(skipped) > _LISTED else ""
    return [f"Skipped {', '.join(skipped[:_LISTED])}{more}."] if skipped else []

"""What a run is given and what it has written, wherever its stages run."""

import hashlib
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple

import pyarrow as pa

from persuasion_core.environment import versions
from persuasion_core.ingest.source import Plan, Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.commit import Commit, Counts, Input
from persuasion_core.lake.damage import read_files
from persuasion_core.lake.log import Log
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.guard import check_categories, check_size
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings


@dataclass(frozen=True)
class Run:
    """What stays fixed while a run works. `parent` was current when it began, and names only sound files."""

    run_id: str
    plan: Plan
    log: Log
    settings: Settings
    clock: Clock
    parent: Commit | None
    as_of: date | None
    allow_size_change: bool
    decisions: str | None  # a hash of their file
    notes: tuple[str, ...]  # on the state in which it found the lake

    @property
    def previous(self) -> Commit | None:
        """The run that this one is to replace."""
        return None if self.as_of else self.parent

    @property
    def earlier(self) -> dict[str, list[str]]:
        """The files of that run's `items` and `incidents`. A table that is empty or damaged has none."""
        rows, files = (self.previous.rows, self.previous.files) if self.previous else ({}, {})
        return {name: list(files.get(name, ())) if rows.get(name) else [] for name in ("items", "incidents")}

    @property
    def most_kept(self) -> int:
        """The number of ratings against which losses are measured, or 0 if any size will do."""
        previous = None if self.allow_size_change else self.previous
        return max(previous.most_kept, previous.counts.kept) if previous else 0

    def folder(self, table: str) -> str:
        """Where a table goes, from the lake's root."""
        return f"runs/{self.run_id}/{table}"

    def guard(self, counts: Counts) -> None:
        """Stop a run whose size is suspect."""
        if self.previous and not self.allow_size_change:
            check_size(self.previous.counts.kept, counts.kept, self.most_kept)

    def guard_categories(self, categories: pa.Table) -> None:
        """Stop a run whose items have lost their categories, unless a setting asks for that."""
        if self.previous and not self.allow_size_change and self.settings.input.category != "none":
            for before in read_files(self.log, self.previous, "categories"):
                check_categories(before, categories)


class Staged(NamedTuple):
    """One entry for each source, in order, and the files of every batch that they name."""

    inputs: tuple[Input, ...]
    batches: dict[str, dict[str, int]]


class Findings(NamedTuple):
    """What the driver learns from the stages."""

    scale: Scale
    counts: Counts
    notes: tuple[str, ...]
    categories: pa.Table


class Files(NamedTuple):
    """What was written of one table: its rows, and each file's size by its path from the lake's root."""

    rows: int
    sizes: dict[str, int]


class Written(NamedTuple):
    """All that a commit needs. `categories` is still to be written."""

    staged: Staged
    findings: Findings
    tables: dict[str, Files]


def part_path(run_id: str, table: str, number: int) -> str:
    """A file's name holds its run, so that a query on `current/` fails and does not mix two runs."""
    return f"runs/{run_id}/{table}/part-{number:05d}-{run_id}.parquet"


def tag_of(source: Source, salt: bytes) -> str:
    """Staged rows can be reused for as long as this stays the same."""
    text = f"{source.uri} {source.fingerprint} {versions()['persuasion']} {versions()['code']}"
    return hashlib.sha256(salt + text.encode()).hexdigest()[:24]


def input_entry(source: Source, salt: bytes, tally: Tally, batch: str, slot: int) -> Input:
    """The commit's record of a source that this run parsed."""
    return Input(
        name=source.name,
        uri=source.uri,
        format=source.format,
        description=source.description,
        role=source.role,
        size=source.size,
        records=tally.records,
        tag=tag_of(source, salt),
        batch=batch,
        slot=slot,
        reused=False,
        tally=tally.to_json(),
    )

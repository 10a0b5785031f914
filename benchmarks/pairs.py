"""Timing two pieces of work side by side, and the row that tells the result."""

import os
import shutil
import statistics
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.inputs import Dump
from benchmarks.timing import ROOT, Usage, job

SEED = int(os.environ.get("SEED", "0"))
REPEATS = int(os.environ.get("REPEATS", "3"))
INPUTS, SCRATCH = ROOT / "build" / "bench", ROOT / "build" / "bench" / "scratch"
PAPER = Dump(seed=SEED)
HEADER = ("Work", "persuasion", "Against", "Ratio", "Must reach", "")

Rows = Iterator[tuple[str, ...]]
Work = Callable[[], Usage]


def fresh() -> Path:
    """A folder that does not exist yet. The one before it is removed."""
    shutil.rmtree(SCRATCH, ignore_errors=True)
    return SCRATCH / uuid.uuid4().hex


def job_on(dump: Dump) -> Work:
    """The whole job on a dump, into a new lake."""
    folder = dump.written(INPUTS)
    return lambda: job(folder, fresh())


def pair(work: str, limit: float | None, ours: Work, theirs: Work) -> tuple[str, ...]:
    """Medians of alternating runs."""
    times = [(ours().seconds, theirs().seconds) for _ in range(REPEATS)]
    return ratio(work, limit, *map(statistics.median, zip(*times, strict=True)))


def ratio(work: str, limit: float | None, mine: float, other: float) -> tuple[str, ...]:
    """Two times, and whether the first is at most `limit` times the second."""
    judged = (f"≤ {limit:g}×", verdict(mine / other <= limit)) if limit else ("", "")
    return work, f"{mine:.1f} s", f"{other:.1f} s", f"{mine / other:.2f}×", *judged


def verdict(holds: bool) -> str:
    """A row's last cell."""
    return "holds" if holds else "MISSED"

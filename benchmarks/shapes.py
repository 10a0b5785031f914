"""The same work at other sizes and in awkward shapes."""

import shutil
import time
from dataclasses import replace
from gzip import compress
from pathlib import Path

import pandas as pd

from benchmarks import stages
from benchmarks.inputs import PAPER_RATINGS, cut, write_rows
from benchmarks.layouts import random_reviews, write_layout
from benchmarks.pairs import INPUTS, PAPER, SEED, Rows, fresh, job_on, pair, ratio, verdict
from benchmarks.timing import Usage, job
from persuasion_core import analyze

_TENTH = replace(PAPER, ratings=PAPER_RATINGS // 10)
_TINY = replace(PAPER, ratings=400_000, categories=20_000, items=100_000)


def large() -> Rows:
    """One run of each, since the larger takes minutes. Each is watched, and logs its stages."""
    dumps = {
        "280M ratings of 18M items": replace(PAPER, ratings=10 * PAPER_RATINGS),
        "28M ratings": PAPER,
        "2M items of one rating each": replace(PAPER, ratings=2_000_000, items=2_000_000),
    }
    used = {
        name: job(dump.written(INPUTS), fresh(), memory=True, conf=stages.logging_to(dump.ratings))
        for name, dump in dumps.items()
    }
    most, usual, _ = used.values()
    yield ratio("280M ratings against 28M", 11, most.seconds, usual.seconds)
    for name, (_, peak, driver) in used.items():
        sizes = f"{peak:.1f} GB", f"{driver:.2f} GB"
        yield (
            f"Peak memory of all processes, and of the driver: {name}",
            *sizes,
            "",
            "≤ 8 GB",
            verdict(peak <= 8),
        )


def giant() -> Rows:
    yield pair(
        "One item with 1M of 2.8M ratings, against none",
        1.5,
        job_on(replace(_TENTH, giant=1_000_000)),
        job_on(_TENTH),
    )


def categories() -> Rows:
    yield pair("1,000 categories against 4", 2, job_on(replace(PAPER, categories=1000)), job_on(PAPER))


def tiny_categories() -> Rows:
    def analyzed(frame: pd.DataFrame) -> Usage:
        start = time.perf_counter()
        analyze(frame)
        return Usage(time.perf_counter() - start, 0, 0)

    frame = _TINY.rows().to_pandas(date_as_object=False)
    analyzed(one := frame.assign(category="All"))
    work = "400,000 ratings in 20,000 categories by `analyze`, against one category"
    yield pair(work, 10, lambda: analyzed(frame), lambda: analyzed(one))


def tiny_files() -> Rows:
    rows, root = replace(_TINY, categories=4).rows(), INPUTS / "tiny"
    for count in (1, 20_000):
        (root / str(count)).mkdir(parents=True, exist_ok=True)
        for number, part in enumerate(cut(rows, count)):
            write_rows(part, root / str(count) / f"part-{number}.csv")
    work = "400,000 ratings in 20,000 files, against one file"
    yield pair(work, 3, lambda: job(root / "20000", fresh()), lambda: job(root / "1", fresh()))
    shutil.rmtree(root)


def gzip() -> Rows:
    """Reviews with text, so that reading is most of the work."""
    root = INPUTS / "gzip"
    (root / "8").mkdir(parents=True, exist_ok=True)
    with (root / "one.jsonl.gz").open("wb") as whole:
        for part in range(8):
            (plain,) = write_layout("jsonl", random_reviews(900_000, 60_000, SEED + part, words=100), root)
            whole.write(_compressed(plain, root / "8" / f"part-{part}.jsonl.gz").read_bytes())
    work = f"One gzip of {(root / 'one.jsonl.gz').stat().st_size / 1e9:.1f} GB, against the same rows in 8"
    yield pair(work, 1.5, lambda: job(root / "one.jsonl.gz", fresh()), lambda: job(root / "8", fresh()))
    shutil.rmtree(root)


def _compressed(plain: Path, target: Path) -> Path:
    target.write_bytes(compress(plain.read_bytes(), compresslevel=1))
    return target

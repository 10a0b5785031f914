"""The whole job against a plain average, by each route."""

import statistics
import sys
import time
from dataclasses import replace
from pathlib import Path

from benchmarks.connect import connect_server
from benchmarks.inputs import PAPER_RATINGS, cut, write_rows
from benchmarks.layouts import random_reviews, write_layout
from benchmarks.pairs import INPUTS, PAPER, REPEATS, SCRATCH, SEED, Rows, fresh, job_on, pair, ratio
from benchmarks.real_data import FILES
from benchmarks.timing import SUBMIT, Usage, average, job, timed

CSV_SCHEMA = "item_id string, user_id string, rating int, date string, category string"
TRIPADVISOR_SCHEMA = "item_id string, rating int, date string"
_DUCKDB = """
import duckdb, sys
duckdb.read_csv(sys.argv[1] + "/*.csv").aggregate("item_id, avg(rating)").write_parquet(sys.argv[2])
"""


def _at_uri(path: Path) -> str:
    """Hadoop's viewfs over the local disk takes the route of HDFS and object stores, less the network."""
    return f"viewfs://bench/disk{path}"


def csv() -> Rows:
    folder = PAPER.written(INPUTS)
    yield pair("28M ratings, CSV", 1.5, job_on(PAPER), lambda: average("csv", folder, fresh(), CSV_SCHEMA))
    floor = min(timed(sys.executable, "-c", _DUCKDB, folder, SCRATCH / "duckdb").seconds for _ in range(2))
    yield "DuckDB's plain average of the same", "", f"{floor:.1f} s", "", "", ""


def uri() -> Rows:
    folder = _at_uri(PAPER.written(INPUTS))
    yield pair(
        "28M ratings, CSV, with input and lake at a URI",
        2,
        lambda: job(folder, _at_uri(fresh())),
        lambda: average("csv", folder, _at_uri(fresh()), CSV_SCHEMA),
    )


def folders() -> Rows:
    root = INPUTS / f"daily-{SEED}"
    if not (root / "_SUCCESS").exists():
        for day, rows in enumerate(cut(PAPER.rows().sort_by("date"), 1000)):
            (root / f"day={day}").mkdir(parents=True, exist_ok=True)
            write_rows(rows, root / f"day={day}" / "part-0.parquet")
        (root / "_SUCCESS").touch()
    yield pair(
        "28M ratings at a URI, in 1,000 daily folders of Parquet",
        2.5,
        lambda: job(_at_uri(root), _at_uri(fresh())),
        lambda: average("parquet", _at_uri(root), _at_uri(fresh())),
    )


def second_night() -> Rows:
    folder, new, times = PAPER.written(INPUTS), INPUTS / "new.csv", []
    write_rows(replace(PAPER, ratings=PAPER_RATINGS // 100, seed=SEED + 1).rows(), new)
    for _ in range(REPEATS):
        first = job(folder, lake := fresh())
        times.append((job(folder, lake, str(new)).seconds, first.seconds))
    second, before = map(statistics.median, zip(*times, strict=True))
    yield ratio("A second night with 1% new files, against the first", 0.9, second, before)


def connect() -> Rows:
    """The server's start is timed too, as the JVM's is on the other side."""

    def remote() -> Usage:
        source, lake, start = PAPER.written(INPUTS), fresh(), time.perf_counter()
        with connect_server(15_902, *SUBMIT[1:]) as url:
            timed("persuasion", "run", source, "--lake", lake, env={"SPARK_REMOTE": url})
        return Usage(time.perf_counter() - start, 0, 0)

    yield pair("28M ratings through Spark Connect, against a classic session", 1.3, remote, job_on(PAPER))


def parquet() -> Rows:
    dump = replace(PAPER, format="parquet")
    yield pair(
        "28M ratings, Parquet", 3, job_on(dump), lambda: average("parquet", dump.written(INPUTS), fresh())
    )


def jsonl() -> Rows:
    (path,) = write_layout("jsonl", random_reviews(5_000_000, 320_000, SEED, words=100), INPUTS / "jsonl")
    schema = "item_id string, rating int"
    yield pair(
        "5M ratings, JSON lines with text",
        2,
        lambda: job(path, fresh()),
        lambda: average("json", path, fresh(), schema),
    )
    path.unlink()


def tripadvisor() -> Rows:
    import pandas as pd

    from persuasion_core import analyze

    path = FILES["tripadvisor"]
    frame = pd.read_csv(path, dtype={"item_id": str})

    def in_pandas() -> Usage:
        start = time.perf_counter()
        analyze(frame)
        return Usage(time.perf_counter() - start, 0, 0)

    def plain() -> Usage:
        return average("csv", path, fresh(), TRIPADVISOR_SCHEMA)

    def cold() -> Usage:
        return job(path, fresh(), env={"NUMBA_CACHE_DIR": str(SCRATCH / "numba")})

    def first_call() -> Usage:
        return timed(
            sys.executable,
            "-c",
            f"import pandas, persuasion_core as p; p.analyze(pandas.read_csv({str(path)!r}))",
        )

    yield pair("TripAdvisor", 2, lambda: job(path, fresh()), plain)
    yield pair("`analyze` on TripAdvisor in pandas", 0.3, in_pandas, plain)
    yield pair("The same in a new Python process, with imports", 0.3, first_call, plain)
    yield pair("First run, nothing compiled, against a later one", 2, cold, lambda: job(path, fresh()))

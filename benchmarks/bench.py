"""python -m benchmarks.bench [CASE...]: each pair side by side, as Markdown. Run nothing else meanwhile."""

import json
import os
import shutil
import statistics
import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks import cascade_kernels, detection, features, formats, herding_kernels, reviewer_peers
from benchmarks.connect import connect_server
from benchmarks.inputs import PAPER_RATINGS, Dump, write_rows
from benchmarks.layouts import random_reviews, write_layout
from benchmarks.real_data import FILES
from benchmarks.timing import ROOT, SUBMIT, Usage, average, job, timed

SEED = int(os.environ.get("SEED", "0"))
REPEATS = int(os.environ.get("REPEATS", "3"))
INPUTS, SCRATCH = ROOT / "build" / "bench", ROOT / "build" / "bench" / "scratch"
CSV_SCHEMA = "item_id string, user_id string, rating int, date string, category string"
TRIPADVISOR_SCHEMA = "item_id string, rating int, date string"

Rows = Iterator[tuple[str, ...]]


def fresh() -> Path:
    """A folder that does not exist yet. The one before it is removed."""
    shutil.rmtree(SCRATCH, ignore_errors=True)
    return SCRATCH / uuid.uuid4().hex


def pair(work: str, limit: float, ours: Callable[[], Usage], theirs: Callable[[], Usage]) -> tuple[str, ...]:
    """Medians of alternating runs, and whether ours takes at most `limit` times as long."""
    times = [(ours().seconds, theirs().seconds) for _ in range(REPEATS)]
    mine, other = map(statistics.median, zip(*times, strict=True))
    return (
        work,
        f"{mine:.1f} s",
        f"{other:.1f} s",
        f"{mine / other:.2f}×",
        f"≤ {limit:g}×",
        _verdict(mine / other <= limit),
    )


def _verdict(holds: bool) -> str:
    return "holds" if holds else "MISSED"


def _job_on(dump: Dump) -> Callable[[], Usage]:
    folder = dump.written(INPUTS)
    return lambda: job(folder, fresh())


def csv() -> Rows:
    dump = Dump(seed=SEED)
    yield pair(
        "28M ratings, CSV",
        1.3,
        _job_on(dump),
        lambda: average("csv", dump.written(INPUTS), fresh(), CSV_SCHEMA),
    )


def uri() -> Rows:
    """Hadoop's viewfs over the local disk takes the route of HDFS and object stores, less the network."""
    folder = f"viewfs://bench/disk{Dump(seed=SEED).written(INPUTS)}"
    yield pair(
        "28M ratings, CSV, with input and lake at a URI",
        1.7,
        lambda: job(folder, f"viewfs://bench/disk{fresh()}"),
        lambda: average("csv", folder, f"viewfs://bench/disk{fresh()}", CSV_SCHEMA),
    )


def folders() -> Rows:
    rows, root = Dump(PAPER_RATINGS // 10, seed=SEED).rows(), INPUTS / "folders"
    for name, count in (("one", 1), ("daily", 365)):
        size = -(-len(rows) // count)
        for day in range(count):
            (folder := root / name / f"day={day}").mkdir(parents=True, exist_ok=True)
            write_rows(rows.slice(day * size, size), folder / "part-0.parquet")
    yield pair(
        "2.8M ratings at a URI in 365 Parquet folders, against one",
        2,
        lambda: job(f"viewfs://bench/disk{root}/daily", f"viewfs://bench/disk{fresh()}"),
        lambda: job(f"viewfs://bench/disk{root}/one", f"viewfs://bench/disk{fresh()}"),
    )
    shutil.rmtree(root)


def connect() -> Rows:
    """The server's start is timed too, as the JVM's is on the other side."""
    dump = Dump(seed=SEED)

    def remote() -> Usage:
        source, lake, start = dump.written(INPUTS), fresh(), time.perf_counter()
        with connect_server(15_902, *SUBMIT[1:]) as url:
            timed("persuasion", "run", source, "--lake", lake, env={"SPARK_REMOTE": url})
        return Usage(time.perf_counter() - start, 0, 0)

    yield pair("28M ratings through Spark Connect, against a classic session", 1.3, remote, _job_on(dump))


def parquet() -> Rows:
    dump = Dump(format="parquet", seed=SEED)
    yield pair(
        "28M ratings, Parquet", 3, _job_on(dump), lambda: average("parquet", dump.written(INPUTS), fresh())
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


def kernels() -> Rows:
    def row(work: str, least: int, mine: float, other: float, as_good: bool) -> tuple[str, ...]:
        ratio, holds = f"{other / mine:.0f}× as fast", as_good and other / mine >= least
        return work, f"{mine:.3f} s", f"{other:.1f} s", ratio, f"≥ {least}×", _verdict(holds)

    found = cascade_kernels.measure()
    times = found["fit_cascade_seconds"], found["slsqp_seconds"]
    yield row("`fit_cascade` against SLSQP", 60, *times, found["worst_likelihood_shortfall"] <= 1e-6)
    found = herding_kernels.measure()
    times = found["fit_paper_seconds"], found["sklearn_seconds"]
    as_good = found["fit_paper_objective"] <= found["sklearn_objective"] + 1e-6
    yield row("Paper's herding estimator against scikit-learn", 200, *times, as_good)


def incidents() -> Rows:
    """`Pelt` slows with the square of a history's length, so it gets only the set with the shortest."""
    for search, names in (("Pelt", detection.SETS[:1]), ("KernelCPD", detection.SETS)):
        total: Counter[str] = Counter()
        for name in names:
            total.update(detection.measure(name, search, SEED))
        ratio = total["their_seconds"] / total["our_seconds"]
        yield (
            f"Finding {total['bombs']} bombs against ruptures' {search}, at {total['alarms']} false alarms",
            *(f"{total[f'{who}_seconds']:.3f} s, {total[f'{who}_found']} found" for who in ("our", "their")),
            f"{ratio:.0f}× as fast",
            "≥ 50×",
            _verdict(ratio >= 50 and total["our_found"] >= total["their_found"]),
        )


def scaling() -> Rows:
    whole = _job_on(Dump(seed=SEED))
    yield pair("28M ratings against 2.8M", 11, whole, _job_on(Dump(PAPER_RATINGS // 10, seed=SEED)))
    yield pair("1,000 categories against 4", 3, _job_on(Dump(categories=1000, seed=SEED)), whole)
    giant, even = (_job_on(Dump(PAPER_RATINGS // 10, giant=size, seed=SEED)) for size in (1_000_000, 0))
    yield pair("One item with 1M of 2.8M ratings, against none", 1.5, giant, even)


def memory() -> Rows:
    large, small = (
        job(Dump(size, seed=SEED).written(INPUTS), fresh(), memory=True)
        for size in (PAPER_RATINGS, PAPER_RATINGS // 10)
    )
    yield (
        "Peak memory at 28M, all processes",
        f"{large.peak_gb:.1f} GB",
        "",
        "",
        "≤ 8 GB",
        _verdict(large.peak_gb <= 8),
    )
    yield (
        "The Python driver's, at 28M and 2.8M",
        f"{large.driver_gb:.2f} GB",
        f"{small.driver_gb:.2f} GB",
        "",
        "",
        "",
    )


def second_night() -> Rows:
    folder, lake = Dump(seed=SEED).written(INPUTS), fresh()
    job(folder, lake)
    write_rows(Dump(PAPER_RATINGS // 100, seed=SEED + 1).rows(), lake.parent / "new.csv")
    night = job(folder, lake, str(lake.parent / "new.csv"))
    first, second = (
        json.loads(path.read_text())["timings"]["reading"] for path in sorted(lake.glob("commits/*.json"))
    )
    yield (
        "Reading with 1% new files, against the first night",
        f"{second:.1f} s",
        f"{first:.1f} s",
        f"{second / first:.2f}×",
        "≤ 0.33×",
        _verdict(second <= first / 3),
    )
    yield "That whole night", f"{night.seconds:.1f} s", "", "", "", ""


CASES = [
    kernels,
    incidents,
    tripadvisor,
    csv,
    uri,
    folders,
    connect,
    parquet,
    jsonl,
    scaling,
    memory,
    second_night,
]
HEADER = ("Work", "persuasion", "Against", "Ratio", "Must reach", "")


def main(names: list[str]) -> None:
    tables: dict[str, tuple[tuple[str, ...], Callable[[], Rows]]] = {
        case.__name__: (HEADER, case) for case in CASES
    }
    tables["formats"] = formats.HEADER, lambda: formats.rows(fresh(), SEED)
    tables["reviewers"] = reviewer_peers.HEADER, reviewer_peers.rows
    tables["features"] = features.HEADER, lambda: features.rows(Dump(seed=SEED).written(INPUTS), fresh())
    if unknown := set(names) - set(tables):
        sys.exit(f"There is no case {min(unknown)!r}. The cases are {', '.join(tables)}.")
    printed, missed = None, False
    for name in names or tables:
        header, case = tables[name]
        if header != printed:
            print("\n|", " | ".join(printed := header), "|\n|---" + "|--:" * (len(header) - 1) + "|")
        for row in case():
            print("|", " | ".join(row), "|", flush=True)
            missed |= "MISSED" in row
    fresh()
    sys.exit(missed)


if __name__ == "__main__":
    main(sys.argv[1:])

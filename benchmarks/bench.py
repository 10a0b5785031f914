"""python -m benchmarks.bench [CASE...]: each pair side by side, as Markdown. Run nothing else meanwhile."""

import sys
from collections import Counter
from collections.abc import Callable
from itertools import product

from benchmarks import (
    cascade_kernels,
    detection,
    features,
    formats,
    herding_kernels,
    reviewer_peers,
    shapes,
    stages,
    whole_job,
)
from benchmarks.pairs import HEADER, INPUTS, PAPER, SEED, Rows, fresh, verdict


def kernels() -> Rows:
    def row(work: str, least: int, mine: float, other: float, as_good: bool) -> tuple[str, ...]:
        ratio, holds = f"{other / mine:.0f}× as fast", as_good and other / mine >= least
        return work, f"{mine:.3f} s", f"{other:.1f} s", ratio, f"≥ {least}×", verdict(holds)

    found = cascade_kernels.measure()
    times = found["fit_cascade_seconds"], found["slsqp_seconds"]
    yield row("`fit_cascade` against SLSQP", 150, *times, found["worst_likelihood_shortfall"] <= 1e-6)
    found = herding_kernels.measure()
    times = found["fit_paper_seconds"], found["sklearn_seconds"]
    as_good = found["fit_paper_objective"] <= found["sklearn_objective"] + 1e-6
    yield row("Paper's herding estimator against scikit-learn", 400, *times, as_good)


def incidents() -> Rows:
    """`Pelt` slows with the square of a history's length, so it gets only the set with the shortest, once."""
    for search, names, seeds in (("Pelt", detection.SETS[:1], 1), ("KernelCPD", detection.SETS, 5)):
        total: Counter[str] = Counter()
        for name, seed in product(names, range(SEED, SEED + seeds)):
            total.update(detection.measure(name, search, seed))
        ratio = total["their_seconds"] / total["our_seconds"]
        yield (
            f"Finding {total['bombs']} bombs against ruptures' {search}, at {total['alarms']} false alarms",
            *(f"{total[f'{who}_seconds']:.3f} s, {total[f'{who}_found']} found" for who in ("our", "their")),
            f"{ratio:.0f}× as fast",
            "≥ 50×",
            verdict(ratio >= 50 and total["our_found"] >= total["their_found"]),
        )


CASES = [
    kernels,
    incidents,
    whole_job.tripadvisor,
    whole_job.csv,
    whole_job.uri,
    whole_job.folders,
    whole_job.connect,
    whole_job.parquet,
    whole_job.jsonl,
    whole_job.second_night,
    shapes.giant,
    shapes.categories,
    shapes.tiny_categories,
    shapes.tiny_files,
    shapes.gzip,
    shapes.large,
]


def main(names: list[str]) -> None:
    tables: dict[str, tuple[tuple[str, ...], Callable[[], Rows]]] = {
        case.__name__: (HEADER, case) for case in CASES
    }
    tables["stages"] = stages.HEADER, lambda: stages.rows(10 * PAPER.ratings)
    tables["formats"] = formats.HEADER, lambda: formats.rows(fresh(), SEED)
    tables["reviewers"] = reviewer_peers.HEADER, reviewer_peers.rows
    tables["features"] = features.HEADER, lambda: features.rows(PAPER.written(INPUTS), fresh())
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

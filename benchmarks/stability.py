"""How far untouched items move when 1% more ratings arrive: `python -m benchmarks.stability [SEED]`."""

import sys
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np
import pandas as pd

from benchmarks.acceptance import Row, at_most, print_rows
from benchmarks.herding_calibration import frame_of
from benchmarks.inputs import Dump
from benchmarks.real_data import SETS, movielens_frame, real_set
from persuasion_core import analyze
from persuasion_core.herding.simulate import world

ARRIVING = 0.01
WORLDS = ("herding", "drift", "herding_and_drift", "sparse_herding")


def cases(seed: int) -> dict[str, Callable[[], pd.DataFrame]]:
    """The real data sets, simulated worlds, and a dump whose categories outgrow their samples."""

    def simulated(name: str) -> pd.DataFrame:
        return frame_of(world(name, seed).histories, seed)

    def large() -> pd.DataFrame:
        rows = Dump(5_000_000, seed=seed).rows().drop_columns("user_id")
        return rows.to_pandas(date_as_object=False).rename(columns={"date": "time"})

    found: dict[str, Callable[[], pd.DataFrame]] = {name: partial(real_set, name) for name in SETS}
    found["movielens, by genre"] = movielens_frame
    return found | {name: partial(simulated, name) for name in WORLDS} | {"5 million ratings": large}


def nights(frame: pd.DataFrame, count: int, skipped: int = 0) -> list[float]:
    """The movement on each of `count` nights before the last `skipped`, if each brought 1% more ratings.

    It is the 99th percentile among untouched items, for the intrinsic or the ranking score if worse, as a
    multiple of what is allowed: 0.5% of the scale's range, or a quarter of the score's interval.
    """
    frame = frame.sort_values("time", kind="stable")
    sizes = (round(len(frame) / (1 + ARRIVING) ** back) for back in range(skipped, skipped + count + 1))
    runs = (analyze(frame.head(size)).items.set_index("item_id") for size in sizes)
    return [_movement(*pair, np.ptp(frame["rating"])) for pair in pairwise(runs)]


def rows(seed: int) -> list[Row]:
    """The worst of three nights for each case. The seed chooses the nights."""
    figure = "99% of untouched items move, over what is allowed"
    return [
        at_most(f"{name}, a night", figure, max(nights(load(), 3, 3 * (seed % 5))), 1)
        for name, load in cases(seed).items()
    ]


def _movement(after: pd.DataFrame, before: pd.DataFrame, span: float) -> float:
    after = after.loc[before.index]
    untouched, worst = after["n_ratings"] == before["n_ratings"], 0.0
    for score in ("intrinsic", "ranking"):
        allowed = np.maximum(0.005 * span, (after[f"{score}_high"] - after[f"{score}_low"]) / 4)
        moved = (after[f"{score}_score"] - before[f"{score}_score"]).abs() / allowed
        worst = max(worst, float(moved[untouched].quantile(0.99)))
    return worst


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 11))

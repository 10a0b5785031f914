"""How far untouched items move when 1% more ratings arrive: `python -m benchmarks.stability [SEED]`."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise, product

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from benchmarks.herding_calibration import frame_of
from benchmarks.inputs import Dump
from benchmarks.real_data import FILES, movielens_frame, real_frame
from persuasion_core import analyze
from persuasion_core.herding.simulate import world

ARRIVING, LIMIT = 0.01, 0.01
WORLDS = ("herding", "drift", "herding_and_drift", "sparse_herding")


def cases(seed: int) -> dict[str, Callable[[], pd.DataFrame]]:
    """The real data sets, simulated worlds, and a dump whose categories outgrow their samples."""

    def simulated(name: str) -> pd.DataFrame:
        return frame_of(world(name, seed).histories, seed)

    def large() -> pd.DataFrame:
        rows = Dump(5_000_000, seed=seed).rows().drop_columns("user_id")
        return rows.to_pandas(date_as_object=False).rename(columns={"date": "time"})

    found: dict[str, Callable[[], pd.DataFrame]] = {name: partial(real_frame, name) for name in FILES}
    found["movielens, by genre"] = movielens_frame
    return found | {name: partial(simulated, name) for name in WORLDS} | {"5 million ratings": large}


def nights(frame: pd.DataFrame, count: int) -> list[float]:
    """The movement on each of the last `count` nights, if each brought 1% more ratings in time order."""
    frame = frame.sort_values("time", kind="stable")
    sizes = (round(len(frame) / (1 + ARRIVING) ** back) for back in range(count + 1))
    return [_movement(*pair) for pair in pairwise(_items(frame.head(size)) for size in sizes)]


def _anywhere(frame: pd.DataFrame, random: np.random.Generator) -> ArrayLike:
    return random.random(len(frame)) < ARRIVING


def _ends_of_histories(frame: pd.DataFrame, random: np.random.Generator) -> ArrayLike:
    """Half of the items gain some, in proportion to their lengths, however long ago they ended."""
    item = pd.factorize(frame["item_id"])[0]
    lengths = np.bincount(item)
    gained = random.binomial(lengths, 2 * ARRIVING) * (random.random(len(lengths)) < 0.5)
    return frame["time"].groupby(item).rank(method="first", ascending=False) <= gained[item]


def _whole_items(frame: pd.DataFrame, random: np.random.Generator) -> ArrayLike:
    item = pd.factorize(frame["item_id"])[0]
    return np.isin(item, random.choice(item.max() + 1, round(ARRIVING * item.max()), replace=False))


BACKFILLS = {
    "anywhere": _anywhere,
    "at the ends of histories": _ends_of_histories,
    "whole items": _whole_items,
}


def backfills(frame: pd.DataFrame, kind: str, count: int, seed: int) -> list[float]:
    """The movement when the 1% are old ratings that were missing, for `count` such draws."""
    random, whole = np.random.default_rng(seed), _items(frame)
    missing = (np.asarray(BACKFILLS[kind](frame, random)) for _ in range(count))
    return [_movement(whole, _items(frame[~rows])) for rows in missing]


def _items(frame: pd.DataFrame) -> pd.DataFrame:
    return analyze(frame).items.set_index("item_id")[["n_ratings", "intrinsic_score"]]


def _movement(after: pd.DataFrame, before: pd.DataFrame) -> float:
    """The 99th percentile of the change in `intrinsic_score`, over items that gained no rating."""
    change = after - before
    return float(change["intrinsic_score"][change["n_ratings"] == 0].abs().quantile(0.99))


def _lines(seed: int) -> Iterator[str]:
    yield f"| Ratings | Nights | {' | '.join(f'Backfill, {kind}' for kind in BACKFILLS)} |"
    yield "|---|--:|" + "--:|" * len(BACKFILLS)
    for name, load in cases(seed).items():
        frame = load()
        trials = [nights(frame, 30), *(backfills(frame, kind, 10, seed) for kind in BACKFILLS)]
        yield f"| {name} | {' | '.join(map(_cell, trials))} |"
    # At these sizes the correction is still fading in. Worlds differ more than one world's nights do.
    for name, size in product(("herding", "herding_and_drift"), (330, 1000)):
        seeds = range(1000 * seed, 1000 * seed + 50)
        moved = [nights(frame_of(world(name, each, size).histories, each), 1)[0] for each in seeds]
        yield f"| {name}, {size:,} items | {_cell(moved)} |" + " |" * len(BACKFILLS)


def _cell(moved: list[float]) -> str:
    return f"{np.sum(np.less(moved, LIMIT))} of {len(moved)}, {max(moved):.3f}"


if __name__ == "__main__":
    for line in _lines(int(sys.argv[1]) if sys.argv[1:] else 11):
        print(line, flush=True)

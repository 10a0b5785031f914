"""The test of copying, simulated on Yelp's reviewers and dates: `python -m benchmarks.copying [SEED]`."""

import sys

import numpy as np
import pandas as pd

from benchmarks.acceptance import Row, print_rows
from benchmarks.real_data import real_set
from persuasion_core import analyze

DRAWS = 20
WORLDS = {"a fifth copy": (0.2, 0.0), "items drift": (0.0, 0.4), "neither": (0.0, 0.0)}


def rated_again(frame: pd.DataFrame, copying: float, drift: float, seed: int) -> pd.DataFrame:
    """The same items, reviewers and times with new ratings, whose variances are about Yelp's.

    A share `copying` repeat one of the five before. Quality walks by `drift` over an item's life. The true
    order within a day is drawn here, and the models never see it.
    """
    random = np.random.default_rng(seed)
    frame = frame.sample(frac=1, random_state=seed).sort_values(["item_id", "time"], ignore_index=True)
    item, user, size = frame.groupby("item_id").ngroup(), frame.groupby("user_id").ngroup(), len(frame)
    steps = random.normal(0, drift, size) / np.sqrt(item.groupby(item).transform("size"))
    quality = random.normal(4, 0.3, item.max() + 1)[item] + steps.groupby(item).cumsum()
    own = quality + random.normal(0, 0.35, user.max() + 1)[user] + random.normal(0, 1, size)
    back = np.minimum(random.integers(1, 6, size), item.groupby(item).cumcount().to_numpy())
    source = np.arange(size) - back * (random.random(size) < copying)
    while (source[source] != source).any():  # a copy of a copy
        source = source[source]
    return frame.assign(rating=np.clip(np.rint(own.to_numpy()[source]), 1, 5))


def rows(seed: int) -> list[Row]:
    """How often the interval covers the truth, over draws that no other seed shares."""
    frame, found = real_set("yelp"), []
    for name, (copying, drift) in WORLDS.items():
        draws = (rated_again(frame, copying, drift, 1000 * seed + draw) for draw in range(DRAWS))
        tests = pd.concat(analyze(draw).categories for draw in draws)
        covered = int(((tests["copying_low"] <= copying) & (copying <= tests["copying_high"])).sum())
        measured = f"{covered} (mean {tests['copying'].mean():.2f})"
        found.append(
            Row(f"Copying, {name}", f"intervals of {DRAWS} that cover", "≥ 19", measured, covered >= 19)
        )
    return found


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 1))

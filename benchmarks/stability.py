"""How far untouched items move when 1% more ratings arrive: `python -m benchmarks.stability [SEED]`."""

import sys
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from benchmarks.acceptance import Row
from benchmarks.herding_calibration import SAMPLE_RATINGS, SETTINGS, scores_of
from benchmarks.real_data import FILES, real_histories
from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.model import Floats
from persuasion_core.herding.simulate import world
from persuasion_core.histories import Histories

ARRIVING, LIMIT = 0.01, 0.01
WORLDS = ("herding", "drift", "herding_and_drift", "sparse_herding")

Mask = NDArray[np.bool_]


def latest_ratings(histories: Histories, rng: np.random.Generator) -> Mask:
    """A night's new ratings: half of the items gain some at the end, in proportion to their lengths."""
    lengths = histories.lengths
    arrivals = rng.binomial(lengths, 2 * ARRIVING) * (rng.random(len(lengths)) < 0.5)
    return np.arange(len(histories.levels)) >= np.repeat(histories.offsets[1:] - arrivals, lengths)


def random_rows(histories: Histories, rng: np.random.Generator) -> Mask:
    """A late file, whose ratings fall anywhere within the histories."""
    return rng.random(len(histories.levels)) < ARRIVING


def new_items(histories: Histories, rng: np.random.Generator) -> Mask:
    """Whole histories of items that were not there before."""
    new, room = np.zeros(len(histories), bool), ARRIVING * len(histories.levels)
    lengths = histories.lengths
    for item in rng.permutation(len(histories)):
        new[item] = lengths[item] <= room
        room -= new[item] * lengths[item]
    return np.repeat(new, lengths)


ARRIVALS: dict[str, Callable[[Histories, np.random.Generator], Mask]] = {
    "the latest ratings": latest_ratings,
    "random rows": random_rows,
    "new items": new_items,
}


def rows(seed: int) -> list[Row]:
    """Every data set under every kind of arrival. Real ratings are left out where the files are absent."""
    cases = {name: real_histories(name, seed) for name, path in FILES.items() if path.exists()}
    cases |= {name: world(name, seed).histories for name in WORLDS}
    return [row for name, histories in cases.items() for row in case_rows(name, histories, seed)]


def case_rows(name: str, tonight: Histories, seed: int) -> list[Row]:
    """The 99th percentile of the change in `intrinsic_score`, over items that gained no rating."""
    # A run samples items by a hash of the id, so both nights fit the same ones.
    sampled = np.cumsum(tonight.lengths) <= SAMPLE_RATINGS
    after, found = _scores(tonight, sampled), []
    for kind, arrivals in ARRIVALS.items():
        new = arrivals(tonight, np.random.default_rng(seed))
        offsets = np.concatenate(([0], np.cumsum(~new)))[tonight.offsets]
        lengths = np.diff(offsets)
        known, untouched = lengths > 0, lengths == tonight.lengths
        before = _scores(
            Histories(tonight.levels[~new], np.unique(offsets), tonight.n_levels), sampled[known]
        )
        moved = float(np.quantile(np.abs(after[untouched] - before[untouched[known]]), 0.99))
        case = f"{name}, 1% more as {kind}"
        found.append(Row(case, "99% of untouched items move by", f"< {LIMIT}", f"{moved:.4f}", moved < LIMIT))
    return found


def _scores(histories: Histories, sampled: Mask) -> Floats:
    return scores_of(histories, fit_overall(histories.select(sampled), SETTINGS))["intrinsic_score"]


if __name__ == "__main__":
    for row in rows(int(sys.argv[1]) if sys.argv[1:] else 1):
        print(*row[:-1], "holds" if row.holds else "FAILS", sep=" | ")

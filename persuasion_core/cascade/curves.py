"""The curves that need a sample's ordered ratings: γ under two placebos, and Figure 12 of Xie 2021."""

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.drift import BLOCK
from persuasion_core.cascade.fit import fit_histories
from persuasion_core.cascade.reading import stated_gamma
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.curve import Curve
from persuasion_core.histories import Histories

Floats = NDArray[np.float64]
GAMMA_BINS = 20
PLACEBO_LENGTH, PLACEBO_ITEMS = 300, 30
ERROR_POSITIONS = np.array([1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 50, 75, 100, 150, 200, 250, 300, 400, 500])


def placebo_curves(fitted: Histories, gamma: Floats, settings: CascadeSettings, seed: int) -> list[Curve]:
    """The share of items in each bin of γ: in true order, shuffled within blocks, and wholly shuffled.

    On a short item the two shuffles are the same, so only long items count, or else the few longest.
    """
    shortest = min(PLACEBO_LENGTH, np.sort(fitted.lengths)[-PLACEBO_ITEMS:][0])
    chosen = fitted.lengths >= shortest
    long = fitted.select(chosen)
    first = np.repeat(long.offsets[:-1], long.lengths)
    block = first + (np.arange(len(first)) - first) // BLOCK * BLOCK
    draws = np.random.default_rng(seed).integers(1 << 24, size=len(first))
    series = {"true_order": gamma[chosen]}
    for name, run in (("block_shuffled", block), ("shuffled", first)):
        # One integer sort, by run and then by a random key, carries each level along in its lowest byte.
        levels = np.sort(run << 32 | draws << 8 | long.levels).astype(np.uint8)
        shuffled = Histories(levels, long.offsets, long.n_levels)
        series[name] = fit_histories(shuffled, np.arange(len(long)), settings.max_reads).gamma
    centres = (np.arange(GAMMA_BINS) + 0.5) / GAMMA_BINS
    curves = []
    for name, values in series.items():
        items, _ = np.histogram(stated_gamma(values, settings.beta0), GAMMA_BINS, (0, 1))
        curves.append(Curve("gamma_placebo", name, centres, items / len(long), items))
    return curves


def error_curves(fitted: Histories, alpha: Floats) -> list[Curve]:
    """E_o and E_q of Section 6.4: how far the first i ratings are from each item's fitted α, on average.

    α is fitted on those ratings too, so an item counts only up to half its length. The paper's items, with
    1,000 ratings or more and i up to 500, obey the same rule.
    """
    positions = ERROR_POSITIONS[fitted.lengths.max() >= 2 * ERROR_POSITIONS]
    items, counts, done = np.arange(len(fitted)), np.zeros(alpha.shape), 0
    quality, rows = apply_rule(alpha), []
    for position in positions:
        long = fitted.lengths[items] >= 2 * position
        items = items[long]
        counts = counts[long] + fitted.select(items, done, position).counts()
        shares, done = counts / position, position
        opinion_error = abs(shares - alpha[items]).sum(axis=1).mean()
        rows.append((opinion_error, abs(apply_rule(shares) / quality[items] - 1).mean(), len(items)))
    opinion, score, sizes = np.array(rows).T
    return [
        Curve("estimation_error", series, positions.astype(np.float64), errors, sizes.astype(np.int64))
        for series, errors in (("opinion", opinion), ("quality", score))
    ]

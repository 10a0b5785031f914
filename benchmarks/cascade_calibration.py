"""The persuasion cascade's acceptance figures: `python -m benchmarks.cascade_calibration [SEED]`."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.acceptance import Row
from benchmarks.cascade_kernels import agreement, slsqp
from benchmarks.real_data import FILES, real_histories
from persuasion_core.cascade.category import fit_overall
from persuasion_core.cascade.figures import figure_7
from persuasion_core.cascade.fit import fit_cascade
from persuasion_core.cascade.items import FITTED, score_items
from persuasion_core.cascade.model import CascadeModel
from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.cascade.simulate import simulate_items
from persuasion_core.histories import Histories

SETTINGS = CascadeSettings()
# The paper's errors under attack are "around" 5% and 10%. These allow the tenth more that 5.5% allows its 5%.
FIGURE_7 = {
    ("honest", "gamma"): (800, 0.055),
    ("honest", "score"): (2000, 0.055),
    ("honest", "mean_reads"): (2000, 0.075),
    ("attacked", "gamma"): (2000, 0.055),
    ("attacked", "score"): (2000, 0.055),
    ("attacked", "mean_reads"): (2000, 0.11),
}


def rows(seed: int) -> list[Row]:
    """Every figure. Those on real ratings are left out where the files are absent."""
    real = [name for name, path in FILES.items() if path.exists()]
    found = optimum_rows("simulated", _world(seed, 3000, 30, None)[0], seed)
    for name in real:
        found += optimum_rows(name, real_histories(name, seed), seed)
    found += figure_7_rows(seed) + interval_rows(seed)
    for name in real:
        found += shuffled_rows(name, real_histories(name, seed, shuffled=True), seed)
    return found


def optimum_rows(name: str, histories: Histories, seed: int, compared: int = 40) -> list[Row]:
    """The gap on every fitted item, and the likelihood against SLSQP's on some of them."""
    _, scores = _analyse(histories, seed)
    fitted = np.flatnonzero(scores["cascade_status"] == FITTED)
    shortfalls = []
    for item in np.random.default_rng(seed).permutation(fitted)[:compared].tolist():
        ratings, levels = histories.ratings(item), histories.n_levels
        outside = slsqp(ratings, agreement(ratings, SETTINGS.max_reads), levels)
        shortfalls.append(outside - fit_cascade(ratings, levels).log_likelihood)
    case = f"Cascade, any item ({name})"
    return [
        _at_most(case, "largest optimality_gap", scores["optimality_gap"][fitted].max(), 1e-6, ".1e"),
        _at_most(case, "most likelihood below SLSQP's", max(shortfalls), 1e-6, ".1e"),
    ]


def figure_7_rows(seed: int, runs: int = 1000) -> list[Row]:
    """Mean relative errors at γ = 0.9 and N = 50, honest and with 50 fives injected."""
    found = []
    for curve in figure_7((800, 2000), runs, seed):
        length, limit = FIGURE_7[curve.name, curve.series]
        figure = f"relative error of {curve.series} at {length:,} ratings"
        found.append(
            _at_most(f"Xie Fig. 7, {curve.name}", figure, curve.y[curve.x == length][0], limit, ".1%")
        )
    return found


def interval_rows(seed: int, items: int = 3000) -> list[Row]:
    """Coverage and shrinkage in categories of one γ each, and in one whose items range from 0 to 0.6."""
    found = []
    for gamma in (0.0, 0.1, 0.3, 0.6, None):
        histories, truth = _world(seed, items, 100, gamma)
        _, scores = _analyse(histories, seed)
        fitted = scores["cascade_status"] == FITTED
        covered = ((scores["gamma_low"] <= truth) & (truth <= scores["gamma_high"]))[fitted].mean()
        raw, shrunk = (
            np.sqrt(((scores[key] - truth)[fitted] ** 2).mean()) for key in ("gamma", "gamma_shrunk")
        )
        case = "Simulated cascades, γ " + ("from 0 to 0.6" if gamma is None else f"= {gamma}")
        found += [
            Row(case, "95% intervals cover", "≥ 92%", f"{covered:.1%}", bool(covered >= 0.92)),
            Row(case, "RMSE of gamma_shrunk", "< gamma's", f"{shrunk:.3f} vs {raw:.3f}", bool(shrunk < raw)),
        ]
    return found


def shuffled_rows(name: str, shuffled: Histories, seed: int) -> list[Row]:
    """What is found in ratings whose order means nothing."""
    model, scores = _analyse(shuffled, seed)
    rejected = (scores["gamma_p_value"][scores["cascade_status"] == FITTED] < 0.05).mean()
    case = f"Real ratings, shuffled ({name})"
    return [
        _at_most(case, "p-values under 0.05", rejected, 0.06, ".1%"),
        _at_most(case, "gamma_pooled", model.gamma_pooled, 0.01, ".3f"),
    ]


def _world(
    seed: int, items: int, shortest: int, gamma: float | None
) -> tuple[Histories, NDArray[np.float64]]:
    random = np.random.default_rng(seed)
    lengths = np.minimum(2000, shortest * (1 + random.pareto(1.5, items))).astype(int)
    world = simulate_items(lengths, random.uniform(0, 0.6, items) if gamma is None else gamma, seed=random)
    return world.histories, world.gamma


def _analyse(histories: Histories, seed: int) -> tuple[CascadeModel, dict[str, NDArray[Any]]]:
    model = fit_overall(histories, SETTINGS, seed)
    return model, score_items(histories, np.zeros(len(histories), np.intp), [model], SETTINGS)


def _at_most(case: str, figure: str, value: float, limit: float, form: str) -> Row:
    return Row(case, figure, f"≤ {limit:{form}}", f"{value:{form}}", bool(value <= limit))


if __name__ == "__main__":
    measured = rows(int(sys.argv[1]) if len(sys.argv) > 1 else 1)
    for row in measured:
        verdict = "holds" if row.holds else "FAILS"
        print(f"{row.case:42}{row.figure:48}{row.must_hold:12}{row.measured:16}{verdict}")
    sys.exit(not all(row.holds for row in measured))

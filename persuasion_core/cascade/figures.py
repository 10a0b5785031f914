"""The data of Figures 1-7 and 12 of Xie 2021. A curve's `name` is its panel, and its `series` the legend."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from persuasion_core.cascade.curves import error_curves
from persuasion_core.cascade.fit import fit_histories, fittable
from persuasion_core.cascade.parameters import Attack, Cascade, beta_shares, check_whole
from persuasion_core.cascade.reading import identified, mean_reads
from persuasion_core.cascade.rules import apply_rule
from persuasion_core.cascade.simulate import Seed, generator, simulate
from persuasion_core.curve import Curve
from persuasion_core.errors import InputError
from persuasion_core.histories import Histories

SHAPES = ((2, 6), (2, 2), (6, 2))
STRENGTHS = (0.0, 0.3, 0.6, 0.9)
LENGTH = 35_000
POINTS = 500
ATTACK = Attack.burst(length=50, rating=5, start=50)


def figure_1() -> list[Curve]:
    """The Beta-shaped α by level, and β by the number of reviews read."""
    panels = {"alpha": np.arange(1, 6), "beta": np.arange(51)}
    return [
        _curve(name, f"Beta({a}, {b})", x, beta_shares(a, b, len(x)))
        for name, x in panels.items()
        for a, b in SHAPES
    ]


def figure_2(length: int = LENGTH, seed: int = 0) -> list[Curve]:
    """The running share of levels 1-4 at γ = 0.9, for each first rating."""
    random = generator(seed)
    runs = {first: simulate(Cascade.beta_shaped(), length, first, seed=random) for first in range(1, 6)}
    return [
        _running(f"share of rating {level}", f"first rating {first}", ratings == level)
        for level in range(1, 5)
        for first, ratings in runs.items()
    ]


def figure_3(length: int = LENGTH, seed: int = 0) -> list[Curve]:
    """The running share of level 1 for each γ, after a first rating of 1 and of 5."""
    random = generator(seed)
    return [
        _running(
            f"first rating {first}",
            f"γ = {gamma}",
            simulate(Cascade.beta_shaped(gamma), length, first, seed=random) == 1,
        )
        for first in (1, 5)
        for gamma in STRENGTHS
    ]


def figure_4(length: int = LENGTH, seed: int = 0) -> list[Curve]:
    """The running share of level 1 for each β, at γ = 0.3 and 0.9."""
    random = generator(seed)
    return [
        _running(
            f"γ = {gamma}",
            f"Beta{shape}",
            simulate(Cascade.beta_shaped(gamma, reading=shape), length, 1, seed=random) == 1,
        )
        for gamma in (0.3, 0.9)
        for shape in SHAPES
    ]


def figure_5(length: int = LENGTH, seed: int = 0) -> list[Curve]:
    """The running mean rating for each γ, and for each β at γ = 0.9."""
    random = generator(seed)
    cases = [("by γ", f"γ = {gamma}", Cascade.beta_shaped(gamma)) for gamma in STRENGTHS]
    cases += [("by β", f"Beta{shape}", Cascade.beta_shaped(reading=shape)) for shape in SHAPES]
    return [
        _running(name, series, simulate(cascade, length, 1, seed=random)) for name, series, cascade in cases
    ]


def figure_6(length: int = LENGTH, seed: int = 0, sizes: Sequence[int] = (0, 50, 100, 200)) -> list[Curve]:
    """The running share of level 5 when L fives are injected from position 50, at γ = 0.3 and 0.9."""
    random = generator(seed)
    return [
        _running(
            f"γ = {gamma}",
            f"L = {size}",
            simulate(Cascade.beta_shaped(gamma), length, 1, Attack.burst(size, 5, 50), random) == 5,
        )
        for gamma in (0.3, 0.9)
        for size in sizes
    ]


def figure_7(
    lengths: Sequence[int] = (100, 200, 400, 800, 1200, 1600, 2000), runs: int = 200, seed: Seed = 0
) -> list[Curve]:
    """The fit's mean relative error in γ, the score and the mean reads: honest, and under attack."""
    check_whole("runs", runs, 1)
    check_whole("The number of lengths", len(lengths), 1)
    for length in lengths:
        check_whole("Each of the lengths", length, 2)
    cascade, random, curves = Cascade.beta_shaped(), generator(seed), []
    gamma, shape = identified(cascade.gamma, cascade.beta)
    truths = {"gamma": gamma, "score": apply_rule(cascade.alpha), "mean_reads": 1 + mean_reads(shape)}
    longest, items = max(*lengths, *ATTACK.positions), np.arange(runs)
    for name, attack in (("honest", None), ("attacked", ATTACK)):
        histories = Histories.of(simulate(cascade, longest, 1, attack, random) for _ in items)
        fits = [fit_histories(histories.select(items, stop=n), items, cascade.max_reads) for n in lengths]
        found = np.array([(fit.gamma, apply_rule(fit.alpha), 1 + mean_reads(fit.shape)) for fit in fits])
        for (series, truth), values in zip(truths.items(), found.swapaxes(0, 1), strict=True):
            curves.append(_curve(name, series, lengths, abs(values / truth - 1).mean(axis=1), runs))
    return curves


def figure_12(histories: Histories, min_ratings: int = 1000, max_reads: int = 15) -> list[Curve]:
    """The opinion and quality errors of the first i ratings, over items with `min_ratings` or more."""
    check_whole("min_ratings", min_ratings, 2)
    items = fittable(histories.counts(), min_ratings)
    if not len(items):
        raise InputError(f"No item has {min_ratings} ratings or more that differ. Lower min_ratings.")
    return error_curves(histories.select(items), fit_histories(histories, items, max_reads).alpha)


def _running(name: str, series: str, values: np.ndarray) -> Curve:
    """The mean of the values so far, at positions that lie closest together where it moves most."""
    positions = np.unique(np.geomspace(1, len(values), POINTS).round().astype(np.intp))
    return _curve(name, series, positions, values.cumsum()[positions - 1] / positions)


def _curve(name: str, series: str, x: ArrayLike, y: ArrayLike, items: int = 1) -> Curve:
    return Curve(
        name, series, np.asarray(x, np.float64), np.asarray(y, np.float64), np.full(np.shape(x), items)
    )

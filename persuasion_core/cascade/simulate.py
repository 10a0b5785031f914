"""Ratings drawn from a cascade (Xie 2021, Algorithm 1), for one item or for millions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.cascade.parameters import Attack, Cascade, check_shares, check_whole, fixed_ratings
from persuasion_core.errors import InputError
from persuasion_core.histories import MAX_LEVELS, MIN_LEVELS, Histories, offsets_of
from persuasion_core.jit import kernel

Seed = int | np.random.Generator
CHUNK = 1 << 20


class SimulatedItems(NamedTuple):
    """Histories with the truth behind them: a row of `alpha` and a `gamma` for each item, and one `beta`."""

    histories: Histories
    alpha: NDArray[np.float64]
    beta: NDArray[np.float64]
    gamma: NDArray[np.float64]


def simulate(
    cascade: Cascade, length: int, first: int | None = None, attack: Attack | None = None, seed: Seed = 0
) -> NDArray[np.int64]:
    """One item's ratings as 1..M. The first is drawn from α unless given; an attack's replace honest ones."""
    ratings = fixed_ratings(length, cascade.levels, first, attack)
    random = generator(seed)
    if cascade.opinion is None:
        _fill(
            ratings,
            offsets_of([length]),
            cascade.alpha[None],
            cascade.beta,
            np.array([cascade.gamma]),
            random,
        )
        return ratings.astype(np.int64)
    drawn = ratings.astype(np.int64)
    reads = random.choice(len(cascade.beta), length, p=cascade.beta) * (random.random(length) < cascade.gamma)
    for i in np.flatnonzero(drawn == 0):
        drawn[i] = 1 + random.choice(cascade.levels, p=cascade.persuaded(drawn[max(i - reads[i], 0) : i]))
    return drawn


def simulate_items(
    lengths: ArrayLike,
    gamma: ArrayLike = 0.3,
    alpha: ArrayLike | None = None,
    beta: ArrayLike | None = None,
    levels: int = 5,
    seed: Seed = 0,
) -> SimulatedItems:
    """Many items under Equation 2. `gamma` and `alpha` are one for all, or one for each item.

    Unless given, each α is drawn around a shop's J-shaped mix of `levels` ratings, and β is Beta(2, 2)-shaped
    over 1..15 reviews read.
    """
    random, sizes = generator(seed), np.asarray(lengths)
    if sizes.ndim != 1 or sizes.dtype.kind not in "iu" or (sizes < 1).any():
        raise InputError("lengths must be a flat list of whole numbers, each at least 1.")
    reading = (
        np.append(0.0, Cascade.beta_shaped(max_reads=14).beta) if beta is None else check_shares("beta", beta)
    )
    opinions = _shop_opinions(len(sizes), levels, random) if alpha is None else np.asarray(alpha, np.float64)
    try:
        strengths = np.broadcast_to(gamma, sizes.shape).astype(np.float64)
        opinions = np.broadcast_to(opinions, (len(sizes), opinions.shape[-1])).copy()
    except ValueError, IndexError:
        raise InputError(
            f"Give one gamma and one alpha, or one of each for all {len(sizes)} items."
        ) from None
    if not ((strengths >= 0) & (strengths <= 1)).all():
        raise InputError(f"gamma must be from 0 to 1; found {strengths.min():g} to {strengths.max():g}.")
    for wrong in opinions[~((opinions >= 0).all(axis=1) & (abs(opinions.sum(axis=1) - 1) <= 1e-6))]:
        check_shares("alpha", wrong)
    offsets = offsets_of(sizes)
    ratings = np.zeros(offsets[-1], np.uint8)
    _fill(ratings, offsets, opinions, reading, strengths, random)
    return SimulatedItems(Histories(ratings - 1, offsets, opinions.shape[1]), opinions, reading, strengths)


def generator(seed: Seed) -> np.random.Generator:
    """The source of random numbers for a seed, or the one given."""
    if not isinstance(seed, np.random.Generator):
        check_whole("seed", seed, 0)
    return np.random.default_rng(seed)


def _shop_opinions(items: int, levels: int, random: np.random.Generator) -> NDArray[np.float64]:
    """Mostly top ratings and a bump at the bottom, tilted by each item's quality."""
    check_whole("levels", levels, MIN_LEVELS, MAX_LEVELS)
    place = np.linspace(-2, 2, levels)
    mix = np.interp(place, np.arange(-2, 3), np.log([0.10, 0.06, 0.10, 0.22, 0.52]))
    weights = np.exp(
        mix + random.normal(0, 0.45, (items, 1)) * place + random.normal(0, 0.3, (items, levels))
    )
    return weights / weights.sum(axis=1, keepdims=True)


def _fill(
    ratings: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    alpha: NDArray[np.float64],
    beta: NDArray[np.float64],
    gamma: NDArray[np.float64],
    random: np.random.Generator,
) -> None:
    """Draw every rating that is still 0, a chunk of random numbers at a time."""
    alpha_below, beta_below = alpha.cumsum(axis=1), beta.cumsum()
    for start in range(0, len(ratings), CHUNK):
        draws = random.random((min(CHUNK, len(ratings) - start), 2))
        item = int(np.searchsorted(offsets, start, side="right")) - 1
        _draw(ratings, offsets, alpha_below, beta_below, gamma, draws, start, item)


@kernel
def _draw(
    ratings: NDArray[np.uint8],
    offsets: NDArray[np.int64],
    alpha_below: NDArray[np.float64],
    beta_below: NDArray[np.float64],
    gamma: NDArray[np.float64],
    draws: NDArray[np.float64],
    start: int,
    item: int,
) -> None:
    """Under Equation 2, a persuaded reviewer copies one of the ratings read, chosen at random."""
    for i in range(start, start + len(draws)):
        if i == offsets[item + 1]:
            item += 1
        if ratings[i]:
            continue
        sway, pick = draws[i - start, 0], draws[i - start, 1]
        reads = 0
        if sway < gamma[item]:
            for n in range(len(beta_below) - 1):
                reads += sway >= gamma[item] * beta_below[n]
            reads = min(reads, i - offsets[item])
        if reads:
            ratings[i] = ratings[i - 1 - int(pick * reads)]
        else:
            level = 1
            for m in range(alpha_below.shape[1] - 1):
                level += pick >= alpha_below[item, m]
            ratings[i] = level

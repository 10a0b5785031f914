"""Ratings drawn from Wang's model, and from worlds that it does not describe, with the truth beside them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.errors import InputError
from persuasion_core.herding.model import Floats, history_divisor, softmax
from persuasion_core.histories import MAX_LEVELS, MIN_LEVELS, Histories, offsets_of
from persuasion_core.jit import kernel

DriftShape = Literal["linear", "walk", "step", "launch"]
_SHAPES = ("linear", "walk", "step", "launch")
_LINEAR, _WALK, _STEP, _LAUNCH = range(4)
_TYPICAL_MIX = (0.10, 0.06, 0.10, 0.22, 0.52)
_CASCADE_READS = 15


@dataclass(frozen=True)
class World:
    """Simulated ratings and what produced them. Scores run from 1 to the number of levels."""

    histories: Histories
    mu: Floats  # before any drift
    intrinsic_score: Floats  # own drift averaged over the item's life; no herding, no common trend
    present_quality: Floats  # the same with the drift as it stands at the last rating


def simulate(
    lengths: ArrayLike,
    mu: ArrayLike,
    theta: ArrayLike | None = None,
    c: float | None = 2.0,
    trend: float = 0.0,
    drift: float = 0.0,
    drift_shape: DriftShape = "linear",
    copying: float = 0.0,
    seed: int | np.random.Generator = 0,
    generosity: Floats | float = 0.0,
) -> World:
    """Draw each item's ratings by Wang (2014), Equation 3, from its row of `mu`.

    The history is counts / (n + c) · (50 + c) / 52, or the paper's raw counts when `c` is None. The logits
    also tilt toward high levels by trend · log(1 + n), and by an item's own drift, whose standard deviation
    over a life is `drift`. With probability `copying` a rating repeats a recent one, as in Xie (2021).
    `generosity` is a further tilt for each rating, from its reviewer. The true scores are then those of a
    normal population of reviewers with the same spread.
    """
    lengths, mu = np.asarray(lengths, np.int64), np.array(mu, np.float64, order="C", ndmin=2)
    n_levels = mu.shape[1]
    theta = np.zeros((n_levels, n_levels)) if theta is None else np.array(theta, np.float64)
    if mu.ndim != 2 or lengths.shape != mu.shape[:1] or not MIN_LEVELS <= n_levels <= MAX_LEVELS:
        raise InputError(
            f"mu needs a row of {MIN_LEVELS} to {MAX_LEVELS} logits for each of the {lengths.size} items; "
            f"its shape is {mu.shape}."
        )
    if theta.shape != (n_levels, n_levels):
        raise InputError(
            f"theta must be {n_levels} by {n_levels}, like the scale; its shape is {theta.shape}."
        )
    if not (np.isfinite(mu).all() and np.isfinite(theta).all() and np.isfinite([trend, drift]).all()):
        raise InputError("mu, theta, trend and drift must be finite numbers.")
    if lengths.min(initial=1) < 1:
        raise InputError(f"Every item needs at least one rating; found a length of {lengths.min()}.")
    if c is not None and not 0 < c < np.inf:
        raise InputError(f"c must be above 0, or None for raw counts; found {c}.")
    if not 0 <= copying <= 1:
        raise InputError(f"copying is a probability, from 0 to 1; found {copying}.")
    if drift_shape not in _SHAPES:
        raise InputError(f"Unknown drift shape {drift_shape!r}. Choose from {', '.join(_SHAPES)}.")
    offsets = offsets_of(lengths)
    levels, own_tilt = np.empty(offsets[-1], np.uint8), np.zeros((2, len(lengths)))
    if np.shape(generosity) not in ((), levels.shape) or not np.isfinite(generosity).all():
        raise InputError(f"generosity needs a finite number for each of the {len(levels):,} ratings.")
    tilts = np.full(len(levels), generosity, np.float64)
    common_tilt = trend * np.log1p(np.arange(lengths.max(initial=0)))
    _draw(
        np.random.default_rng(seed), offsets, mu, np.ascontiguousarray(theta.T), history_divisor(c),
        common_tilt, tilts, float(drift), _SHAPES.index(drift_shape), float(copying), levels, own_tilt,
    )  # fmt: skip
    values = np.arange(1.0, n_levels + 1)
    people, shares = np.polynomial.hermite_e.hermegauss(7 if tilts.any() else 1)
    people, shares = people * np.sqrt(tilts @ tilts / max(len(tilts), 1)), shares / shares.sum()
    average, present = (
        shares @ np.array([softmax(mu + np.outer(tilt + person, values)) @ values for person in people])
        for tilt in own_tilt
    )
    return World(Histories(levels, offsets, n_levels), mu, average, present)


def typical_lengths(n_items: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """From 30 to 2,000 ratings an item, with a heavy tail."""
    return np.minimum(2000, 30 * (1 + rng.pareto(1.5, n_items))).astype(np.int64)


def sparse_lengths(n_items: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """A shop's long tail: a median of three ratings an item, and a mean near twelve."""
    return np.minimum(5000, 1 + 3 * rng.pareto(1.2, n_items)).astype(np.int64)


def typical_mu(n_items: int, rng: np.random.Generator, n_levels: int = 5) -> Floats:
    """Logits around the J shape of shop ratings, with a spread of quality between items."""
    mix = np.interp(np.linspace(0, 4, n_levels), range(5), _TYPICAL_MIX)
    quality = np.outer(rng.normal(0, 0.45, n_items), np.linspace(-2, 2, n_levels))
    return np.log(mix) + quality + rng.normal(0, 0.3, (n_items, n_levels))


def typical_theta(n_levels: int = 5) -> Floats:
    """Each level invites itself, and high ratings invite high ones. Its strength is 0.79 on five levels."""
    tilt = np.linspace(-2, 2, n_levels)
    return 0.8 * np.eye(n_levels) + 0.075 * np.outer(tilt, tilt)


Lengths = Callable[[int, np.random.Generator], NDArray[np.int64]]
WORLDS: dict[str, tuple[int, Lengths, dict]] = {
    "independent": (3000, typical_lengths, {}),
    "herding": (3000, typical_lengths, {"theta": typical_theta()}),
    "decline": (3000, typical_lengths, {"trend": -0.07}),
    "drift": (3000, typical_lengths, {"drift": 0.3}),
    "herding_and_drift": (3000, typical_lengths, {"theta": typical_theta(), "drift": 0.3}),
    "random_walk": (3000, typical_lengths, {"drift": 0.3, "drift_shape": "walk"}),
    "step_change": (3000, typical_lengths, {"drift": 0.3, "drift_shape": "step"}),
    "cascade": (3000, typical_lengths, {"copying": 0.3}),
    "raw_counts": (3000, typical_lengths, {"theta": 0.01 * typical_theta(), "c": None}),
    "launch": (20_000, typical_lengths, {"drift": 0.5, "drift_shape": "launch"}),
    "sparse": (50_000, sparse_lengths, {}),
    "sparse_herding": (50_000, sparse_lengths, {"theta": typical_theta()}),
}


def world(name: str, seed: int = 0, n_items: int | None = None) -> World:
    """One of the five-level `WORLDS`, at its usual size unless `n_items` is given."""
    if name not in WORLDS:
        raise InputError(f"Unknown world {name!r}. Choose from {', '.join(WORLDS)}.")
    usual_size, lengths, forces = WORLDS[name]
    n_items = usual_size if n_items is None else n_items
    rng = np.random.default_rng(seed)
    return simulate(lengths(n_items, rng), typical_mu(n_items, rng), seed=rng, **forces)


@kernel
def _draw(
    rng: np.random.Generator,
    offsets: NDArray[np.int64],
    mu: Floats,
    effect_of: Floats,
    divisor: tuple[float, float],
    common_tilt: Floats,
    generosity: Floats,
    drift: float,
    shape: int,
    copying: float,
    levels: NDArray[np.uint8],
    own_tilt: Floats,
) -> None:
    """Fill `levels`, and `own_tilt` with each item's mean and last drift."""
    n_levels = mu.shape[1]
    pull, weights = np.empty(n_levels), np.empty(n_levels)
    for item in range(len(mu)):
        start, length = offsets[item], offsets[item + 1] - offsets[item]
        size, moment, tilt = drift * rng.standard_normal(), rng.random() * length, 0.0
        for k in range(n_levels):
            pull[k] = 0.0
        for n in range(length):
            if shape == _LINEAR:
                tilt = size * n / length
            elif shape == _WALK:
                tilt += drift * rng.standard_normal() / np.sqrt(length)
            elif shape == _STEP:
                tilt = size if n >= moment else 0.0
            else:
                tilt = size * np.exp(-n / 5)
            own_tilt[0, item] += tilt / length
            scale, top, total = 1 / (divisor[0] * n + divisor[1]), -np.inf, 0.0
            for k in range(n_levels):
                weights[k] = (
                    mu[item, k] + pull[k] * scale + (tilt + common_tilt[n] + generosity[start + n]) * k
                )
                top = max(top, weights[k])
            for k in range(n_levels):
                total += np.exp(weights[k] - top)
                weights[k] = total
            draw, level = rng.random() * total, 0
            for k in range(n_levels - 1):
                level += draw >= weights[k]
            if copying > 0 and n > 0 and rng.random() < copying:
                read = min(n, 1 + int(rng.random() * _CASCADE_READS))
                level = int(levels[start + n - 1 - int(rng.random() * read)])
            levels[start + n] = level
            for k in range(n_levels):
                pull[k] += effect_of[level, k]
        own_tilt[1, item] = tilt

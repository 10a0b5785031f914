"""A cascade's true parameters and the attacks on it, checked once for simulation and theory alike."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from persuasion_core.errors import InputError
from persuasion_core.histories import MAX_LEVELS, MIN_LEVELS

# θ of Assumption 2: from the ratings read (1..M, oldest first, at least one) to the chance of each level.
Opinion = Callable[[NDArray[np.int64]], ArrayLike]


@dataclass(frozen=True, eq=False, init=False)
class Cascade:
    """α over levels 1..M, β over 0..N reviews read, and γ (Xie 2021, Section 2.2).

    `opinion` replaces Equation 2 as the persuaded opinion.
    """

    alpha: NDArray[np.float64]
    beta: NDArray[np.float64]
    gamma: float
    opinion: Opinion | None

    def __init__(
        self, alpha: ArrayLike, beta: ArrayLike, gamma: float, opinion: Opinion | None = None
    ) -> None:
        if not (isinstance(gamma, Real) and 0 <= gamma <= 1):
            raise InputError(f"gamma must be a number from 0 to 1; found {gamma!r}.")
        object.__setattr__(self, "alpha", check_shares("alpha", alpha))
        object.__setattr__(self, "beta", check_shares("beta", beta))
        object.__setattr__(self, "gamma", float(gamma))
        object.__setattr__(self, "opinion", opinion)
        check_whole("The length of alpha", self.levels, MIN_LEVELS, MAX_LEVELS)
        check_whole("The length of beta (0..N reviews read)", len(self.beta), 2)

    @classmethod
    def beta_shaped(
        cls,
        gamma: float = 0.9,
        quality: tuple[float, float] = (2, 2),
        reading: tuple[float, float] = (2, 2),
        levels: int = 5,
        max_reads: int = 50,
    ) -> Self:
        """α and β cut from Beta(a, b) densities. The defaults are those of Xie 2021, Section 5."""
        check_whole("levels", levels, MIN_LEVELS, MAX_LEVELS)
        check_whole("max_reads", max_reads, 1)
        return cls(beta_shares(*quality, levels), beta_shares(*reading, max_reads + 1), gamma)

    @property
    def levels(self) -> int:
        """M."""
        return len(self.alpha)

    @property
    def max_reads(self) -> int:
        """N."""
        return len(self.beta) - 1

    def persuaded(self, read: NDArray[np.int64]) -> NDArray[np.float64]:
        """θ after reading these ratings: Equation 2 or `opinion`, and α after reading none."""
        if len(read) == 0:
            return self.alpha
        if self.opinion is None:
            return np.bincount(read - 1, minlength=self.levels) / len(read)
        shares = check_shares("The persuaded opinion", self.opinion(read.copy()))
        if len(shares) != self.levels:
            raise InputError(f"The persuaded opinion has {len(shares)} levels, but alpha has {self.levels}.")
        return shares


@dataclass(frozen=True)
class Attack:
    """The (L, F)-misbehaviour of Xie 2021, Definition 5: `ratings` take these `positions`, counted from 1."""

    positions: tuple[int, ...]
    ratings: tuple[int, ...]

    def __post_init__(self) -> None:
        if not len(set(self.positions)) == len(self.positions) == len(self.ratings):
            raise InputError("An attack needs one rating for each position, and no position twice.")
        for position in self.positions:
            check_whole("An attack's position", position, 1)

    @classmethod
    def burst(cls, length: int, rating: int, start: int) -> Self:
        """The (L, m, k)-misbehaviour: `length` equal ratings in a row from position `start`."""
        check_whole("An attack's length", length, 0)
        check_whole("An attack's start", start, 1)
        return cls(tuple(range(start, start + length)), (rating,) * length)


def fixed_ratings(length: int, levels: int, first: int | None, attack: Attack | None) -> NDArray[np.uint8]:
    """`length` ratings, of which the chosen first one and the attack's are filled in and the rest are 0."""
    check_whole("The number of ratings", length, 1)
    fixed = np.zeros(length, np.uint8)
    if first is not None:
        check_whole("The first rating", first, 1, levels)
        fixed[0] = first
    for position, rating in zip(attack.positions, attack.ratings, strict=True) if attack else ():
        check_whole("An injected rating", rating, 1, levels)
        check_whole("An attack's position", position, 1, length)
        fixed[position - 1] = rating
    return fixed


def beta_shares(a: float, b: float, size: int) -> NDArray[np.float64]:
    """The Beta(a, b) density at `size` even steps inside (0, 1), scaled to sum to 1 (Section 5.1)."""
    check_between("Beta's a", a, 0)
    check_between("Beta's b", b, 0)
    x = np.arange(1, size + 1) / (size + 1)
    logs = (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)
    density = np.exp(logs - logs.max())
    return density / density.sum()


def check_shares(name: str, values: ArrayLike) -> NDArray[np.float64]:
    """The values as a probability vector."""
    shares = np.asarray(values)
    if shares.ndim != 1 or shares.dtype.kind not in "iuf" or not (shares >= 0).all():
        raise InputError(f"{name} must be a flat list of shares, none negative; found {values!r}.")
    if abs(shares.sum() - 1) > 1e-6:
        raise InputError(f"{name} must sum to 1, but sums to {shares.sum():.6g}. Divide it by its sum.")
    return shares / shares.sum()


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if not (isinstance(value, int | np.integer) and least <= value <= most):
        allowed = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
        raise InputError(f"{name} must be a whole number {allowed}; found {value!r}.")


def check_between(name: str, value: object, low: float, high: float = math.inf) -> None:
    """Refuse anything but a number strictly between `low` and `high`."""
    if not (isinstance(value, Real) and low < float(value) < high):
        allowed = f"above {low}" if high == math.inf else f"above {low} and below {high}"
        raise InputError(f"{name} must be a number {allowed}; found {value!r}.")

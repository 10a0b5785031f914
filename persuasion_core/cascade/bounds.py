"""The error bounds of Xie 2021, Section 3.3. The paper leaves the norm open; here it is Euclidean."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from persuasion_core.cascade.chain import MarkovChain, check_size
from persuasion_core.cascade.parameters import Cascade, check_between
from persuasion_core.errors import InputError

Floats = NDArray[np.float64]
MOST_STATES = 1024
MOST_STEPS = 100


class PersuasionBounds(NamedTuple):
    """Each bound, followed by the true value of what it bounds."""

    steady_state_bound: float  # Theorem 3
    steady_state_error: float
    opinion_bound: float  # Corollary 2
    opinion_error: float
    score_bound: float  # Corollary 3
    score_error: float


class ApproximationBounds(NamedTuple):
    """After `ratings` ratings, both errors are within their bounds with probability 1 − δ."""

    ratings: int  # Theorem 4
    opinion_bound: float
    score_bound: float  # Corollary 4
    pseudo_spectral_gap: float
    distance: float


def persuasion_bounds(cascade: Cascade) -> PersuasionBounds:
    """How far persuasion can move the steady state, the long-run opinion and its average score."""
    chain, unswayed_chain = _chain(cascade), MarkovChain(replace(cascade, gamma=0.0, opinion=None))
    swayed, unswayed = _recurrent(chain), _recurrent(unswayed_chain)
    norm, identity = partial(np.linalg.norm, ord=2), np.eye(len(swayed))
    # A matrix and its transpose have the same norm, which folds the theorem's five terms into two.
    error, inverse = (
        norm(swayed - unswayed),
        1 / np.linalg.eigvalsh((swayed - identity) @ (swayed - identity).T + 1)[0],
    )
    bound = inverse * (2 * error * norm(unswayed - identity) + 3 * error**2)

    pi = cascade.alpha[np.array(chain.states[chain.recurrent]) - 1].prod(axis=1)  # Corollary 1
    levels, miss = np.arange(1, cascade.levels + 1), chain.long_run_opinion - cascade.alpha
    opinion_bound = bound * norm(pi) * math.sqrt((len(chain.states) - 1) / cascade.levels)  # the root is ‖W‖
    return PersuasionBounds(
        steady_state_bound=float(bound),
        steady_state_error=float(norm(chain.steady_state[chain.recurrent] - pi) / norm(pi)),
        opinion_bound=float(opinion_bound),
        opinion_error=float(norm(miss)),
        score_bound=float(opinion_bound * norm(levels)),
        score_error=float(abs(miss @ levels)),
    )


def approximation_bounds(
    cascade: Cascade, epsilon: float = 0.05, delta: float = 0.05, start: Sequence[int] = ()
) -> ApproximationBounds:
    """The ratings that Equation 7 asks for, to have every level's share within ε with probability 1 − δ.

    `start` holds given ratings, such as a chosen first one or an attack. The count includes them.
    """
    check_between("epsilon", epsilon, 1e-9)
    check_between("delta", delta, 0, 1)
    chain = _chain(cascade)
    pi = chain.steady_state[chain.recurrent]
    if pi.min() < 1e-14:
        raise InputError(
            f"Theorem 4 divides by each state's chance, and one is {pi.min():.0e}. Use fewer reads."
        )
    distance = math.sqrt((chain.first_full_state(start) ** 2 / pi).sum())
    gap = _pseudo_spectral_gap(_recurrent(chain), pi)
    ratings = (16 * (1 + 1 / gap) + 40 * epsilon) / (epsilon**2 * gap)
    ratings *= math.log(math.sqrt(2) * cascade.levels * distance / delta)
    opinion_bound = epsilon * math.sqrt(cascade.levels)
    score_bound = opinion_bound * math.hypot(*range(1, cascade.levels + 1))
    given = max(cascade.max_reads, len(start))
    return ApproximationBounds(math.ceil(ratings) + given, opinion_bound, score_bound, gap, distance)


def _chain(cascade: Cascade) -> MarkovChain:
    check_size(cascade, MOST_STATES, "The bound")
    if cascade.alpha.min() == 0 or cascade.gamma == 1:
        raise InputError("The bounds need gamma below 1 and every share of alpha above 0 (Assumption 3).")
    return MarkovChain(cascade)


def _recurrent(chain: MarkovChain) -> Floats:
    return chain.transitions[chain.recurrent, chain.recurrent].toarray()


def _pseudo_spectral_gap(transitions: Floats, pi: Floats) -> float:
    """The largest gap(P*ᵏPᵏ) / k. Stopping at `MOST_STEPS` can only understate it, so the bound holds."""
    root = np.sqrt(pi)
    step = root[:, None] * transitions / root - np.outer(root, root)
    power, best = step, 0.0
    for k in range(1, MOST_STEPS + 1):
        if best * k >= 1:
            break
        best = max(best, (1 - np.linalg.eigvalsh(power.T @ power)[-1]) / k)
        power = power @ step
    return float(best)

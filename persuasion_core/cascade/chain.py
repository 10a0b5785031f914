"""The Markov chain whose state is the latest N ratings (Xie 2021, Sections 3.1 and 3.2)."""

import itertools
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, gmres

from persuasion_core.cascade.parameters import Cascade, check_whole
from persuasion_core.errors import InputError

Floats = NDArray[np.float64]
MOST_STATES = 100_000


class MarkovChain:
    """The chain (S, P). `states` lists the transient states, shortest first, and then the recurrent ones.

    A state is a tuple of ratings, oldest first, without the paper's leading zeros.
    """

    def __init__(self, cascade: Cascade) -> None:
        levels, reads = cascade.levels, cascade.max_reads
        check_size(cascade, MOST_STATES, "The chain")
        self.cascade = cascade
        ratings = range(1, levels + 1)
        self.states = [state for n in range(reads + 1) for state in itertools.product(ratings, repeat=n)]
        firsts = np.append(0, np.cumsum(levels ** np.arange(reads + 1)))
        self.recurrent = slice(int(firsts[reads]), None)

        # Among the states of one length, a state's place is its ratings read as a number in base M.
        lengths = np.repeat(np.arange(reads + 1), np.diff(firsts))
        codes = np.arange(len(lengths)) - firsts[lengths]
        theta = np.array([cascade.persuaded(np.array(state, np.int64)) for state in self.states])
        self.next_rating = np.tile((1 - cascade.gamma) * cascade.alpha, (len(lengths), 1))
        for n, share in enumerate(cascade.beta):
            read = np.minimum(lengths, n)
            self.next_rating += cascade.gamma * share * theta[firsts[read] + codes % levels**read]
        longer = np.minimum(lengths + 1, reads)
        neighbours = (firsts[longer] + codes * levels % levels**longer)[:, None] + np.arange(levels)
        rows = np.arange(len(lengths) + 1) * levels
        self.transitions = sparse.csr_array(
            (self.next_rating.flatten(), neighbours.ravel(), rows), shape=(len(lengths),) * 2
        )

    @cached_property
    def steady_state(self) -> Floats:
        """π over `states` (Theorem 2)."""
        if self.cascade.gamma == 1:
            raise InputError("At gamma = 1 the first rating can decide all others. Choose a gamma below 1.")
        backward = self.transitions[self.recurrent, self.recurrent].T
        even = np.full(backward.shape[0], 1 / backward.shape[0])
        # Equation 4 as one square system. Eliminating would fill the sparse matrix in.
        system = LinearOperator(backward.shape, lambda pi: pi - backward @ pi + even * pi.sum(), dtype=float)
        pi = even
        for _ in range(3):  # each round gains at least five digits, whatever SciPy calls its tolerance
            pi = pi + gmres(system, even - system @ pi, atol=1e-17, restart=100, maxiter=20)[0]
        if abs(pi - backward @ pi).sum() > 1e-10:
            raise InputError(
                f"At gamma = {self.cascade.gamma} the chain mixes too slowly to solve. Lower it."
            )
        pi = np.maximum(pi, 0)
        return np.append(np.zeros(self.recurrent.start), pi / pi.sum())

    @property
    def long_run_opinion(self) -> Floats:
        """πW, to which the empirical opinion converges (Theorem 1). Under Equation 2 it is α."""
        return self.steady_state[self.recurrent].reshape(-1, self.cascade.levels).sum(axis=0)

    def first_full_state(self, start: Sequence[int] = ()) -> Floats:
        """π₀ over the recurrent states: the law of the first N ratings, if they begin with `start`.

        Of a longer `start`, such as a history that ends in an attack, the last N ratings are the state.
        """
        for rating in start:
            check_whole("A rating", rating, 1, self.cascade.levels)
        state = tuple(start)[-self.cascade.max_reads :]
        law = np.zeros(len(self.states))
        law[self.states.index(state)] = 1
        for _ in range(self.cascade.max_reads - len(state)):
            law = law @ self.transitions
        return law[self.recurrent]


def check_size(cascade: Cascade, most: int, what: str) -> None:
    """Refuse a cascade with more than `most` recurrent states."""
    largest = math.floor(math.log(most + 0.5, cascade.levels))
    if cascade.max_reads > largest:
        raise InputError(
            f"{what} would need {cascade.levels}^{cascade.max_reads} states, and the limit is {most:,}. "
            f"Use at most {largest} reads, or `persuasion_core.cascade.answers`, which is exact for any N."
        )

"""`fit_cascade` against SciPy's SLSQP with exact gradients, on real items of 1,000 ratings or more."""

import json
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.real_data import real_histories
from persuasion_core.cascade.fit import fit_cascade


def agreement(ratings: NDArray[np.uint8], max_reads: int) -> NDArray[np.float64]:
    """t[i, n] from its definition, for every rating but the first and n from 1."""
    seen = np.cumsum(np.append(0, ratings)[:, None] == np.arange(1, ratings.max() + 1), axis=0)
    before, level = np.arange(1, len(ratings))[:, None], ratings[1:, None] - 1
    read = np.minimum(before, np.arange(1, max_reads + 1))
    return (seen[before, level] - seen[before - read, level]) / read


def slsqp(ratings: NDArray[np.uint8], t: NDArray[np.float64], levels: int) -> float:
    """The log-likelihood that SLSQP reaches on the paper's problem in (α, β, γ), given the first rating."""
    level, reads = ratings[1:].astype(np.intp) - 1, t.shape[1] + 1

    def loss(z: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        own, beta, gamma = z[level], z[levels:-1], z[-1]
        persuaded = beta[0] * own + t @ beta[1:]
        p = np.maximum(gamma * persuaded + (1 - gamma) * own, 1e-300)
        weight = 1 / p
        by_alpha = (1 - gamma + gamma * beta[0]) * np.bincount(level, weight, levels)
        by_rest = [gamma * own @ weight], gamma * (weight @ t), [(persuaded - own) @ weight]
        return -np.log(p).sum(), -np.concatenate((by_alpha, *by_rest))

    sums = np.zeros((2, levels + reads + 1))
    sums[0, :levels] = sums[1, levels:-1] = 1
    start = np.concatenate((np.full(levels, 1 / levels), np.full(reads, 1 / reads), [0.5]))
    z = minimize(
        loss,
        start,
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * len(start),
        constraints={"type": "eq", "fun": lambda z: sums @ z - 1, "jac": lambda _: sums},
        options={"ftol": 1e-11, "maxiter": 1000},
    ).x
    # SLSQP may stop just outside the constraints, where the likelihood is higher than any real one.
    z[:-1] /= (sums @ z @ sums)[:-1]
    return -loss(z)[0]


def measure(max_reads: int = 15) -> dict[str, float]:
    """Both solvers' CPU seconds over all the items, and the most by which `fit_cascade` is less likely."""
    ours = theirs = 0.0
    shortfalls = []
    for histories in map(real_histories, ("tripadvisor", "imdb")):
        for item in np.flatnonzero(histories.lengths >= 1000).tolist():
            ratings, levels = histories.ratings(item), histories.n_levels
            fit, seconds = _best_time(partial(fit_cascade, ratings, levels, max_reads))
            ours += seconds
            likelihood, seconds = _best_time(partial(slsqp, ratings, agreement(ratings, max_reads), levels))
            theirs += seconds
            shortfalls.append(likelihood - fit.log_likelihood)
    return {
        "items": len(shortfalls),
        "fit_cascade_seconds": ours,
        "slsqp_seconds": theirs,
        "ratio": theirs / ours,
        "worst_likelihood_shortfall": float(max(shortfalls)),
    }


def _best_time[Result](work: Callable[[], Result]) -> tuple[Result, float]:
    """The quickest of three runs, which leaves out compiling."""
    times = []
    for _ in range(3):
        start = time.process_time()
        result = work()
        times.append(time.process_time() - start)
    return result, min(times)


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))

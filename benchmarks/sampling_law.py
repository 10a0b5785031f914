"""python -m benchmarks.sampling_law [SEED]: fit the constants of `cascade/sampling.py`."""

import sys
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.stats import logistic

from persuasion_core.cascade.fit import fit_histories, fittable
from persuasion_core.cascade.parameters import beta_shares
from persuasion_core.cascade.sampling import FITTED, Constants, Floats, Sampling
from persuasion_core.cascade.simulate import simulate_items

MAX_READS, LEVELS = (1, 5, 15, 30, 50), (2, 5, 10)
READING = ((1, 4), (2, 2), (4, 1))  # Beta shapes: people read few reviews, some, or nearly all
SHORTEST, LONGEST = 20, 4000


class Trial(NamedTuple):
    """Simulated items of one kind, with their true and fitted γ."""

    sampling: Sampling
    true: Floats
    fitted: Floats


def trials(items: int, seed: int) -> list[Trial]:
    """So many items for each N, scale and habit of reading. Small γ is the commonest, as in real ratings."""
    random, found = np.random.default_rng(seed), []
    for most, levels, reading in product(MAX_READS, LEVELS, READING):
        lengths = np.rint(np.exp(random.uniform(np.log(SHORTEST), np.log(LONGEST), items))).astype(int)
        beta = np.append(0, beta_shares(*reading, most))
        drawn = simulate_items(lengths, 0.9 * random.random(items) ** 2, None, beta, levels, random)
        counts = drawn.histories.counts()
        usable = fittable(counts, SHORTEST)
        sampling = Sampling.of(counts[usable], float(beta @ np.arange(most + 1)), most)
        fitted = fit_histories(drawn.histories, usable, most).gamma
        found.append(Trial(sampling, drawn.gamma[usable, None], fitted[:, None]))
    return found


def misfit(constants: Constants, found: list[Trial]) -> float:
    """The mean negative log-likelihood of the fits, under the logistic law cut off at 0."""
    parts = []
    for sampling, true, fitted in found:
        law = sampling.law(true, constants)
        parts.append(np.where(fitted > 0, logistic.logpdf(fitted, *law), logistic.logcdf(0, *law)))
    return float(-np.concatenate(parts).mean())


def fit(found: list[Trial]) -> Constants:
    """The best constants, from a start that knows nothing of them."""
    size = len(FITTED)
    bounds = [(1e-3, 1 if name == "calming" else 10) for name in Constants._fields]
    best = minimize(lambda values: misfit(Constants(*values), found), np.full(size, 0.5), bounds=bounds)
    return Constants(*best.x.round(3).tolist())


if __name__ == "__main__":
    simulated = trials(1000, int(sys.argv[1]) if sys.argv[1:] else 0)
    for label, values in (("In use", FITTED), ("Fitted", fit(simulated))):
        print(f"{label}: {values}, misfit {misfit(values, simulated):.4f}")

"""The paper's herding estimator against scikit-learn's multinomial regression with item dummies."""

import json
import time

import numpy as np
from scipy import sparse
from scipy.special import log_softmax
from sklearn.linear_model import LogisticRegression

from benchmarks.real_data import real_histories
from persuasion_core.herding.model import Floats
from persuasion_core.herding.paper import fit_paper
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.histories import Histories

RIDGE = HerdingSettings().ridge


def design(histories: Histories) -> sparse.csr_matrix:
    """A row for each rating: the counts of the earlier ones, then a dummy for each item."""
    item = np.repeat(np.arange(len(histories)), histories.lengths)
    chosen = np.eye(histories.n_levels)[histories.levels]
    earlier = chosen.cumsum(axis=0) - chosen
    earlier -= earlier[histories.offsets[:-1]][item]
    return sparse.hstack([earlier, sparse.identity(len(histories), format="csr")[item]], format="csr")


def objective(histories: Histories, coefficients: Floats) -> float:
    """Minus the log-likelihood plus the ridge, for [θ | μᵀ]. Both solvers are judged by this one function."""
    log_chances = log_softmax(design(histories) @ coefficients.T, axis=1)
    loss = -log_chances[np.arange(len(log_chances)), histories.levels].sum()
    return float(loss + RIDGE / 2 * np.sum(coefficients**2))


def regression(solver: str = "newton-cg", tol: float = 1e-4) -> LogisticRegression:
    """The same objective. The default solver, L-BFGS, stalls far from the optimum on raw counts."""
    return LogisticRegression(alpha=RIDGE, fit_intercept=False, solver=solver, tol=tol, max_iter=1000)


def measure() -> dict[str, float]:
    """CPU seconds and objectives on TripAdvisor. scikit-learn's design matrix is built outside its timing."""
    histories = real_histories("tripadvisor")
    times = []
    for _ in range(4):  # The first may compile.
        start = time.process_time()
        fit = fit_paper(histories, RIDGE)
        times.append(time.process_time() - start)
    matrix = design(histories)
    start = time.process_time()
    coefficients = regression().fit(matrix, histories.levels).coef_
    theirs = time.process_time() - start
    return {
        "fit_paper_seconds": min(times),
        "sklearn_seconds": theirs,
        "ratio": theirs / min(times),
        "fit_paper_objective": objective(histories, np.hstack([fit.theta, fit.mu.T])),
        "sklearn_objective": objective(histories, coefficients),
    }


if __name__ == "__main__":
    print(json.dumps(measure(), indent=2))

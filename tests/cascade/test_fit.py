import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls

from benchmarks.cascade_kernels import agreement, slsqp
from persuasion_core.cascade.fit import fit_cascade, fit_histories
from persuasion_core.cascade.parameters import Cascade
from persuasion_core.cascade.quadratic import solve_step
from persuasion_core.cascade.simulate import simulate
from persuasion_core.cascade.solver import BLOCK
from persuasion_core.errors import InputError
from persuasion_core.histories import Histories


def naive_agreement(ratings, reads):
    return np.array(
        [
            [np.mean(ratings[max(i - n, 0) : i] == ratings[i]) for n in range(1, reads + 1)]
            for i in range(1, len(ratings))
        ]
    )


def check_optimal(ratings, levels, reads, t):
    """The likelihood and the certificate, recomputed from the returned parameters alone."""
    fit = fit_cascade(ratings, levels, reads)
    columns = np.column_stack((np.eye(levels)[ratings[1:] - 1], t))
    p = columns @ np.append((1 - fit.gamma) * fit.alpha, fit.gamma * fit.beta[1:])
    assert fit.log_likelihood == pytest.approx(np.log(p).sum(), abs=1e-7)
    assert fit.optimality_gap == pytest.approx((columns.T @ (1 / p)).max() - len(p), abs=1e-7)
    assert 0 <= fit.optimality_gap <= 1e-6
    assert (fit.alpha.sum(), fit.beta.sum(), fit.beta[0]) == pytest.approx((1, 1, 0))
    assert min(fit.alpha.min(), fit.beta.min(), fit.gamma) >= 0


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 8)), min_size=2, max_size=25),
    st.integers(2, 10),
    st.sampled_from([1, 2, 15, 50]),
)
def test_any_history_is_fitted_to_its_optimum(runs, levels, reads):
    ratings = np.concatenate([[level % levels + 1] * length for level, length in runs])
    check_optimal(ratings, levels, reads, naive_agreement(ratings, reads))


@pytest.mark.parametrize("length", [BLOCK + 1, BLOCK + 2, 3 * BLOCK + 70])
def test_blocks_join_without_a_seam(length):
    ratings = simulate(Cascade.beta_shaped(0.6), length, seed=length)
    check_optimal(ratings, 5, 50, agreement(ratings, 50))


@pytest.mark.parametrize(("levels", "reads", "gamma"), [(2, 3, 0.0), (5, 15, 0.3), (10, 50, 0.8)])
def test_an_outside_solver_finds_the_same_likelihood(levels, reads, gamma):
    ratings = simulate(Cascade.beta_shaped(gamma, levels=levels, max_reads=reads), 300, seed=1)
    t = agreement(ratings, reads)
    np.testing.assert_allclose(t, naive_agreement(ratings, reads))
    advantage = fit_cascade(ratings, levels, reads).log_likelihood - slsqp(ratings, t, levels)
    assert -1e-6 <= advantage < 1e-3


def test_a_million_ratings_give_back_the_identified_parameters():
    cascade = Cascade([0.1, 0.1, 0.2, 0.2, 0.4], [0.2, 0.4, 0, 0, 0.4], 0.5)
    fit = fit_cascade(simulate(cascade, 1_000_000), max_reads=6)
    assert fit.gamma == pytest.approx(0.4, abs=0.005)
    np.testing.assert_allclose(fit.beta, [0, 0.5, 0, 0, 0.5, 0, 0], atol=0.02)
    np.testing.assert_allclose(fit.alpha, cascade.alpha, atol=0.005)
    assert fit.optimality_gap <= 1e-6
    assert (fit.mean_reads, fit.score(), fit.score("majority")) == pytest.approx((2.5, 3.7, 5), abs=0.04)


@pytest.mark.parametrize("ratings", [[4], [4, 4], [4.0] * 500])
def test_one_distinct_rating_shows_no_persuasion(ratings):
    fit = fit_cascade(ratings)
    assert (fit.gamma, fit.log_likelihood, fit.optimality_gap) == pytest.approx((0, 0, 0))
    assert fit.alpha.tolist() == [0, 0, 0, 1, 0]
    assert fit.mean_reads == pytest.approx(8)


def test_read_only_and_strided_ratings_are_accepted():
    ratings = simulate(Cascade.beta_shaped(0.5), 200).astype(np.uint8)
    ratings.flags.writeable = False
    batch = fit_histories(Histories.of([[1, 2], ratings[::2]]), np.array([1]), 15)
    assert fit_cascade(ratings[::2]).gamma == batch.gamma[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([],), "at least one rating"),
        ((3,), "flat list"),
        (([[1, 2], [3]],), "flat list"),
        (([1, 0],), "found 0"),
        (([1, 6],), "found 6"),
        (([1, 257],), "found 257"),
        (([1, 2.5],), "found 2.5"),
        (([1, np.nan],), "found nan"),
        ((["1", "2"],), "whole numbers"),
        (([1, 2], 12), "levels must be a whole number from 2 to 11"),
        (([1, 2], 5, 51), "max_reads must be a whole number from 1 to 50"),
        (([1, 2], 5, 1.5), "found 1.5"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        fit_cascade(*arguments)


@pytest.mark.parametrize("seed", range(10))
def test_the_quadratic_step_matches_non_negative_least_squares(seed):
    random = np.random.default_rng(seed)
    design, target = random.normal(size=(30, 8)), random.normal(size=30)
    state = np.zeros((4, 8))
    state[0] = random.random(8) * (random.random(8) < 0.5)
    solve_step(np.column_stack((design.T @ design, design.T @ (design @ state[0] - target))), 8, state)
    np.testing.assert_allclose(state[0] + state[1], nnls(design, target)[0], atol=1e-7)

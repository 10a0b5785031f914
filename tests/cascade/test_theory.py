import numpy as np
import pytest

from persuasion_core.cascade import answers
from persuasion_core.cascade.bounds import approximation_bounds, persuasion_bounds
from persuasion_core.cascade.chain import MarkovChain
from persuasion_core.cascade.exact import autocorrelations, copy_chances
from persuasion_core.cascade.parameters import Attack, Cascade
from persuasion_core.cascade.simulate import simulate, simulate_items
from persuasion_core.errors import InputError

ALPHA, BETA, LEVELS = [0.2, 0.3, 0.5], [0.1, 0.2, 0.3, 0.4], np.arange(1, 4)
SMALL = Cascade(ALPHA, BETA, 0.7)
GLOOMY = Cascade(ALPHA, BETA, 0.7, lambda read: np.eye(3)[read.min() - 1])


@pytest.mark.parametrize("cascade", [SMALL, GLOOMY])
def test_transitions_follow_the_papers_formula(cascade):
    chain = MarkovChain(cascade)
    assert len(chain.states) == (3**4 - 1) // 2
    expected = np.zeros((40, 40))
    for row, state in enumerate(chain.states):
        theta = [cascade.persuaded(np.array(state[-n:] if n else (), int)) for n in range(4)]
        law = 0.7 * (cascade.beta @ theta) + 0.3 * cascade.alpha
        expected[row, [chain.states.index((*state, m)[-3:]) for m in LEVELS]] = law
    np.testing.assert_allclose(chain.transitions.toarray(), expected)
    np.testing.assert_allclose(chain.steady_state, np.linalg.matrix_power(expected, 4096)[0], atol=1e-11)


@pytest.mark.parametrize("gamma", [0, 0.5, 0.9999])
def test_under_equation_2_the_long_run_opinion_is_alpha(gamma):
    cascade = Cascade.beta_shaped(gamma, quality=(6, 2), max_reads=5)
    np.testing.assert_allclose(MarkovChain(cascade).long_run_opinion, cascade.alpha, atol=1e-9)


def test_another_opinion_moves_the_long_run_in_chain_and_simulation_alike():
    opinion = MarkovChain(GLOOMY).long_run_opinion
    assert opinion[0] > ALPHA[0] + 0.1
    np.testing.assert_allclose(np.bincount(simulate(GLOOMY, 20_000))[1:] / 20_000, opinion, atol=0.025)


def test_the_simulator_draws_from_the_chains_laws():
    chain = MarkovChain(SMALL)
    starts = simulate_items([3] * 200_000, 0.7, ALPHA, BETA).histories.levels.reshape(-1, 3)
    np.testing.assert_allclose(
        np.bincount(starts @ [9, 3, 1]) / 200_000, chain.first_full_state(), atol=0.003
    )
    windows = np.lib.stride_tricks.sliding_window_view(simulate(SMALL, 1_500_000) - 1, 3)
    steady = chain.steady_state[chain.recurrent]
    np.testing.assert_allclose(np.bincount(windows @ [9, 3, 1]) / len(windows), steady, atol=0.003)


def test_second_moments_match_the_chain():
    chain = MarkovChain(SMALL)
    pi, excess = chain.steady_state, np.array([state[-1] - 2.3 if state else 0 for state in chain.states])
    ahead, covariances = excess, []
    for _ in range(300):
        covariances.append(pi @ (excess * ahead))
        ahead = chain.transitions @ ahead
    rho = np.array(covariances) / covariances[0]
    np.testing.assert_allclose(autocorrelations(copy_chances(0.7 * SMALL.beta[1:]), 299), rho, atol=1e-10)
    assert answers.variance_inflation(SMALL) == pytest.approx(2 * rho.sum() - 1)


def test_ratings_needed_hold_nineteen_times_in_twenty_at_fifty_reads():
    cascade = Cascade.beta_shaped(0.6)
    length = answers.ratings_needed(cascade, 0.1)
    histories = simulate_items([length] * 1500, 0.6, cascade.alpha, cascade.beta).histories
    errors = histories.counts() @ np.arange(1, 6) / length - 3
    assert (abs(errors) <= 0.1).mean() == pytest.approx(0.95, abs=0.02)
    variance = cascade.alpha @ np.arange(-2, 3) ** 2
    assert answers.effective_ratings(cascade, length) == pytest.approx(variance / errors.var(), rel=0.12)


def test_the_expected_path_matches_the_chain():
    chain, attack = MarkovChain(SMALL), Attack.burst(2, 1, start=2)
    path = answers.expected_opinions(SMALL, 30, first=3, attack=attack)
    np.testing.assert_allclose(path[:3], np.eye(3)[[2, 0, 0]], atol=1e-12)
    law = np.eye(40)[chain.states.index((3, 1, 1))]
    for expected in path[3:]:
        np.testing.assert_allclose(law @ chain.next_rating, expected)
        law = law @ chain.transitions


def test_an_attack_washes_out_when_simulations_say():
    cascade, attack = Cascade.beta_shaped(0.6), Attack.burst(20, 5, start=10)
    length = 29 + answers.ratings_to_wash_out(cascade, attack, 0.2)
    path = answers.expected_opinions(cascade, length, attack=attack) @ np.arange(1, 6) - 3
    assert path.mean() <= 0.2 < path[:-1].mean()
    means = [simulate(cascade, length, attack=attack, seed=seed).mean() for seed in range(1000)]
    assert np.mean(means) == pytest.approx(3.2, abs=0.012)


def test_without_persuasion_washing_out_is_arithmetic():
    cascade, attack = Cascade([0.5, 0.5], [0, 1], 0), Attack.burst(10, 2, start=1)
    assert answers.ratings_to_wash_out(cascade, attack, 0.125) == 30
    assert answers.ratings_to_wash_out(cascade, attack, 0.001) == 4990
    assert answers.ratings_to_wash_out(cascade, attack, 0.6) == 0


@pytest.mark.parametrize("cascade", [SMALL, GLOOMY, Cascade(ALPHA, BETA, 0.001, GLOOMY.opinion)])
def test_theorem_3_and_its_corollaries_hold(cascade):
    bounds = persuasion_bounds(cascade)
    assert 0 < bounds.steady_state_error <= bounds.steady_state_bound < 2000 * cascade.gamma
    assert bounds.opinion_error <= bounds.opinion_bound
    assert bounds.score_error <= bounds.score_bound
    assert (bounds.score_error < 1e-10) == (cascade.opinion is None)


def test_theorem_4_on_a_chain_solved_by_hand():
    # Two even levels and one read: the second eigenvalue is γ, so the gap is 1 − γ².
    bounds = approximation_bounds(Cascade([0.5, 0.5], [0, 1], 0.5), epsilon=0.1, delta=0.05, start=[1])
    assert (bounds.pseudo_spectral_gap, bounds.distance) == pytest.approx((0.75, 2**0.5))
    assert bounds.ratings == np.ceil(100 * (16 * (1 + 4 / 3) + 4) / 0.75 * np.log(80)) + 1
    assert bounds.score_bound == pytest.approx(0.1 * 10**0.5)


def test_theorem_4_is_far_more_cautious_than_the_exact_answer():
    assert approximation_bounds(Cascade(ALPHA, BETA, 0)).pseudo_spectral_gap == pytest.approx(1 / 3)
    assert approximation_bounds(SMALL).ratings > 100 * answers.ratings_needed(SMALL, 0.05)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MarkovChain(Cascade.beta_shaped()), r"5\^50 states.*at most 7 reads"),
        (lambda: persuasion_bounds(Cascade.beta_shaped(max_reads=5)), "at most 4 reads"),
        (lambda: approximation_bounds(Cascade([0, 1], [0, 1], 0.5)), "Assumption 3"),
        (lambda: approximation_bounds(SMALL, delta=1), "delta"),
        (lambda: approximation_bounds(SMALL, start=[4]), "from 1 to 3"),
        (lambda: MarkovChain(Cascade(ALPHA, BETA, 1)).steady_state, "below 1"),
        (lambda: answers.variance_inflation(GLOOMY), "Equation 2"),
        (lambda: answers.ratings_needed(Cascade(ALPHA, [0, 1], 1)), "never settles"),
        (lambda: answers.ratings_needed(SMALL, 0), "tolerance"),
        (lambda: answers.ratings_to_wash_out(SMALL, Attack.burst(1, 1, 10**9)), "move it earlier"),
    ],
)
def test_what_cannot_be_computed_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()

import numpy as np
import pytest

from persuasion_core.cascade import figures
from persuasion_core.cascade.parameters import Attack, Cascade
from persuasion_core.cascade.simulate import simulate, simulate_items
from persuasion_core.errors import InputError

PAPER = Cascade.beta_shaped()


def test_beta_shapes_follow_section_5_1():
    np.testing.assert_allclose(PAPER.alpha, np.array([5, 8, 9, 8, 5]) / 35)
    assert PAPER.beta @ np.arange(51) == pytest.approx(25)
    assert Cascade.beta_shaped(quality=(6, 2)).alpha.argmax() == 4


@pytest.mark.parametrize("opinion", [None, lambda read: np.eye(5)[read[-1] - 1]])
def test_total_copying_follows_the_first_rating_and_each_attack(opinion):
    cascade = Cascade(PAPER.alpha, [0, 1], 1, opinion)
    assert simulate(cascade, 7, 2, Attack((3, 6), (5, 1))).tolist() == [2, 2, 5, 5, 5, 1, 1]
    assert simulate(cascade, 5, 2, Attack.burst(2, 4, start=3)).tolist() == [2, 2, 4, 4, 4]


def test_items_follow_their_own_parameters_and_the_seed():
    def world(seed):
        return simulate_items([5000, 1, 5000], [1, 0, 0], [[0.5, 0.5], [0, 1], [0.9, 0.1]], seed=seed)

    counts = world(1).histories.counts()
    assert sorted(counts[0]) == [0, 5000]
    assert counts[1].tolist() == [0, 1]
    assert counts[2, 0] == pytest.approx(4500, abs=80)
    assert np.array_equal(world(1).histories.levels, world(1).histories.levels)
    assert not np.array_equal(world(1).histories.levels, world(2).histories.levels)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Cascade([0.5, 0.6], [0, 1], 0.5), "alpha must sum to 1, but sums to 1.1"),
        (lambda: Cascade([0.5, 0.5], [-1, 2], 0.5), "beta must .* none negative"),
        (lambda: Cascade([0.5, np.nan], [0, 1], 0.5), "alpha must"),
        (lambda: Cascade([1], [0, 1], 0.5), "length of alpha"),
        (lambda: Cascade([0.5, 0.5], [0, 1], 1.5), "gamma must"),
        (lambda: Cascade.beta_shaped(quality=(0, 2)), "Beta's a"),
        (lambda: Attack((1, 1), (5, 5)), "no position twice"),
        (lambda: simulate(PAPER, 0), "number of ratings"),
        (lambda: simulate(PAPER, 9, first=6), "first rating"),
        (lambda: simulate(PAPER, 9, seed=-1), "seed"),
        (lambda: simulate(PAPER, 9, attack=Attack.burst(2, 6, 1)), "injected rating .* found 6"),
        (lambda: simulate(PAPER, 9, attack=Attack.burst(2, 5, 9)), "from 1 to 9; found 10"),
        (lambda: simulate(Cascade(PAPER.alpha, [0, 1], 1, lambda _: [1, 0]), 9), "has 2 levels"),
        (lambda: simulate_items([3, 0]), "lengths"),
        (lambda: simulate_items([3, 3], [0.1, 0.2, 0.3]), "all 2 items"),
        (lambda: simulate_items([3], np.nan), "gamma must"),
        (lambda: simulate_items([3], alpha=[0.5, 0.6]), "sum to 1"),
        (lambda: figures.figure_12(simulate_items([30]).histories), "Lower min_ratings"),
    ],
)
def test_bad_parameters_are_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_figure_1_holds_six_distributions():
    assert [curve.y.sum() for curve in figures.figure_1()] == pytest.approx([1] * 6)


@pytest.mark.parametrize(
    ("figure", "limits"),
    [
        (figures.figure_2, np.repeat(PAPER.alpha[:4], 5)),
        (figures.figure_3, [1 / 7] * 8),
        (figures.figure_4, [1 / 7] * 6),
        (figures.figure_5, [3] * 7),
        (figures.figure_6, [1 / 7] * 8),
    ],
)
def test_every_running_figure_converges_to_the_truth(figure, limits):
    assert [curve.y[-1] for curve in figure(200_000)] == pytest.approx(limits, abs=0.02, rel=0.02)


def test_figure_12_falls_as_sampling_theory_says():
    opinion, quality = figures.figure_12(simulate_items([4000] * 200, 0, PAPER.alpha).histories)
    assert opinion.x[-1] == 500
    spread = np.sqrt(2 / np.pi * (1 / 100 - 1 / 4000))  # the mean absolute error of a standardised mean
    assert quality.y[quality.x == 100] == pytest.approx(spread * np.sqrt(1.6) / 3, rel=0.15)
    expected = spread * np.sqrt(PAPER.alpha * (1 - PAPER.alpha)).sum()
    assert opinion.y[opinion.x == 100] == pytest.approx(expected, rel=0.1)

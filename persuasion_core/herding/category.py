"""Fit the herding model to a sample of all items, and then to each category's."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from persuasion_core.errors import InputError
from persuasion_core.herding.drift import fit_drift
from persuasion_core.herding.influence import OrderEquations
from persuasion_core.herding.model import (
    TREND_SCALES,
    Floats,
    HerdingModel,
    item_weights,
    strength,
)
from persuasion_core.herding.paper import fit_paper
from persuasion_core.herding.quality import fit_quality
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.verdict import MAX_STRENGTH_SE, judge, ramp
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import Histories

_SHORT_C, _LONG_C = 2.0, 1000.0
_THETA_SD = 0.5  # of an entry between categories
_FULL_BORROWING_SE = 0.55
_PARENT_ITEMS = 5.0
_ENTRY_RATINGS = 5
_BORROWS = " Until then, scores use the fit on all categories."
_NO_EFFECT = " Until then, scores assume that there is no herding."
_PAPER = " Scores use the paper's estimator regardless, which finds influence even in shuffled ratings."


def fit_overall(sample: Weighted, settings: HerdingSettings) -> HerdingModel:
    """The fit on a sample of all categories, which also chooses c."""
    blank = _blank(sample.histories.n_levels)
    if len(sample.histories) == 0:
        return replace(blank, c=None) if settings.estimator == "paper" else blank
    return _fit(sample, blank, settings, is_overall=True)


def fit_category(sample: Weighted, overall: HerdingModel, settings: HerdingSettings) -> HerdingModel:
    """One category's fit, shrunk toward `overall`. The verdict and the strengths rest on its own ratings."""
    if sample.histories.n_levels != overall.n_levels:
        raise InputError(
            f"The sample has {sample.histories.n_levels} levels, but the overall fit has {overall.n_levels}."
        )
    return _fit(sample, overall, settings, is_overall=False)


def _fit(
    weighted: Weighted, parent: HerdingModel, settings: HerdingSettings, is_overall: bool
) -> HerdingModel:
    sample, counts = weighted.histories, weighted.histories.counts() * weighted.presence[:, None]
    totals = counts.sum(axis=0) + sample.n_levels * parent.mean_mix
    model = replace(
        parent, mean_mix=totals / totals.sum(), sample_items=len(sample), sample_ratings=len(sample.levels)
    )
    model = _fit_order(weighted, model, parent, settings, is_overall)
    if len(sample) == 0:
        return replace(model, c=parent.c)
    model = _fit_bayes(sample.counts().astype(np.float64), model, parent)
    if settings.estimator == "paper":
        return _with_paper_theta(sample, model, settings)
    # Starting from the items' mean mix saves passes.
    start = np.log((counts / sample.lengths[:, None]).sum(axis=0) + _PARENT_ITEMS * parent.mean_mix)
    model = fit_quality(weighted, replace(model, prior_mean=start - start.mean()), parent)
    return fit_drift(sample, model, parent)


def _fit_order(
    sample: Weighted, model: HerdingModel, parent: HerdingModel, settings: HerdingSettings, is_overall: bool
) -> HerdingModel:
    """θ both ways in time, the verdict, and the part of θ that it supports."""
    is_long = sample.histories.lengths >= settings.min_ratings
    long_items = sample.histories.select(is_long)
    # An item fades in over its first few ratings past the minimum, so its arrival does not jolt the fit.
    entered = np.minimum((long_items.lengths - settings.min_ratings + 1) / _ENTRY_RATINGS, 1)
    weights = sample.presence[is_long] * entered * item_weights(long_items.lengths)
    equations = partial(OrderEquations, long_items, model.mean_mix, weights=weights)
    c = settings.c if is_overall else parent.c or settings.c
    c, forward = _choose_c(equations) if c is None else (c, equations(c))
    backward = equations(c, backward=True)
    ahead, behind = forward.influence(), backward.influence()
    finding = judge(long_items, model.mean_mix, c, forward, ahead)

    theta = ahead.theta
    if not is_overall and settings.estimator != "paper":
        theta = _shrunk(theta, ahead.theta_se, parent.theta)
    borrowing = ramp(ahead.strength_se, MAX_STRENGTH_SE, _FULL_BORROWING_SE)
    share = (1 - borrowing) * finding.share + borrowing * parent.herding_share
    supported = (1 - borrowing) * finding.theta + borrowing * parent.theta_supported
    theta = (1 - borrowing) * theta + borrowing * parent.theta
    theta_reversed = (1 - borrowing) * behind.theta + borrowing * parent.theta_reversed
    return replace(
        model,
        c=float(c),
        # A borrowed θ and trend are relative to the mix that they were fitted with.
        mean_mix=model.mean_mix + (0 if is_overall else borrowing) * (parent.mean_mix - model.mean_mix),
        theta=theta,
        theta_se=ahead.theta_se,
        theta_reversed=theta_reversed,
        theta_supported=supported,
        herding_strength=strength(theta),
        herding_strength_se=ahead.strength_se if len(weights) else None,
        herding_strength_reversed=strength(theta_reversed),
        herding_strength_reversed_se=behind.strength_se if len(weights) else None,
        herding_share=share,
        trend_share=(1 - borrowing) * finding.belief + borrowing * parent.trend_share,
        herding_lead=finding.lead if ahead.strength_se <= MAX_STRENGTH_SE else None,
        herding_lead_needed=finding.lead_needed if ahead.strength_se <= MAX_STRENGTH_SE else None,
        verdict=finding.verdict,
        verdict_sentence=finding.sentence + ("" if not borrowing else _NO_EFFECT if is_overall else _BORROWS),
        borrowed=borrowing > 0 and not is_overall,
    )


def _choose_c(equations: Callable[[float], OrderEquations]) -> tuple[float, OrderEquations]:
    """The short c unless the long one clearly fits better. Near a tie c moves between them smoothly."""
    short, long = equations(_SHORT_C), equations(_LONG_C)
    lean = ramp(long.gain() - short.gain(), 20.0, 60.0)
    # Items that grow alike with age also fit the long c, with a negative θ. That is no lasting influence.
    lean *= ramp(strength(long.patterns()[0]), 0.0, 0.1)
    c = _SHORT_C * (_LONG_C / _SHORT_C) ** lean
    return c, short if lean == 0 else long if lean == 1 else equations(c)


def _shrunk(theta: Floats, theta_se: Floats, toward: Floats) -> Floats:
    """Pull each entry by its noise. The strength stays, or one category's herding would be another's."""
    centring = np.eye(len(theta)) - 1 / len(theta)
    pull = centring @ ((toward - theta) * theta_se**2 / (theta_se**2 + _THETA_SD**2)) @ centring
    return theta + pull - centring * strength(pull) / strength(centring)


def _fit_bayes(counts: Floats, model: HerdingModel, parent: HerdingModel) -> HerdingModel:
    """The Bayesian average's prior, from the variance of ratings within items and between them."""
    values, lengths = np.arange(1.0, model.n_levels + 1), counts.sum(axis=1)
    means = counts @ values / lengths
    parent_within = parent.mean_mix @ (values - parent.mean_mix @ values) ** 2 * 0.75
    squares = counts.sum(axis=0) @ values**2 - lengths @ means**2
    within = (squares + _PARENT_ITEMS * parent_within) / (lengths.sum() - len(lengths) + _PARENT_ITEMS)
    between = parent_between = parent_within / parent.bayes_weight
    for _ in range(10):
        trust = between / (between + within / lengths)
        mean = (trust @ means + parent.bayes_mean) / (trust.sum() + 1)
        surplus = trust**2 @ ((means - mean) ** 2 - within / lengths)
        between = (max(surplus, 0.0) + _PARENT_ITEMS * parent_between) / (trust @ trust + _PARENT_ITEMS)
    return replace(model, bayes_mean=float(mean), bayes_weight=float(within / between))


def _with_paper_theta(sample: Histories, model: HerdingModel, settings: HerdingSettings) -> HerdingModel:
    """Swap in Equation 2 as printed. The verdict stays the default estimator's, as the paper has no test."""
    theta, theta_reversed = (fit_paper(sample, settings.ridge, backward).theta for backward in (False, True))
    blank = _blank(sample.n_levels)
    return replace(
        model,
        c=None,
        theta=theta,
        theta_se=blank.theta_se,
        theta_reversed=theta_reversed,
        theta_supported=theta,
        trend_covariance=np.zeros_like(blank.trend_covariance),
        prior_covariance=(np.eye(sample.n_levels) - 1 / sample.n_levels) / settings.ridge,
        herding_strength=100 * strength(theta),
        herding_strength_se=None,
        herding_strength_reversed=100 * strength(theta_reversed),
        herding_strength_reversed_se=None,
        herding_share=1.0,
        trend_share=1.0,
        drift_variance=0.0,
        verdict_sentence=model.verdict_sentence.removesuffix(_BORROWS).removesuffix(_NO_EFFECT) + _PAPER,
        borrowed=False,
    )


def _blank(n_levels: int) -> HerdingModel:
    """What is assumed before any rating is seen: no order effects, and items that differ widely."""
    zeros, trend, tilt = (
        np.zeros((n_levels, n_levels)),
        np.zeros((n_levels, len(TREND_SCALES))),
        np.linspace(-1, 1, n_levels),
    )
    return HerdingModel(
        theta=zeros,
        theta_se=zeros + np.nan,
        theta_reversed=zeros,
        theta_supported=zeros,
        trend=trend,
        trend_se=trend + np.nan,
        trend_covariance=np.zeros((len(TREND_SCALES),) * 2),
        prior_mean=np.zeros(n_levels),
        prior_mean_se=np.full(n_levels, np.nan),
        prior_covariance=np.outer(tilt, tilt) + 0.2 * (np.eye(n_levels) - 1 / n_levels),
        c=_SHORT_C,
        herding_strength=0.0,
        herding_strength_se=None,
        herding_strength_reversed=0.0,
        herding_strength_reversed_se=None,
        herding_share=0.0,
        verdict="too_little_data",
        verdict_sentence="There are no ratings.",
        borrowed=False,
        sample_items=0,
        sample_ratings=0,
        mean_mix=np.full(n_levels, 1 / n_levels),
        bayes_mean=(n_levels + 1) / 2,
        bayes_weight=3.0,
        drift_variance=(0.5 / (n_levels - 1)) ** 2,
    )

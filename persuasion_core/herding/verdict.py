"""Tell herding from drift and from a launch audience, and say how much of θ the evidence supports."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.influence import Estimate, Influence, OrderEquations, weighted_sum
from persuasion_core.herding.model import Floats, Verdict, strength
from persuasion_core.histories import Histories

MAX_STRENGTH_SE = 0.4
# An effect under the first size is ignored. `none` needs data that rule out one of the second.
_MIN_EFFECT, _CLEAR_EFFECT = 0.25, 0.5
# The strength's first part is measured about twice as precisely as its second, so it counts for more.
# The weights leave a typical θ at about its strength.
_PART_WEIGHTS = (1.5, 0.45)
# In simulations, pure herding reads a quarter as strong backward, and pure drift up to an eighth weaker.
_HERDING_PER_EXCESS, _EXCESS_PER_DRIFT = 4 / 3, 1 / 8
# A false claim of herding is allowed one time in a hundred.
_HERDING_Z = 2.33
# A night moves the evidence by about a thirtieth of its standard error, and a full correction moves some
# scores by half a level. So the correction starts well short of the verdict, and grows over many errors.
_LEAST_EXCESS, _START_Z, _FULL_Z, _LEAST_RISE_Z = 0.1, 0.5, 7.0, 4.0
# Strong drift in real ratings gives more excess than in simulations, and must not start a correction.
_DRIFT_MARGIN = 1.35

# Each answers "do early ratings steer later ones?", and then says what to do.
_SENTENCES: dict[Verdict, str] = {
    "herding": "Yes: early ratings steer later ones here.",
    "drift": "No herding found. Items here get better or worse over time.",
    "both": "Yes: early ratings steer later ones here, and items also get better or worse over time.",
    "none": "No: early ratings have no lasting effect on later ones here.",
    "too_little_data": "Cannot tell: too few items have long histories.",
}
_ADVICE: dict[Verdict, str] = {
    "herding": " Display the ranking score, which takes out as much of this as the evidence supports.",
    "drift": " Recent ratings are the better guide, so display the ranking score.",
    "both": " Display the ranking score, which allows for both as far as the evidence supports.",
    "none": " The plain mean of an item with many ordinary ratings needs no correction for herding.",
    "too_little_data": " Display the ranking score, and look again when there are more ratings.",
}
_MAYBE_LAUNCH = " An unusual launch audience could look the same, and these ratings cannot rule it out."
_MAYBE_HERDING = " There are too few long histories to rule herding out."
_OPPOSITE = " Later ratings move away from earlier ones, as when a site's audience or its scale changes."
_LAUNCH = " The first ratings stand apart, but in the way that an unusual launch audience's do."


class _Marks(NamedTuple):
    """Two marks that herding leaves and a launch audience, which also gives an excess, does not.

    Each level invites itself, and good and poor items spread apart by as much as the excess implies.
    """

    excess: Estimate  # of high ratings inviting high ones
    copied: float  # in standard errors
    spreading: Estimate

    @property
    def shortfall(self) -> Estimate:
        return weighted_sum((1, -1), (self.excess, self.spreading))

    def reading(self) -> tuple[bool, bool]:
        """Whether both marks are missing, and whether the answer is clear."""
        shortfall, excess = self.shortfall, self.excess
        if self.copied < 2.5 and shortfall.value > max(shortfall.se, 0.2 * excess.value, 0.2 * excess.se):
            return True, shortfall.value > 2 * shortfall.se
        lasting = weighted_sum((1, -0.6), (self.spreading, excess))
        return False, self.copied > 3.5 or lasting.value > 2 * lasting.se

    def support(self) -> float:
        """From 0 to 1, for the stronger mark. In simulations, a launch's spreading falls short by half."""
        missing = self.shortfall.value / max(self.excess.value, _FULL_Z * self.shortfall.se)
        return max(ramp(self.copied, 1.0, 6.0), ramp(missing, 0.45, -0.05))


class Finding(NamedTuple):
    """A verdict, its sentence, the share of θ that is herding, and the θ that scores may use."""

    verdict: Verdict
    sentence: str
    share: float
    theta: Floats
    belief: float  # from 0 to 1, that there is herding at all
    lead: float  # the evidence's excess
    lead_needed: float


class _Evidence(NamedTuple):
    """A category's order effect. Drift looks the same with time reversed, and herding does not."""

    whole: Estimate
    excess: Estimate  # forward minus reversed
    drift: Estimate  # the whole, less the herding that the excess implies
    marks: Callable[[], _Marks]  # they take another pass over the ratings

    @property
    def from_drift(self) -> float:
        """The excess that this much drift would give by itself."""
        return _EXCESS_PER_DRIFT * max(self.drift.value, 0)

    @property
    def needed(self) -> float:
        """The excess that a claim of herding needs."""
        return max(_MIN_EFFECT / _HERDING_PER_EXCESS, self.from_drift + _HERDING_Z * self.excess.se)


def judge(sample: Histories, mean_mix: Floats, c: float, forward: OrderEquations, fit: Influence) -> Finding:
    """Weigh the evidence once, and draw the verdict and the correction from it."""
    evidence = _weigh(sample, mean_mix, c, forward)
    verdict, caveat = _verdict(evidence, fit)
    sentence, belief = _sentence(verdict, caveat, evidence), _belief(evidence)
    share, theta = _correction(evidence, forward, belief)
    return Finding(verdict, sentence, share, theta, belief, evidence.excess.value, evidence.needed)


def _weigh(sample: Histories, mean_mix: Floats, c: float, forward: OrderEquations) -> _Evidence:
    tilt, rest = forward.parts()
    excess_parts = _excess(sample, mean_mix, c, forward.weights)
    whole, excess = weighted_sum(_PART_WEIGHTS, (tilt, rest)), weighted_sum(_PART_WEIGHTS, excess_parts)
    drift = weighted_sum((1, -_HERDING_PER_EXCESS if excess.value > 0 else -1), (whole, excess))
    copied = rest.value / rest.se if rest.value > 0 else 0.0
    return _Evidence(
        whole, excess, drift, cache(lambda: _Marks(excess_parts[0], copied, forward.spreading()))
    )


def _verdict(evidence: _Evidence, fit: Influence) -> tuple[Verdict, str]:
    """The verdict, and what must be said beside it. Every claim of herding has passed the launch check."""
    whole, excess, drift, marks = evidence
    if fit.strength_se > MAX_STRENGTH_SE:
        return "too_little_data", ""
    drifts = drift.value > max(_MIN_EFFECT, 2 * drift.se)
    if excess.value > evidence.needed:
        is_launch, is_clear = marks().reading()
        if is_launch:
            return "drift" if drifts else "none" if is_clear else "too_little_data", _LAUNCH
        return "both" if drifts else "herding", "" if is_clear else _MAYBE_LAUNCH
    if drifts:
        return "drift", ""
    if strength(fit.theta) < -max(_MIN_EFFECT, 3 * fit.strength_se):
        return "drift", _OPPOSITE
    could_be = max(abs(whole.value) + 2 * whole.se, abs(strength(fit.theta)) + fit.strength_se)
    return "too_little_data" if could_be > _CLEAR_EFFECT else "none", ""


def _sentence(verdict: Verdict, caveat: str, evidence: _Evidence) -> str:
    if verdict == "drift" and not caveat and evidence.excess.value + 2 * evidence.excess.se > _CLEAR_EFFECT:
        caveat = _MAYBE_HERDING
    return _SENTENCES[verdict] + caveat + _ADVICE[verdict]


def _belief(evidence: _Evidence) -> float:
    """How far scores act on herding, from 0 to 1. It grows smoothly with the evidence."""
    excess = evidence.excess
    start = max(_LEAST_EXCESS, _DRIFT_MARGIN * evidence.from_drift + _START_Z * excess.se)
    belief = ramp(excess.value, start, max(_FULL_Z * excess.se, start + _LEAST_RISE_Z * excess.se))
    return belief and min(belief, evidence.marks().support())


def _correction(evidence: _Evidence, forward: OrderEquations, belief: float) -> tuple[float, Floats]:
    """The share of θ that is herding, and the θ that scores may use."""
    whole, excess, drift, _ = evidence
    theta, *parts = forward.patterns()
    if not belief:
        return 0.0, np.zeros_like(theta)

    # The excess is noisier than the forward fit, so it sets θ's size only as far as there is drift to remove.
    herding = _HERDING_PER_EXCESS * excess.value
    drifting = ramp((drift.value - _MIN_EFFECT) / drift.se, -2.5, 1.5)
    share, scale = (
        belief * herding / (herding + drifting * max(total - herding, 0))
        for total in (whole.value, float(np.dot(_PART_WEIGHTS, parts)))
    )
    return share, scale * theta


def ramp(value: float, start: float, stop: float) -> float:
    """Go from 0 at `start` to 1 at `stop`. A switch would make scores jump from one run to the next."""
    return min(max((value - start) / (stop - start), 0.0), 1.0)


def _excess(sample: Histories, mean_mix: Floats, c: float, weights: Floats) -> list[Estimate]:
    """Forward minus reversed, for each part of the strength."""
    # The reversed fit leans on each history's last ratings, so it takes many cuts. Forward, a few do as well.
    cuts = Cuts.spread(sample)
    ahead = OrderEquations(sample, mean_mix, c, cuts=cuts.coarse(), weights=weights).parts()
    behind = OrderEquations(sample, mean_mix, c, backward=True, cuts=cuts, weights=weights).parts()
    return [weighted_sum((1, -1), part) for part in zip(ahead, behind, strict=True)]

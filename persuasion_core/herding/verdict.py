"""Tell herding from drift and from a launch audience, and say how much of θ the evidence supports."""

from typing import NamedTuple

import numpy as np

from persuasion_core.herding.cuts import Cuts
from persuasion_core.herding.influence import Estimate, Influence, OrderEquations, weighted_sum
from persuasion_core.herding.model import Floats, Verdict, strength
from persuasion_core.herding.weighted import Weighted

MAX_STRENGTH_SE = 0.4
# An effect under the first size is ignored. `none` needs data that rule out one of the second.
_MIN_EFFECT, _CLEAR_EFFECT = 0.25, 0.5
# The strength's first part is measured about twice as precisely as its second, so it counts for more.
# The weights leave a typical θ at about its strength.
_PART_WEIGHTS = (1.5, 0.45)
# In simulations, pure herding reads a quarter as strong backward, and pure drift up to an eighth weaker.
_HERDING_PER_EXCESS, _EXCESS_PER_DRIFT = 4 / 3, 1 / 8
# A false claim of herding moves scores, so it is allowed one time in a hundred.
_HERDING_Z = 2.33
# Each effect counts in full once it is this far past its start.
_HERDING_FADE, _DRIFT_FADE = 0.1, 0.3

_SENTENCES: dict[Verdict, str] = {
    "herding": "Early ratings steer later ones.",
    "drift": "Ratings move together over time. Changing quality does this, as does copying recent reviews.",
    "both": "Early ratings steer later ones, and ratings also move together over time as quality might.",
    "none": "No lasting order effect was found, though some forms of copying leave none.",
    "too_little_data": "There are too few long histories to tell whether early ratings steer later ones.",
}
_MAYBE_LAUNCH = " An unusual launch audience could look the same, and these ratings cannot rule it out."
_MAYBE_HERDING = " There are too few long histories to rule out herding as well."
_OPPOSITE = " Here they move away from earlier ones, as when a site's audience or its scale changes."
_LAUNCH = " The first ratings stand apart, but in the way that an unusual launch audience's do."


class Finding(NamedTuple):
    """A verdict, its sentence, the share of θ that is herding, and the θ that scores may use."""

    verdict: Verdict
    sentence: str
    share: float
    theta: Floats


def judge(sample: Weighted, mean_mix: Floats, c: float, forward: OrderEquations, fit: Influence) -> Finding:
    """Drift looks the same with time reversed and herding does not, so the evidence is their difference."""
    tilt, rest = forward.parts()
    excess_parts = _excess(sample, mean_mix, c, forward.weights)
    whole, excess = weighted_sum(_PART_WEIGHTS, (tilt, rest)), weighted_sum(_PART_WEIGHTS, excess_parts)
    drift = weighted_sum((1, -_HERDING_PER_EXCESS if excess.value > 0 else -1), (whole, excess))
    needed = max(
        _MIN_EFFECT / _HERDING_PER_EXCESS, _HERDING_Z * excess.se + _EXCESS_PER_DRIFT * max(drift.value, 0)
    )
    belief, note, clear = ramp(excess.value, needed, needed + max(_HERDING_FADE, excess.se)), "", True
    if belief > 0:
        launch, clear = _launch(excess_parts[0], rest, forward.spreading())
        belief *= 1 - launch
        note = _LAUNCH if launch == 1 else "" if clear else _MAYBE_LAUNCH
    drifts = drift.value > _threshold(drift)

    verdict: Verdict = "both" if belief and drifts else "herding" if belief else "drift" if drifts else "none"
    if verdict == "none" and not clear:
        verdict = "too_little_data"
    elif verdict == "none" and not note:
        if strength(fit.theta) < -max(_MIN_EFFECT, 3 * fit.strength_se):
            verdict, note = "drift", _OPPOSITE
        elif max(abs(whole.value) + 2 * whole.se, abs(strength(fit.theta)) + fit.strength_se) > _CLEAR_EFFECT:
            verdict = "too_little_data"
    elif verdict == "drift" and not note and excess.value + 2 * excess.se > _CLEAR_EFFECT:
        note = _MAYBE_HERDING
    if fit.strength_se > MAX_STRENGTH_SE:
        verdict, note = "too_little_data", ""
    sentence, (theta, *parts) = _SENTENCES[verdict] + note, forward.patterns()
    if not belief:
        return Finding(verdict, sentence, 0.0, np.zeros_like(theta))

    # The excess is noisier than the forward fit, so it sets θ's size only as far as there is drift to remove.
    herding, drifting = _HERDING_PER_EXCESS * excess.value, ramp(drift.value - 2 * drift.se, 0, _DRIFT_FADE)
    share, scale = (
        belief * herding / (herding + drifting * max(total - herding, 0))
        for total in (whole.value, float(np.dot(_PART_WEIGHTS, parts)))
    )
    return Finding(verdict, sentence, share, scale * theta)


def ramp(value: float, start: float, stop: float) -> float:
    """Go from 0 at `start` to 1 at `stop`. A switch would make scores jump from one run to the next."""
    return min(max((value - start) / (stop - start), 0.0), 1.0)


def _threshold(effect: Estimate) -> float:
    return max(_MIN_EFFECT, 2 * effect.se)


def _excess(sample: Weighted, mean_mix: Floats, c: float, weights: Floats) -> list[Estimate]:
    """Forward minus reversed, for each part of the strength."""
    # The reversed fit leans on each history's last ratings, so it takes many cuts. Forward, a few do as well.
    cuts = Cuts.spread(sample)
    ahead = OrderEquations(sample.histories, mean_mix, c, cuts=cuts.coarse(), weights=weights).parts()
    behind = OrderEquations(sample.histories, mean_mix, c, backward=True, cuts=cuts, weights=weights).parts()
    return [weighted_sum((1, -1), part) for part in zip(ahead, behind, strict=True)]


def _launch(excess: Estimate, rest: Estimate, spreading: Estimate) -> tuple[float, bool]:
    """How surely, from 0 to 1, an excess comes from a launch audience; and whether that is clear.

    A launch audience moves an item's first ratings up or down together. Herding leaves two more marks: each
    level invites itself, and good and poor items spread apart by as much as the excess implies.
    """
    copied = rest.value / rest.se if rest.value > 0 else 0.0
    shortfall = weighted_sum((1, -1), (excess, spreading))
    signs = (
        ramp(copied, 3.5, 2.5),
        ramp(shortfall.value / shortfall.se, 0.0, 1.0),
        ramp(shortfall.value / max(excess.value, excess.se), 0.05, 0.2),
    )
    if min(signs) == 1:
        return 1.0, shortfall.value > 2 * shortfall.se
    lasting = weighted_sum((1, -0.6), (spreading, excess))
    return min(signs), copied > 3.5 or lasting.value > 2 * lasting.se

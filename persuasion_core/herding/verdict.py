"""Tell herding from drift and from a launch audience, and say how much of θ the evidence supports."""

from typing import NamedTuple

from persuasion_core.herding.influence import Estimate, OrderEquations
from persuasion_core.herding.model import Verdict

MAX_STRENGTH_SE = 0.4
_MIN_EFFECT = 0.25
# The strength's first part is measured about twice as precisely as its second, so it counts for more.
# The weights leave a typical θ at about its strength.
_PART_WEIGHTS = (1.5, 0.45)
# In simulations, pure herding reads a quarter as strong backward, so it is 4/3 of its excess.
_HERDING_PER_EXCESS = 4 / 3
# How fast the supported herding catches up with the estimated one, once the excess clears its threshold.
_FADE_SLOPE = 3.0

_CAVEAT = " An unusual launch audience could look the same; there are too few ratings to rule it out."
_LAUNCH = " The first ratings stand apart, but as a launch audience's do: they leave no lasting mark."
_SENTENCES: dict[Verdict, str] = {
    "herding": "Early ratings steer later ones.",
    "drift": "Ratings move together over time, as they do when quality changes or reviewers copy recent reviews.",
    "both": "Early ratings steer later ones, and ratings also move together over time, as when quality changes.",
    "none": "No order effect was found, though some forms of copying leave none.",
    "too_little_data": "There are too few long histories to tell whether earlier ratings steer later ones.",
}


class Finding(NamedTuple):
    """A verdict, its sentence, and the share of θ that is herding."""

    verdict: Verdict
    sentence: str
    share: float


def judge(forward: OrderEquations, backward: OrderEquations, strength_se: float) -> Finding:
    """Drift looks the same with time reversed and herding does not, so the evidence is their difference."""
    (tilt, rest), backward_parts = forward.parts(), backward.parts()
    whole = _weighted(tilt, rest)
    excess = whole.minus(_weighted(*backward_parts))
    herding = min(_HERDING_PER_EXCESS * excess.value, _FADE_SLOPE * (excess.value - _threshold(excess)))
    note = ""
    if herding > 0:
        launch, ruled_out = _launch(tilt.minus(backward_parts[0]), rest, forward.spreading())
        herding *= 1 - launch
        note = _LAUNCH if launch == 1 else "" if ruled_out else _CAVEAT
    # Only herding has a mirror image to take out of the reversed fit.
    drift = whole.minus(excess, _HERDING_PER_EXCESS if excess.value > 0 else 1.0)
    drifts = drift.value > _threshold(drift)

    verdict: Verdict
    if strength_se > MAX_STRENGTH_SE:
        verdict, note = "too_little_data", ""
    elif herding > 0:
        verdict = "both" if drifts else "herding"
    else:
        verdict = "drift" if drifts else "none"
    return Finding(
        verdict, _SENTENCES[verdict] + note, herding / max(whole.value, herding) if herding > 0 else 0.0
    )


def ramp(value: float, start: float, stop: float) -> float:
    """Go from 0 at `start` to 1 at `stop`. A switch would make scores jump from one run to the next."""
    return min(max((value - start) / (stop - start), 0.0), 1.0)


def _threshold(effect: Estimate) -> float:
    return max(_MIN_EFFECT, 2 * effect.se)


def _weighted(tilt: Estimate, rest: Estimate) -> Estimate:
    a, b = _PART_WEIGHTS
    variance = a * a * tilt.model_variance + b * b * rest.model_variance
    return Estimate(a * tilt.value + b * rest.value, a * tilt.item_errors + b * rest.item_errors, variance)


def _launch(excess: Estimate, rest: Estimate, spreading: Estimate) -> tuple[float, bool]:
    """How surely, from 0 to 1, an excess comes from a launch audience; and whether that is ruled out.

    A launch audience moves an item's first ratings up or down together. Herding leaves two more marks: each
    level invites itself, and good and poor items spread apart by as much as the excess implies.
    """
    copied = rest.value / rest.se if rest.value > 0 else 0.0
    shortfall = excess.minus(spreading)
    signs = (
        ramp(copied, 4.0, 2.5),
        ramp(shortfall.value / shortfall.se, 0.0, 1.0),
        ramp(shortfall.value / max(excess.value, excess.se), 0.05, 0.2),
    )
    lasting = spreading.minus(excess, 0.6)
    return min(signs), copied > 4 or lasting.value > 2 * lasting.se

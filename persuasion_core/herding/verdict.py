"""Tell herding from drift and from a launch audience, and say how much of θ the evidence supports."""

from typing import NamedTuple

import numpy as np

from persuasion_core.herding.influence import Estimate, OrderEquations, weighted_sum
from persuasion_core.herding.model import Floats, Verdict
from persuasion_core.histories import Histories

MAX_STRENGTH_SE = 0.4
_MIN_EFFECT = 0.25
# The strength's first part is measured about twice as precisely as its second, so it counts for more.
# The weights leave a typical θ at about its strength.
_PART_WEIGHTS = (1.5, 0.45)
# In simulations, pure herding reads a quarter as strong backward, and pure drift up to an eighth weaker.
_HERDING_PER_EXCESS, _EXCESS_PER_DRIFT = 4 / 3, 1 / 8
# An effect counts in full once it is this far past its threshold.
_FADE = 0.15
# The reversed fit leans on each history's last ratings, which change every night. So the excess is a mean
# over three cuts of each history, at lengths from this ladder, and most new ratings leave it as it was.
_LADDER = np.unique(np.round(3 * 2 ** (np.arange(160) / 4))).astype(np.int64)
_CUTS = 3

_SENTENCES: dict[Verdict, str] = {
    "herding": "Early ratings steer later ones.",
    "drift": "Ratings move together over time. Changing quality does this, as does copying recent reviews.",
    "both": "Early ratings steer later ones, and ratings also move together over time as quality might.",
    "none": "No lasting order effect was found, though some forms of copying leave none.",
    "too_little_data": "There are too few long histories to tell whether early ratings steer later ones.",
}
_MAYBE_LAUNCH = " An unusual launch audience could look the same, and these ratings cannot rule it out."
_LAUNCH = " The first ratings stand apart, but in the way that an unusual launch audience's do."


class Finding(NamedTuple):
    """A verdict, its sentence, and the share of θ that is herding."""

    verdict: Verdict
    sentence: str
    share: float


def judge(
    sample: Histories, mean_mix: Floats, c: float, forward: OrderEquations, strength_se: float
) -> Finding:
    """Drift looks the same with time reversed and herding does not, so the evidence is their difference."""
    tilt, rest = forward.parts()
    excess_parts = _excess(sample, mean_mix, c)
    whole, excess = weighted_sum(_PART_WEIGHTS, (tilt, rest)), weighted_sum(_PART_WEIGHTS, excess_parts)
    drift = weighted_sum((1, -_HERDING_PER_EXCESS if excess.value > 0 else -1), (whole, excess))
    needed = max(_MIN_EFFECT, 2 * excess.se + _EXCESS_PER_DRIFT * max(drift.value, 0))
    belief, note = ramp(excess.value, needed, needed + _FADE), ""
    if belief > 0:
        launch, ruled_out = _launch(excess_parts[0], rest, forward.spreading())
        belief *= 1 - launch
        note = _LAUNCH if launch == 1 else "" if ruled_out else _MAYBE_LAUNCH
    drifts = drift.value > _threshold(drift)

    verdict: Verdict = "both" if belief and drifts else "herding" if belief else "drift" if drifts else "none"
    # An effect that is there, but that the noise will not assign to either cause, is not "none".
    unassigned = verdict == "none" and not note and whole.value > _threshold(whole) and needed > _MIN_EFFECT
    if strength_se > MAX_STRENGTH_SE or unassigned:
        verdict, note = "too_little_data", ""
    herding = _HERDING_PER_EXCESS * excess.value
    drifting = drift.value * ramp(drift.value, _MIN_EFFECT - _FADE, _MIN_EFFECT + _FADE)
    return Finding(
        verdict, _SENTENCES[verdict] + note, belief * herding / (herding + drifting) if belief else 0.0
    )


def ramp(value: float, start: float, stop: float) -> float:
    """Go from 0 at `start` to 1 at `stop`. A switch would make scores jump from one run to the next."""
    return min(max((value - start) / (stop - start), 0.0), 1.0)


def _threshold(effect: Estimate) -> float:
    return max(_MIN_EFFECT, 2 * effect.se)


def _excess(sample: Histories, mean_mix: Floats, c: float) -> list[Estimate]:
    """Forward minus reversed, for each part of the strength."""
    rung = np.searchsorted(_LADDER, sample.lengths, side="right") - 1
    cuts = [sample.select(np.arange(len(sample)), stop=_LADDER[rung - back]) for back in range(_CUTS)]
    fits = [OrderEquations(cut, mean_mix, c, backward).parts() for cut in cuts for backward in (False, True)]
    return [weighted_sum([1 / _CUTS, -1 / _CUTS] * _CUTS, part) for part in zip(*fits, strict=True)]


def _launch(excess: Estimate, rest: Estimate, spreading: Estimate) -> tuple[float, bool]:
    """How surely, from 0 to 1, an excess comes from a launch audience; and whether that is ruled out.

    A launch audience moves an item's first ratings up or down together. Herding leaves two more marks: each
    level invites itself, and good and poor items spread apart by as much as the excess implies.
    """
    copied = rest.value / rest.se if rest.value > 0 else 0.0
    shortfall = weighted_sum((1, -1), (excess, spreading))
    signs = (
        ramp(copied, 4.0, 2.5),
        ramp(shortfall.value / shortfall.se, 0.0, 1.0),
        ramp(shortfall.value / max(excess.value, excess.se), 0.05, 0.2),
    )
    lasting = weighted_sum((1, -0.6), (spreading, excess))
    return min(signs), copied > 4 or lasting.value > 2 * lasting.se

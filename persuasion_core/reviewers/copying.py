"""A test of copying that drift cannot fool.

Whether the last few reviewers were generous people has nothing to do with the item. If reviewers copy, that
generosity shows in the next rating. The generosity of the next few reviewers cannot, and is the placebo.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from persuasion_core.histories import Sample
from persuasion_core.reviewers.model import Copying, Floats
from persuasion_core.reviewers.within import per_rating, within_items

NEIGHBOURS = 5
ERRORS = 3.0  # on each side of the interval. People who rate together make real errors a little larger
_TREND_SCALES = (10.0, 100.0)
_LEAST_ITEMS, _LARGEST_SE = 20, 0.25
_CLEAR_SHARE = 0.1  # the answer is no only if this much copying is ruled out
_LEAST_GAMMA, _MOST_DRIFT = 0.005, 0.25
_NEEDS = "A test needs the ids of reviewers who rate several items."


def measure_copying(sample: Sample, generosity: Floats) -> Copying | None:
    """Within items, the effect on a rating of the previous reviewers' generosity, less that of the next."""
    lengths, position = sample.histories.lengths, sample.histories.positions()
    is_long = lengths > 2 * NEIGHBOURS + 1
    if is_long.sum() < _LEAST_ITEMS:
        return None
    inner = (position >= NEIGHBOURS) & (position < per_rating(sample, lengths * is_long - NEIGHBOURS))
    rows, running, at = sample.only(inner), np.append(0, np.cumsum(generosity)), np.flatnonzero(inner)
    columns = [
        (running[at] - running[at - NEIGHBOURS]) / NEIGHBOURS,
        (running[at + 1 + NEIGHBOURS] - running[at + 1]) / NEIGHBOURS,
        generosity[at],
        *(position[at] / (position[at] + scale) for scale in _TREND_SCALES),
    ]
    design = np.array([within_items(rows, column) for column in columns])
    rating, weights = within_items(rows, rows.histories.levels), per_rating(rows, sample.presence[is_long])
    inverse = np.linalg.inv((design * weights) @ design.T + 1e-9 * np.eye(len(design)))
    effects = inverse @ (design @ (weights * rating))

    # Each rating's part in the estimate's error. Those of one item go together, as do those of one reviewer.
    parts = (inverse[0] - inverse[1]) @ design * weights * (rating - effects @ design)
    by_item = np.add.reduceat(parts, rows.histories.offsets[:-1])
    tags = np.where(rows.reviewers["items"] > 1, rows.reviewers["tag"], 2**32 + at)
    by_reviewer = np.bincount(np.unique(tags, return_inverse=True)[1], parts)
    of_items, of_reviewers, of_each = by_item @ by_item, by_reviewer @ by_reviewer, parts @ parts
    se = float(np.sqrt(max(of_items + of_reviewers - of_each, of_items, of_each)))
    return Copying(float(effects[0] - effects[1]), se) if 0 < se < _LARGEST_SE else None


def copying_sentence(category: Mapping[str, Any]) -> str:
    """What a row of `categories` may claim: by the test, or without one by the cascade's check for drift."""
    estimate, low, high = (category[name] for name in ("copying", "copying_low", "copying_high"))
    if estimate is not None:
        if low > 0:
            return f"Yes. About {estimate:.0%} of a rating follows the last few ({low:.1%} to {high:.1%})."
        if high < _CLEAR_SHARE:
            return f"No. At most {max(high, 0.01):.0%} of a rating can follow the last few."
        return (
            f"Cannot tell. No copying was found, but up to {high:.0%} of a rating could follow the last few."
        )
    gamma, drift = category["gamma_pooled"], category["gamma_drift_share"]
    if category["gamma_borrowed"] or not category["n_fitted"]:
        return "Cannot tell. There are too few long histories."
    if gamma < _LEAST_GAMMA:
        return "No. A rating is no more like the last few than like any others."
    if drift is not None and drift < _MOST_DRIFT:
        found = f"Possibly. Beyond slow drift, about {gamma * (1 - drift):.0%} of ratings match the last few"
        return f"{found}, though a good or bad week would do that too. {_NEEDS}"
    return f"Cannot tell. Neighbouring ratings are alike, as they are when an item changes. {_NEEDS}"

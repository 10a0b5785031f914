"""The results in plain words, for the report and the item card."""

from collections.abc import Mapping, Sequence
from typing import Any

from persuasion_core.scale import Scale

Row = Mapping[str, Any]

VERDICTS = {
    "herding": "Herding",
    "both": "Herding and drift",
    "drift": "Drift",
    "none": "No order effect",
    "too_little_data": "Too little data",
}
CATEGORY_GAP_PARTS = {"gap_sampling": "Few ratings", "gap_trend": "Shared trend", "gap_herding": "Herding"}
GAP_PARTS = CATEGORY_GAP_PARTS | {"gap_incidents": "Incidents"}  # which a typical item never has
_CAUSES = {
    "gap_sampling": "so few ratings are partly luck",
    "gap_herding": "its early ratings steered later ones",
    "gap_incidents": "of a rush of unusual ratings, which are set aside",
}
_CATEGORY_CAUSES = {
    "gap_sampling": "the luck of having few ratings",
    "gap_trend": "a trend that all items share, which may be influence or a changing audience",
    "gap_herding": "herding: early ratings steering later ones",
}
_PARTLY_DRIFT, _MOSTLY_DRIFT = 0.25, 0.5


def unit(scale: Scale) -> str:
    """What a difference of scores is counted in."""
    return "stars" if scale.high <= 10 else "points"


def percent(share: float) -> str:
    """A whole percentage that says neither "none" nor "all" unless it is so."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def headline(categories: Sequence[Row]) -> str:
    """The whole run's finding."""
    herding = sum(row["verdict"] in ("herding", "both") for row in categories)
    drifting = sum(row["verdict"] == "drift" for row in categories)

    def where(number: int) -> str:
        return f" in {number:,} of {len(categories):,} categories" if len(categories) > 1 else ""

    if herding:
        return f"Early ratings steer later ones{where(herding)}."
    if drifting:
        return f"Ratings drift over time{where(drifting)}, but no herding was found."
    clear = sum(row["verdict"] == "none" for row in categories)
    if clear == len(categories):
        return "No sign was found that early ratings steer later ones."
    if clear:
        return "No herding was found where there are enough ratings to tell."
    return "There are too few ratings to tell whether early ones steer later ones."


def gap_sentence(category: Row, scale: Scale) -> str:
    """By how much a category's scores are off."""
    typical, far = category["typical_gap"], category["gap_share_over_half"]
    size = f"{typical:.2f}" if typical >= 0.005 else "less than 0.01"
    tail = f"{percent(far)} are" if far else "none is"
    return f"A typical score is off by {size} {unit(scale)}, and {tail} off by more than 0.5."


def cause_sentence(category: Row) -> str:
    """Which part of a category's gaps is the largest. Empty if there is no gap to explain."""
    largest = max(_CATEGORY_CAUSES, key=lambda part: category[f"typical_{part}"])
    return f"The largest part is {_CATEGORY_CAUSES[largest]}." if category["typical_gap"] >= 0.005 else ""


def cascade_sentence(category: Row) -> str:
    """What a category's pooled γ says."""
    if category["gamma_pooled"] < 0.005:
        if category["gamma_borrowed"] or not category["n_fitted"]:
            return "There are too few long histories to tell."
        return "No copying of the last few reviews was found."
    whose = "Across all categories, about" if category["gamma_borrowed"] else "About"
    share = percent(category["gamma_pooled"])
    return f"{whose} {share} of ratings seem to copy the last few reviews{_drift(category)}."


def item_sentence(item: Row, category: Row, scale: Scale) -> str:
    """Whether an item's plain mean can be trusted, and whether its reviewers follow one another."""
    gap = item["score_gap"]
    if abs(gap) < 0.005:
        score = "Its plain mean matches its own quality."
    else:
        size = f"{abs(gap):.2f} {unit(scale)} {'above' if gap > 0 else 'below'} its own quality"
        if item["intrinsic_low"] <= item["extrinsic_score"] <= item["intrinsic_high"]:
            score = f"Its plain mean is {size}, which is within the margin of error."
        elif (largest := max(GAP_PARTS, key=lambda part: (item[part] or 0) * gap)) == "gap_trend":
            # A shift that all items share makes none of them overrated, and its cause is unknown.
            side = "below" if gap > 0 else "above"
            score = (
                f"A first reviewer would rate it {abs(gap):.2f} {unit(scale)} {side} its plain mean, "
                "mostly because the whole category's ratings shift as they pile up."
            )
        else:
            cause = _CAUSES[largest]
            verdict = "overrated" if gap > 0 else "underrated"
            score = f"It looks {verdict}: its plain mean is {size}, mostly because {cause}."
    if item["cascade_status"] == "pooled":
        cascade = "It has too few ratings to tell whether reviewers copy the last few reviews."
    elif item["cascade_status"] == "constant":
        cascade = "Its ratings are all the same, so their order says nothing."
    elif item["gamma_significant"]:
        share = percent(item["gamma_shrunk"])
        cascade = f"About {share} of its ratings seem to copy the last few reviews{_drift(category)}."
    else:
        cascade = "It shows no clear cascade, in which reviewers copy the last few reviews."
    return f"{score} {cascade}"


def _drift(category: Row) -> str:
    share = category["gamma_drift_share"]
    if share is None:
        return ", though slow drift would look the same"
    how_far = "mostly" if share > _MOSTLY_DRIFT else "partly"
    return f", though in this category that is {how_far} slow drift" if share > _PARTLY_DRIFT else ""

"""The page's answers to its questions, for one category or for all of them."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from persuasion_core.report.reasons import MIN_RATINGS, noticeable
from persuasion_core.report.words import Row, counted, percent, unit
from persuasion_core.scale import Scale

VERDICTS = {
    "herding": "Herding",
    "both": "Herding and drift",
    "drift": "Drift",
    "none": "No herding",
    "too_little_data": "Cannot tell",
}


def headline(tally: Row, searched: bool) -> str:
    """The whole run's finding, from its counts of listed items and incidents."""
    urgent, off = tally["urgent"], tally["overrated"] + tally["underrated"]
    scores = f"{counted(off, 'score misleads', 'scores mislead')}" if off else "no score clearly misleads"
    if not searched:
        return scores.capitalize() + "."
    incidents = f"{counted(urgent, 'incident needs', 'incidents need')}" if urgent else "No incident needs"
    return f"{incidents} a look, {'and' if bool(urgent) == bool(off) else 'but'} {scores}."


def today(tally: Row) -> str:
    """What needs a look today."""
    new, urgent, earlier = tally["new"], tally["urgent"], tally["earlier"]
    if not urgent:
        return "No incident is new or open." if earlier else "No incident was found."
    parts = [(new, "new"), (urgent - new, "still open")]
    return " and ".join(f"{counted(n, 'incident is', 'incidents are')} {how}" for n, how in parts if n) + "."


def misleading(tally: Row) -> str:
    """How many scores are clearly off, of the same items that the lists draw on."""
    judged, short = tally["judged"], tally["items"] - tally["judged"]
    if not judged:
        return f"Cannot tell, because no item has {MIN_RATINGS} ratings yet."
    over, under = (
        f"{counted(tally[name], 'is', 'are') if tally[name] else 'none is'} clearly {name}"
        for name in ("overrated", "underrated")
    )
    rest = f" That leaves {counted(short, 'item')} with too few ratings to judge." if short else ""
    return f"Of {counted(judged, 'item')} with {MIN_RATINGS} ratings or more, {over} and {under}.{rest}"


def herding(categories: Sequence[Row]) -> str:
    """Whether early ratings steer later ones, over several categories. Those too small are not cleared."""
    verdicts = Counter(row["verdict"] for row in categories)
    unknown, herds = verdicts["too_little_data"], verdicts["herding"] + verdicts["both"]
    judged, drifts = len(categories) - unknown, verdicts["drift"] + verdicts["both"]
    if not judged:
        return "Cannot tell, because no category has enough ratings. Display the ranking score all the same."
    among = counted(judged, "category", "categories") + (" that could be judged" if unknown else "")

    def some(number: int) -> str:
        return (
            f"{number:,} of the {among}" if number < judged else f"{'all' if judged > 1 else 'the'} {among}"
        )

    if herds:
        answer = f"Yes, in {some(herds)}. Display the ranking score, which allows for it."
    elif drifts:
        answer = f"No herding found. Ratings drift in {some(drifts)}, so display the ranking score."
    else:
        answer = f"No. None was found in the {among}, so there is nothing to correct."
    others = "category has" if unknown == 1 else f"{unknown:,} categories have"
    return answer + (f" The other {others} too few ratings to tell." if unknown else "")


def trend(category: Row, scale: Scale) -> str:
    """What a category's ratings do as they pile up, and how much of that an item's own quality undoes."""
    size, share = category["shared_trend"], category["trend_share"]
    if size is None or abs(size) < 2 * noticeable(scale):
        return ""
    found = (
        f"Ratings here tend to {'rise' if size > 0 else 'fall'} as they pile up, which has moved the average "
        f"item's plain mean by {abs(size):.2f} {unit(scale)}."
    )
    if abs(size * share) < noticeable(scale):
        return (
            f"{found} A changing audience could be the cause, so own quality does not undo this trend. "
            "It only evens out the difference that it makes between items with few ratings and with many."
        )
    evidence = "The evidence" if category["verdict"] in ("herding", "both") else "Some weak evidence"
    return (
        f"{found} {evidence} puts {percent(share)} of that down to herding, so for this reason alone the "
        f"average item's own quality is {abs(size * share):.2f} {'below' if size > 0 else 'above'} its plain "
        "mean. The ranking score makes no such shift."
    )


def copying(category: Row) -> str:
    """Only a finding of the test that drift cannot fool. Anything less is left for researchers."""
    is_found = (category["copying_low"] or 0) > 0
    return f"Do reviewers copy the last few ratings? {category['copying_sentence']}" if is_found else ""


def for_researchers(categories: Sequence[Row]) -> list[dict[str, Any]]:
    """For each category, where its θ and its γ come from."""
    sharing = Counter(row["gamma_pooled"] for row in categories)
    return [
        {"theta": _theta(row), "gamma": _gamma(row, sharing[row["gamma_pooled"]] - 1)} for row in categories
    ]


def _theta(category: Row) -> str:
    if category["borrowed"]:
        return "This category is too small for its own θ, so these charts show the fit on all categories."
    return ""


def _gamma(category: Row, others: int) -> str:
    gamma, drift = category["gamma_pooled"], category["gamma_drift_share"]
    if gamma < 0.005 and (category["gamma_borrowed"] or not category["n_fitted"]):
        return "There are too few long histories to estimate γ."
    sentences = [f"The pooled γ is {gamma:.2f}."]
    if category["gamma_borrowed"] or (others and gamma):
        shared = f", shared with {counted(others, 'other')}," if others else ""
        sentences.append(
            f"That is the figure for all categories together{shared} and no finding about this one."
        )
    if drift is not None:
        sentences.append(f"Slow drift accounts for {percent(drift)} of it.")
    return " ".join(sentences)

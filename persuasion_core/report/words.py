"""Numbers, incidents and items in plain words."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from persuasion_core.scale import Scale

Row = Mapping[str, Any]

# In the order in which a run takes them out of the plain mean.
GAP_PARTS = {
    "gap_incidents": "Incidents",
    "gap_reviewers": "Who rated it",
    "gap_trend": "A shared trend",
    "gap_herding": "Herding",
    "gap_sampling": "Few ratings",
}
STANDINGS = ("Clearly underrated", "Not clearly overrated or underrated", "Clearly overrated")
NOT_PROOF = "An incident is unusual, and is not proof of fraud."
_OUTCOMES = {
    "open": "It is too early to tell whether this will last, so these ratings are set aside for now.",
    "over": "It did not last, so these ratings are set aside.",
    "lasting": "The change lasted, so it seems to be real and these ratings count.",
    "count": "It was decided that these ratings count.",
    "set_aside": "It was decided to set these ratings aside.",
}
_NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")


def counted(number: int, noun: str, plural: str = "") -> str:
    """`1 item`, `1,849 items`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def has_stars(scale: Scale) -> bool:
    """Whether the scale can be read as stars, unlike thumbs or percentages."""
    return scale.levels > 2 and scale.high <= 10


def unit(scale: Scale) -> str:
    """What a difference of scores is counted in."""
    return "stars" if has_stars(scale) else "points"


def percent(share: float) -> str:
    """A whole percentage that says neither "none" nor "all" unless it is so."""
    return "under 1%" if 0 < share < 0.005 else "over 99%" if 0.995 <= share < 1 else f"{share:.0%}"


def rush(incident: Row, scale: Scale) -> str:
    """Such as "40 one-star ratings in three days of May 2024"."""
    mean, count = incident["mean_inside"], incident["n_ratings"]
    rating = round(mean)
    if has_stars(scale) and rating in (scale.low, scale.high) and rating > 0 and abs(mean - rating) < 1e-9:
        ratings = counted(count, f"{_NUMBERS[rating]}-star rating")
    elif scale.levels == 2:
        ratings = f"{counted(count, 'rating')} ({_positive(mean, scale)})"
    else:
        ratings = f"{counted(count, 'rating')} averaging {_mean(mean, scale)}"
    return f"{ratings} {_when(incident['start'], incident['end'])}"


def incident_facts(incident: Row) -> str:
    """Its id, and the dates that a decision on it needs."""
    return f"Incident {incident['incident_id']}, {incident['start'].date()} to {incident['end'].date()}"


def set_aside(count: int, incidents: Sequence[Row], scale: Scale) -> str:
    """That `count` of an item's ratings are set aside by these incidents."""
    verb = "is" if count == 1 else "are"
    if len(incidents) == 1 and incidents[0]["n_ratings"] == count:
        return f"{rush(incidents[0], scale)} {verb} set aside"
    where = f" in {len(incidents)} incidents" if len(incidents) > 1 else ""
    return f"{counted(count, 'rating')}{where} {verb} set aside"


def incident_sentences(incident: Row, scale: Scale) -> str:
    """What is unusual about an incident, and what became of its ratings."""
    expected, outside = incident["n_expected"], incident["mean_outside"]
    sentences = []
    if expected is not None:  # null where only people found it
        usual = "under one rating" if expected < 1 else f"about {counted(round(expected), 'rating')}"
        sentences.append(f"The item would usually get {usual} in that time.")
    if outside is not None:
        level = (
            f"are {_positive(outside, scale)}" if scale.levels == 2 else f"average {_mean(outside, scale)}"
        )
        when = "before and after" if incident["status"] == "over" else "just before"
        sentences.append(f"Its ratings {when} {level}.")
    if first_time := incident["share_first_time"]:
        share = percent(first_time)
        sentences.append(f"Of those days' reviewers, {share} have no earlier rating in the data.")
    if linked := incident["n_linked_items"]:
        sentences.append(
            f"Several of its reviewers also rated {counted(linked, 'other item')} in the same days."
        )
    return " ".join([*sentences, _OUTCOMES[incident["decision"] or incident["status"]]])


def item_sentence(standing: int, reason: str) -> str:
    """Whether an item's plain mean can be trusted, and why."""
    return f"{STANDINGS[standing + 1]}. {reason[0].upper()}{reason[1:]}."


def _mean(mean: float, scale: Scale) -> str:
    return f"{mean:.1f}" if scale.high - scale.low > 2 else f"{mean:.2f}"


def _positive(mean: float, scale: Scale) -> str:
    return f"{percent((mean - scale.low) / (scale.high - scale.low))} positive"


def _when(start: datetime, end: datetime) -> str:
    days = (end.date() - start.date()).days + 1
    length = f"{_NUMBERS[days] if days < len(_NUMBERS) else f'{days:,}'} days"
    if days == 1:
        return f"on {start.day} {start:%B %Y}"
    if (start.year, start.month) == (end.year, end.month):
        return f"in {length} of {start:%B %Y}"
    return f"in {length} from {start.day} {start:%B %Y}"

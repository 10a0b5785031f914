"""Which column holds the item, the rating, the time and the rest."""

import re
from collections.abc import Sequence
from functools import lru_cache

from persuasion_core.ingest.settings import InputSettings

REQUIRED = ("item", "rating", "time")
SETTABLE = (*REQUIRED, "category", "title", "user", "review_id")

_THINGS = "item product business hotel movie app book listing place restaurant game course recipe film"


def _names(text: str) -> tuple[str, ...]:
    """Expand `*` to each kind of thing that gets reviewed."""
    names = (name.replace("*", thing) for name in text.split() for thing in _THINGS.split())
    return tuple(dict.fromkeys(names))


# Best first, written as `normal` leaves them.
USUAL = {
    "item": _names(
        "itemid parentasin productparent *id asin sku productsku isbn gmapid offeringid * producthandle"
        " *code *key packagename"
    ),
    "rating": _names(
        "rating starrating stars overall overallrating reviewrating ratingvalue reviewscore userrating"
        " score ratings reviewsrating star rate votedup thumbs thumb thumbsup recommended liked vote"
    ),
    "time": _names(
        "time timestamp unixreviewtime reviewtime reviewdate reviewtimestamp reviewedat ratedat ratingdate"
        " createdat datetime date created createddate datecreated creationdate createdon createdtime"
        " timestampcreated submittedat submissiontime submissiondate publishedat publisheddate"
        " datepublished postedat posteddate dateposted reviewsdate unixtime timestampms ts at dt ds"
    ),
    "category": _names(
        "category *category maincategory categoryname categories genre genres department *type"
    ),
    "title": _names("*title *name"),
    "user": _names(
        "userid reviewerid customerid authorid memberid profileid revieweremail customeremail useremail email"
        " user username reviewer author customer reviewername authorname customername"
    ),
    "review_id": _names("reviewid ratingid recommendationid reviewuuid"),
    "version": _names(
        "updatedat editedat modifiedat lastmodified lastupdated timestampupdated updated modified dateupdated"
        " datemodified updateddate"
    ),
}

# In a table of items, a bare `id` or `title` is the item's. In a ratings file it is the review's.
_USUAL_IN_METADATA = {
    "item": (*USUAL["item"], "id"),
    "category": USUAL["category"],
    "title": (*USUAL["title"], "title", "name"),
}


@lru_cache(maxsize=4096)
def normal(name: str) -> str:
    """A column's name without letter case, spaces, punctuation or a unit in brackets."""
    return re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$|[\W_]", "", name.casefold())


def position(names: Sequence[str], wanted: str) -> int | None:
    """Where the column of this name is, by its exact spelling if it has several."""
    if wanted in names:
        return names.index(wanted)
    return next((at for at, name in enumerate(names) if normal(name) == normal(wanted)), None)


def item_columns(names: Sequence[str]) -> list[int]:
    """The columns of a table of items that could hold their ids, best first."""
    normals = [normal(name) for name in names]
    return [normals.index(usual) for usual in _USUAL_IN_METADATA["item"] if usual in normals]


def choose(
    names: Sequence[str], declared: dict[str, str], settings: InputSettings, metadata: bool = False
) -> dict[str, int]:
    """Each role's position: from the settings, else the format, else the usual names."""
    usual = _USUAL_IN_METADATA if metadata else USUAL
    asked = {role: getattr(settings, role) for role in SETTABLE if role in usual and getattr(settings, role)}
    unwanted = {role for role, name in asked.items() if name == "none"}
    found: dict[str, int] = {}
    for role, name in [*asked.items(), *declared.items()]:
        at = position(names, name)
        if at is not None and role not in found and role not in unwanted:
            found[role] = at
    positions = {
        normal(name): at for at, name in reversed(list(enumerate(names))) if at not in found.values()
    }
    for role, candidates in usual.items():
        best = next((name for name in candidates if name in positions), None)
        if best and role not in found and role not in unwanted:
            found[role] = positions[best]
    if "item" not in found and "title" in found:
        found["item"] = found["title"]
    return found

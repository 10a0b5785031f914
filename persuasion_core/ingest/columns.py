"""Which column holds the item, the rating, the time and the rest."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache

from persuasion_core.ingest.settings import InputSettings

REQUIRED = ("item", "rating", "time")
SETTABLE = (*REQUIRED, "category", "title", "user", "review_id")
_THINGS = "item product business hotel movie app book listing place restaurant game course recipe film"

Found = dict[str, list[int]]  # the positions of each role's columns


def _ranks(rivals: str, *others: str) -> dict[str, int]:
    """Names of one rank are rivals. `*` stands for each kind of thing that gets reviewed."""

    def expanded(text: str) -> list[str]:
        return [name.replace("*", thing) for name in text.split() for thing in _THINGS.split()]

    ranks = {name: rank for rank, name in reversed(list(enumerate(expanded(" ".join(others)), start=1)))}
    return ranks | dict.fromkeys(expanded(rivals), 0)


# Written as `normal` leaves them. Two ratings or times may well mean different things, so neither is
# preferred. An id and an email address name the same person, so the earlier name is used.
USUAL = {
    "item": _ranks(
        "*id parentasin productparent",
        "asin sku productsku isbn gmapid offeringid * producthandle *code *key packagename",
    ),
    "rating": _ranks(
        "rating starrating stars overall overallrating reviewrating ratingvalue reviewscore reviewstars"
        " userrating score ratings reviewsrating star",
        "rate votedup thumbs thumb thumbsup recommended liked vote",
    ),
    "time": _ranks(
        "time timestamp unixreviewtime reviewtime reviewdate reviewtimestamp reviewedat ratedat ratingdate"
        " createdat datetime date created createddate datecreated creationdate createdon createdtime"
        " timestampcreated submittedat submissiontime submissiondate publishedat publisheddate datepublished"
        " postedat posteddate dateposted reviewsdate unixtime timestampms sorttimestamp ts at",
        "dt ds",
    ),
    "category": _ranks(
        "", "category *category maincategory categoryname categories genre genres department *type"
    ),
    "title": _ranks("", "*title *name"),
    "user": _ranks(
        "",
        "userid reviewerid customerid authorid memberid profileid authorsteamid revieweremail customeremail",
        "useremail email user username reviewer author customer reviewername authorname customername",
    ),
    "review_id": _ranks("", "reviewid ratingid recommendationid reviewuuid"),
    "version": _ranks(
        "",
        "updatedat editedat modifiedat lastmodified lastupdated timestampupdated updated modified",
        "dateupdated datemodified updateddate",
    ),
}
# In a table of items, a bare `id` or `title` is the item's. In a ratings file it is the review's.
IN_METADATA = {
    "item": dict.fromkeys([*USUAL["item"], "id"], 0),
    "category": USUAL["category"],
    "title": _ranks("", "*title *name title name"),
}


@lru_cache(maxsize=4096)
def normal(name: str) -> str:
    """A column's name without letter case, spaces, punctuation, a unit in brackets or RecBole's type."""
    return re.sub(r"(?<=\w)\s*[(\[].*[)\]]\s*$|:(token|float)(_seq)?$|[\W_]", "", name.casefold())


def positions(names: Sequence[str], wanted: str) -> list[int]:
    """Where the column of this name is, or else those of a list such as `score,rating`."""
    if wanted in names:
        return [names.index(wanted)]
    if "," in wanted:
        return [at for part in wanted.split(",") for at in positions(names, part)]
    return [at for at, name in enumerate(names) if normal(name) == normal(wanted) != ""][:1]


def choose(
    names: Sequence[str], declared: Mapping[str, str], settings: InputSettings, metadata: bool = False
) -> tuple[Found, set[str]]:
    """Each role's columns: from the settings, else the format, else the usual names.

    Also returns the roles for which the columns are rivals, and someone must choose.
    """
    found, rivals = _chosen(tuple(names), tuple(declared.items()), settings, metadata)
    return dict(found), rivals


@lru_cache(maxsize=256)  # thousands of files may have one header
def _chosen(
    names: tuple[str, ...], declared: tuple[tuple[str, str], ...], settings: InputSettings, metadata: bool
) -> tuple[Found, set[str]]:
    usual = IN_METADATA if metadata else USUAL
    asked = [(role, getattr(settings, role)) for role in SETTABLE if role in usual]
    asked = [("item", settings.metadata_item), *asked] if metadata else asked
    found: Found = {}
    for role, name in [*asked, *declared]:
        if name and role not in found and (name == "none" or positions(names, name)):
            found[role] = [] if name == "none" else positions(names, name)
    taken, rivals = {at for places in found.values() for at in places}, set()
    free = {at: normal(name) for at, name in enumerate(names) if at not in taken}
    for role, ranks in usual.items():
        if role not in found and (ranked := {at: ranks[name] for at, name in free.items() if name in ranks}):
            best = [at for at, rank in ranked.items() if rank == min(ranked.values())]
            found[role] = best[:1] if min(ranked.values()) else best
            rivals |= {role} if len(found[role]) > 1 else set()
    if "item" not in found and "title" in found:
        found["item"] = found["title"]
    return {role: places for role, places in found.items() if places}, rivals

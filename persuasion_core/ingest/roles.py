"""What fills each role in one input. A column is used if it is named, declared or the one candidate."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from persuasion_core.errors import InputError
from persuasion_core.ingest import columns
from persuasion_core.ingest.columns import REQUIRED, Found
from persuasion_core.ingest.files import stem
from persuasion_core.ingest.formats import Format
from persuasion_core.ingest.settings import FROM_FILE, InputSettings, option
from persuasion_core.ingest.source import Head
from persuasion_core.ingest.strings import MISSING

_CLOCK = r"\d\d?:\d\d[^/-]*(-\d\d:?\d\d)?"
_RATING = r"([2-9]|10|\d[.,]5)([.,]0*)?( ?/ ?\d+| stars?)?"
_TIME = r"1\d{9}(\d{3})*(\.\d+)?|20\d{6}|\d+[-/.]\d+[-/.]\d.*|.*[A-Z][a-z]{2}.* \d{4}"


class Roles(NamedTuple):
    """The roles that columns fill, and those that the path does."""

    found: Found
    constants: dict[str, str]
    metadata: bool = False
    weak_category: bool = False  # it comes from the file's name
    item_columns: tuple[str, ...] = ()  # of metadata: those that could hold the ids, if there are several


def assign(
    name: str, head: Head, path: str, declared: Format, settings: InputSettings, is_metadata: bool
) -> Roles:
    """The roles in a table of items or of ratings. Raises `InputError` where the user must choose."""
    found, constants, rivals = _candidates(head, path, declared, settings, metadata=False)
    described, in_path, ids = _candidates(head, path, declared, settings, metadata=True)
    labels = {role for role, places in described.items() if places != described.get("item")} | set(in_path)
    describes = "item" in described and bool(labels or "none" in (settings.category, settings.title))
    is_plain_list = (
        describes and not {"rating", "time"} & {*found, *constants} and not _holds_ratings(head, described)
    )
    if is_plain_list or (describes and (is_metadata or declared.metadata)):
        choices = tuple(head.names[at] for at in described["item"] if ids)
        return Roles(described, in_path, metadata=True, item_columns=choices)
    if is_metadata:
        raise InputError(
            f"{name}: metadata needs a column of item ids and one of categories or titles. {_listed(head)} "
            "Name them with --set input.metadata_item=COLUMN --set input.category=COLUMN"
        )

    in_name = declared.from_name(stem(path)) if declared.from_name and path else {}
    named = {r: in_name[r] for r in in_name.keys() - {*found, *constants} if getattr(settings, r) != "none"}
    if settings.item == FROM_FILE and path:
        found.pop("item", None)
        named["item"] = stem(path)
    constants |= named
    if "time" in rivals and len(found["time"]) == 2:
        clocks = [at for at in found["time"] if _share(_CLOCK, head.texts(at)) == 1]
        if len(clocks) == 1:
            found |= {"clock": clocks, "time": [at for at in found["time"] if at not in clocks]}
    if missing := [role for role in REQUIRED if role not in found and (role not in constants or not found)]:
        raise _missing(name, head, missing, path if describes and "rating" in missing else "", settings)
    if unsettled := [role for role in REQUIRED if role in rivals and len(found.get(role, ())) > 1]:
        raise InputError(f"{name}: " + "\n".join(_question(head, role, found[role]) for role in unsettled))
    if settings.only and "only" not in {*found, *constants}:
        raise InputError(
            f"{name}: no column {settings.only.partition('=')[0]!r} (input.only). {_listed(head)} "
            "Name one that every file of ratings has, with --set input.only=COLUMN=VALUE"
        )
    if "review_id" not in found and settings.review_id != "none" and head.dialect.syntax != "columns":
        found |= _bare_id(head, found)
    found = {role: places for role, places in found.items() if role != "version" or "review_id" in found}
    return Roles(found, constants, weak_category="category" in named)


def _candidates(
    head: Head, path: str, declared: Format, settings: InputSettings, metadata: bool
) -> tuple[Found, dict[str, str], set[str]]:
    """Each role's columns, the roles that only folders such as `category=Books/` fill, and the rivals."""
    folders = [part.partition("=") for part in reversed(path.split("/")[:-1]) if "=" in part]
    keys = [unquote(key) for key, _, _ in folders]
    found, rivals = columns.choose(head.names, declared.columns, settings, metadata)
    in_path = columns.choose(keys, declared.columns, settings, metadata)[0] if keys else {}
    if settings.only and not metadata:
        for names, places in ((head.names, found), (keys, in_path)):
            if only := columns.positions(names, settings.only.partition("=")[0]):
                places["only"] = only
    constants = {}
    for role, (at, *_) in in_path.items():
        stand_in = role == "item" and found.get("item") == found.get("title")
        wanted = role not in found or stand_in or getattr(settings, role, None) == keys[at]
        # A folder such as `user=alice` says whose export this is, not who wrote the reviews.
        if wanted and role in (*REQUIRED, "category", "title", "only"):
            found.pop(role, None)
            constants[role] = unquote(folders[at][2]).replace("__HIVE_DEFAULT_PARTITION__", "")
    return found, constants, rivals


def _holds_ratings(head: Head, described: Found) -> bool:
    """Whether two of three signs show: many repeated items, a spare column of ratings, and one of times.

    A table of items may well show one: a row for each variant, a count in stock, or a date of release.
    """
    used = {at for places in described.values() for at in places}
    spare = [head.texts(at) for at in range(len(head.names)) if at not in used]
    items = head.texts(described["item"][0])
    signs = [any(_share(pattern, texts) > 0.6 for texts in spare) for pattern in (_RATING, _TIME)]
    return len(spare) > 1 and sum([*signs, 5 * len(set(items)) < 4 * len(items)]) > 1


def _bare_id(head: Head, found: Found) -> Found:
    """A column `id` names the reviews, unless it could be a row number or another id of the item."""
    for at in (at for at in columns.positions(head.names, "id") if [at] not in found.values()):
        ids, items = head.texts(at), head.texts(found["item"][0]) if "item" in found else [""]
        varied = len(set(ids)) > len(set(items)) or len(set(ids)) == len(ids) > 0
        if varied and not _share(r"[\d.]{1,10}", ids):
            return {"review_id": [at]}
    return {}


def _question(head: Head, role: str, places: list[int]) -> str:
    lines = [f"{len(places)} columns could hold the {role}. Choose one:"]
    for at in places:
        sample = ", ".join(repr(text[:30]) for text in head.texts(at)[:3])
        lines.append(option(role, head.names[at]) + (f"  ({sample})" if sample else ""))
    records = zip(*map(head.values, places), strict=True)
    if all(sum(str(value).strip().lower() not in MISSING for value in row) < 2 for row in records):
        either = option(role, ",".join(head.names[at] for at in places))
        lines.append(f"Or, if each row fills only one of them, {either}")
    return "\n  ".join(lines)


def _missing(
    name: str, head: Head, missing: list[str], as_metadata: str, settings: InputSettings
) -> InputError:
    asked = [
        f"no column {getattr(settings, role)!r} (input.{role})" for role in missing if getattr(settings, role)
    ]
    problem = asked[0] if asked else f"no {' or '.join(missing)} column was recognised"
    ways = ["Pass " + " ".join(option(role, "COLUMN") for role in missing)]
    if as_metadata:
        ways.append(f"if the file only describes items, {option('metadata', as_metadata)}")
    elif "item" in missing:
        ways.append(f"if each file holds the ratings of one item, {option('item', FROM_FILE)}")
    return InputError(f"{name}: {problem}. {_listed(head)} {' or, '.join(ways)}")


def _listed(head: Head) -> str:
    names = [repr(name[:40]) for name in head.names if name]
    return f"It has the columns {', '.join(names[:30])}{' and more' if len(names) > 30 else ''}."


def _share(pattern: str, texts: list[str]) -> float:
    return sum(bool(re.fullmatch(pattern, text)) for text in texts) / max(len(texts), 1)

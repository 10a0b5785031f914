"""What particular dumps need done to their fields, mostly to get one category from a list."""

import html

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.strings import as_bytes, first_filled

Fields = dict[str, pa.Array]

GENRES = (
    *("Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War"),
    "Western",
)

_YELP_SECTIONS = (
    "Active Life|Arts & Entertainment|Automotive|Beauty & Spas|Education|Event Planning & Services"
    "|Financial Services|Food|Health & Medical|Home Services|Hotels & Travel|Local Flavor|Local Services"
    "|Mass Media|Nightlife|Pets|Professional Services|Public Services & Government"
    "|Religious Organizations|Shopping"
)


def amazon(fields: Fields) -> Fields:
    """The first category given. The crawl left markup and HTML entities in names."""
    clean = {role: _without_html(values) for role, values in fields.items() if role != "item"}
    categories = [clean[role] for role in ("category", "other_category") if role in clean]
    return fields | clean | ({"category": first_filled(*categories)} if categories else {})


def yelp(fields: Fields) -> Fields:
    """Yelp lists about 1,300 tags in no order, so its top-level sections come first."""
    if "category" not in fields:
        return fields
    tags = as_bytes(fields["category"])
    sections = [
        _extract(tags, rf"(?:^|, ?)(?P<x>{names})(?:,|$)") for names in ("Restaurants", _YELP_SECTIONS)
    ]
    return fields | {"category": first_filled(*sections, _extract(tags, r"^(?P<x>[^,]*)"))}


def movielens(fields: Fields) -> Fields:
    """The first genre. A film without one says "(no genres listed)"."""
    if "category" not in fields:
        return fields
    return fields | {"category": _extract(as_bytes(fields["category"]), r"^(?P<x>[^|(]*)")}


def movielens_100k(fields: Fields) -> Fields:
    """The first genre whose column holds a 1."""
    flagged = [pc.if_else(pc.equal(as_bytes(fields[genre]), b"1"), genre.encode(), b"") for genre in GENRES]
    return fields | {"category": first_filled(*flagged)}


def tripadvisor(fields: Fields) -> Fields:
    """The overall rating has its own line in one release, and precedes the aspects' in the other."""
    first = _extract(as_bytes(fields["rating"]), r"^(?P<x>\S*)")
    return fields | {"rating": first_filled(as_bytes(fields["overall"]), first)}


def _extract(values: pa.Array, pattern: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(values, pattern), 0).fill_null(b"")


def _without_html(values: pa.Array) -> pa.Array:
    values = as_bytes(values)
    values = pc.if_else(pc.match_substring_regex(values, r"^<|^var aPageStart"), b"", values)
    values = pc.replace_substring(pc.replace_substring(values, "&quot;", '"'), "&amp;", "&")
    escaped = pc.match_substring_regex(values, r"&#?\w+;")
    plain = [html.unescape(value.decode(errors="replace")) for value in values.filter(escaped).to_pylist()]
    return pc.replace_with_mask(values, escaped, pa.array(plain, pa.binary()))

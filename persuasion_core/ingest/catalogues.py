"""What particular dumps need done to a field, mostly to get one category from a list."""

import html
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.strings import as_bytes, first_filled, first_listed

_GENRES = """Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror
Musical Mystery Romance Sci-Fi Thriller War Western"""
_YELP_SECTIONS = (
    "Active Life|Arts & Entertainment|Automotive|Beauty & Spas|Education|Event Planning & Services"
    "|Financial Services|Food|Health & Medical|Home Services|Hotels & Travel|Local Flavor|Local Services"
    "|Mass Media|Nightlife|Pets|Professional Services|Public Services & Government"
    "|Religious Organizations|Shopping"
)


def without_html(values: pa.Array) -> pa.Array:
    """Amazon's crawl left markup and HTML entities in names."""
    values = first_listed(values)
    values = pc.if_else(pc.match_substring_regex(values, r"^<|^var aPageStart"), b"", values)
    values = pc.replace_substring(pc.replace_substring(values, "&quot;", '"'), "&amp;", "&")
    escaped = pc.match_substring_regex(values, r"&#?\w+;")
    plain = [html.unescape(value.decode(errors="replace")) for value in values.filter(escaped).to_pylist()]
    return pc.replace_with_mask(values, escaped, pa.array(plain, pa.binary()))


def yelp_section(tags: pa.Array) -> pa.Array:
    """Yelp lists about 1,300 tags in no order, so its top-level sections come first."""
    tags = as_bytes(pc.binary_join(tags, ",") if pa.types.is_list(tags.type) else tags)
    patterns = (rf"""(?:^|[,;'"] ?)(?P<x>{names})(?:[,;'"]|$)""" for names in ("Restaurants", _YELP_SECTIONS))
    sections = [_extract(tags, pattern) for pattern in patterns]
    return first_filled(*sections, _extract(first_listed(tags), r"^(?P<x>[^,;]*)"))


def first_genre(genres: pa.Array) -> pa.Array:
    """A film without one says "(no genres listed)"."""
    return _extract(first_listed(genres), r"^(?P<x>[^|(]*)")


def first_word(ratings: pa.Array) -> pa.Array:
    """TripAdvisor's overall rating precedes those of the aspects."""
    return _extract(as_bytes(ratings), r"^(?P<x>\S*)")


def _flagged(genre: str, flags: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(as_bytes(flags), b"1"), genre.encode(), b"")


# MovieLens 100K has a column of 0 and 1 for each genre.
GENRE_FLAGS = {
    f"category+{n:02}".removesuffix("+00"): partial(_flagged, g) for n, g in enumerate(_GENRES.split())
}


def _extract(values: pa.Array, pattern: str) -> pa.Array:
    return pc.struct_field(pc.extract_regex(values, pattern), 0).fill_null(b"")

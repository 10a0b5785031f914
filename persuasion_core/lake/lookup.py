"""Finding one item by its id or title, reading as little of the lake as that takes."""

import re
from difflib import SequenceMatcher
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.lake.lake import Lake

_SUGGESTED, _COMPARED = 5, 300
# A shorter query is one slip away from nearly anything. Of a longer one, the start is enough to go by.
_SHORTEST_MISTYPED, _LONGEST_PATTERN = 4, 24
_ACCENTED = r"\x{C0}-\x{24F}\x{1E00}-\x{1EFF}"
_BRACKETS = r"(?:\s*\([^()]*\))"
_SHORTER_TITLES = (
    (rf"{_BRACKETS}+$", ""),  # Seven (a.k.a. Se7en) (1995)
    (rf"^(.+), (the|an?){_BRACKETS}*$", r"\2 \1"),  # Matrix, The (1999)
    (r"\s+(18|19|20)\d\d$", ""),  # Pulp Fiction 1994
)


def find_item(lake: Lake, query: str) -> dict[str, Any]:
    """The row of `items` with this id, or else the only one with this title, as `_titled` reads it."""
    query = query.encode(errors="replace").decode()
    if row := _row(lake, "items", query):
        return row.to_pylist()[0]
    wanted = query.strip()
    if not wanted:
        raise InputError("The item is blank. Give an id or a title.")
    pattern = _near(wanted)
    near = lake.arrow(
        "items",
        ["item_id", "title", "n_ratings"],
        pc.match_substring_regex(pc.field("title"), pattern)
        | pc.match_substring_regex(pc.field("item_id"), pattern),
    )
    titled = _titled(near, query)
    if len(titled) == 1:
        return find_item(lake, titled["item_id"][0].as_py())
    if titled:
        listed = _listed(_closest(titled, wanted))
        raise InputError(f"{len(titled):,} items have the title {query!r}. Give one's id:{listed}")
    advice = (
        f"Did you mean:{_listed(_closest(near, wanted))}"
        if near
        else "Nothing is close. `persuasion export LAKE items` lists them all."
    )
    raise InputError(f"No item has the id or title {query!r}. {advice}")


def history(lake: Lake, item_id: str) -> tuple[NDArray[np.float64], NDArray[np.datetime64]]:
    """An item's ratings on the input's scale, oldest first, and their times in UTC."""
    return _ratings_and_times(sequence(lake, item_id))


def counted_history(lake: Lake, item_id: str) -> tuple[NDArray[np.float64], NDArray[np.datetime64]]:
    """The same, without the ratings that are set aside."""
    row = sequence(lake, item_id)
    ratings, times = _ratings_and_times(row)
    counted = ~np.array(row["set_aside"][0].as_py() or [False] * len(ratings))
    return ratings[counted], times[counted]


def sequence(lake: Lake, item_id: str) -> pa.Table:
    """An item's row of `sequences`."""
    row = _row(lake, "sequences", item_id)
    if row is None:
        raise InputError(f"No item has the id {item_id!r}.")
    return row


def _ratings_and_times(row: pa.Table) -> tuple[NDArray[np.float64], NDArray[np.datetime64]]:
    ratings, times = (row[name][0].values.to_numpy() for name in ("ratings", "times"))
    return ratings.astype(np.float64), times


def _row(lake: Lake, table: str, item_id: str) -> pa.Table | None:
    """Every bucket has a row group whose range holds the id, so only their ids are read until it is found."""
    dataset, is_wanted = lake.dataset(table), pc.field("item_id") == item_id
    for file in dataset.get_fragments():
        group = file.subset(is_wanted)
        if group.to_table(columns=["item_id"], filter=is_wanted):
            return group.to_table(dataset.schema, filter=is_wanted)
    return None


def _titled(items: pa.Table, query: str) -> pa.Table:
    """The items with exactly this title; or else in any case and accents; or else without its year."""
    if exact := items.filter(pc.field("title") == query):
        return exact
    # Some dumps have no titles, and ids such as "Pulp Fiction 1994".
    names, wanted = _folded(pc.coalesce(items["title"], items["item_id"])), _folded(pa.array([query]))[0]
    if found := items.filter(pc.and_(pc.equal(names, wanted), items["title"].is_valid())):
        return found
    for pattern, replacement in _SHORTER_TITLES:
        shorter = pc.replace_substring_regex(names, pattern, replacement)
        if found := items.filter(pc.and_(pc.equal(shorter, wanted), pc.not_equal(shorter, names))):
            return found
    return found


def _folded(texts: pa.Array | pa.ChunkedArray) -> pa.Array | pa.ChunkedArray:
    plain = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\pM", "")
    return pc.utf8_lower(pc.utf8_trim_whitespace(plain))


def _near(query: str) -> str:
    """A pattern for text that holds the query with any accents, its words in order, or it with one slip."""
    start = query[:_LONGEST_PATTERN]
    letters = _folded(pa.array([start]))[0].as_py()
    ways = [re.escape(start), *([_with_any_accents(letters)] if letters else [])]
    if len(words := list(map(_with_any_accents, re.findall(r"\w+", letters)))) > 1:
        ways += [".*".join(words), ".*".join([*words[1:], words[0]])]  # as in "Matrix, The"
    if len(start) >= _SHORTEST_MISTYPED:
        for at in range(len(start)):
            before, here, following, after = map(
                re.escape, (start[:at], start[at], start[at + 1 : at + 2], start[at + 2 :])
            )
            ways += [f"{before}.?{here}?{following}{after}", f"{before}{following}{here}{after}"]
    return "(?is)" + "|".join(ways)


def _with_any_accents(text: str) -> str:
    return "".join(rf"[{char}{_ACCENTED}]\pM*" if "a" <= char <= "z" else re.escape(char) for char in text)


def _closest(items: pa.Table, query: str) -> list[dict[str, Any]]:
    """The items most like the query. Of equals, the most rated comes first."""
    id_distance, title_distance = (
        pc.abs(pc.subtract(pc.utf8_length(items[name]), len(query))) for name in ("item_id", "title")
    )
    holds = pc.or_kleene(
        *(pc.match_substring(items[name], query, ignore_case=True) for name in ("item_id", "title"))
    )
    items = items.append_column("holds", holds.fill_null(False))
    items = items.append_column("distance", pc.min_element_wise(id_distance, title_distance))
    order = [("holds", "descending"), ("distance", "ascending"), ("n_ratings", "descending")]
    rows = items.take(pc.select_k_unstable(items, _COMPARED, order)).to_pylist()

    def unlikeness(row: dict[str, Any]) -> tuple[bool, float, int, str]:
        names = (row["item_id"], row["title"] or "")
        likeness = max(SequenceMatcher(None, query.lower(), name[:200].lower()).ratio() for name in names)
        return not row["holds"], -likeness, -row["n_ratings"], row["item_id"]

    return sorted(rows, key=unlikeness)[:_SUGGESTED]


def _listed(rows: list[dict[str, Any]]) -> str:
    def line(row: dict[str, Any]) -> str:
        title = f"  {row['title'][:80]!r}" if row["title"] else ""
        return f"\n  {row['item_id']!r}{title}  ({row['n_ratings']:,} rated)"

    return "".join(map(line, rows))

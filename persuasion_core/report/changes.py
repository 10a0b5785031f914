"""What changed since the run before, in words."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.report.packing import by_column
from persuasion_core.report.words import Row, counted

_OF_A_KIND = 500
# For one item and for several, in the order in which they are listed.
_KINDS = {
    "moved": ("has a score that moved noticeably", "have scores that moved noticeably"),
    "set_aside": ("has more or fewer ratings set aside", "have more or fewer ratings set aside"),
    "recategorised": ("changed category", "changed category"),
    "reranked": ("changed mainly in rank", "changed mainly in rank"),
    "new": ("is new", "are new"),
    "gone": ("is gone", "are gone"),
}
_CAUSES = {
    "incidents": "a change in which ratings are set aside",
    "new_ratings": "new ratings",
    "removed_ratings": "removed ratings",
    "edited_ratings": "edited ratings",
    "other_items": "other items' scores",
    "reviewers": "what its reviewers did elsewhere",
    "category_model": "the refit of its category",
}


def tallies(changes: pa.Table, categories: Sequence[str]) -> dict[str, NDArray[np.int64]]:
    """For each category, its changes of each kind. A last place is for categories that are gone."""
    places = pc.index_in(changes["category"], pa.array(categories, pa.string()))
    category = places.fill_null(len(categories)).to_numpy()
    chosen = {f"changes_{kind}": pc.equal(changes["change"], kind).to_numpy() for kind in _KINDS}
    found = {
        name: np.bincount(category[rows], minlength=len(categories) + 1) for name, rows in chosen.items()
    }
    return found | {"changes": np.sum(list(found.values()), axis=0)}


def sentence(tally: Row) -> str:
    """How many items changed, and how."""
    kinds = [(count, words) for kind, words in _KINDS.items() if (count := tally[f"changes_{kind}"])]
    parts = [f"{counted(count, 'item')} {words[count > 1]}." for count, words in kinds]
    return " ".join(parts) or "No item is new or gone, and no score has moved noticeably."


def largest(changes: pa.Table) -> dict[str, list[Any]]:
    """Of each kind, the items that moved furthest, and then the most rated."""
    # The first release followed only the intrinsic score.
    score = "ranking" if has_rankings(changes) else "score"
    before, after = changes[f"{score}_before"], changes[f"{score}_after"]
    move = pc.subtract(pc.round(after, 2), pc.round(before, 2))
    columns = {"before": before, "after": after, "move": move, "size": pc.abs(move).fill_null(0)}
    table = pa.table({name: changes[name] for name in changes.column_names} | columns)
    order = [(name, "descending") for name in ("size", "ratings_after", "ratings_before")] + [
        ("item_id", "ascending")
    ]
    kinds = (table.filter(pc.field("change") == kind) for kind in _KINDS)
    listed = pa.concat_tables(
        rows.take(pc.select_k_unstable(rows, _OF_A_KIND, order)) if rows else rows for rows in kinds
    )
    shown = ["item_id", "title", "ratings_before", "ratings_after", "before", "after", "move"]
    what = list(map(_what, listed.to_pylist()))
    return by_column(listed.select(shown)) | {"category": listed["category"].to_pylist(), "what": what}


def has_rankings(changes: pa.Table) -> bool:
    """Whether the run recorded `ranking_score` before and after."""
    return any(changes[name].null_count < len(changes) for name in ("ranking_before", "ranking_after"))


def _what(row: Row) -> str:
    match row["change"]:
        case "moved":
            own = f"own quality {row['score_before']:.2f} to {row['score_after']:.2f}"
            unseen = abs(row["score_after"] - row["score_before"]) > 2 * row["size"] + 0.01
            return f"Moved because of {_CAUSES[row['cause']]}" + (f" ({own})" if unseen else "")
        case "reranked":
            ranks = f"Rank went from {row['rank_before']:,} to {row['rank_after']:,}"
            return f"{ranks}, because of {_CAUSES[row['cause']]}"
        case "recategorised":
            return f"Moved from {row['category_before'][:100]} to {row['category'][:100]}"
        case "set_aside":
            return "More or fewer of its ratings are set aside"
        case _:
            return f"The item is {row['change']}"

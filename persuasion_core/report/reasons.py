"""Why an item's plain mean is off, in the words that the page, the card and an export all use."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.lake.export import Batches
from persuasion_core.lake.lake import Lake
from persuasion_core.report import words
from persuasion_core.report.words import GAP_PARTS
from persuasion_core.scale import Scale

COLUMNS = [
    *("item_id", "n_ratings", "n_set_aside", "extrinsic_score", "score_gap", *GAP_PARTS),
    *("intrinsic_score", "intrinsic_low", "intrinsic_high"),
    *("quality_change", "changed_since"),
]
# With fewer, the largest gaps are those of items that happened to get one angry review.
MIN_RATINGS = 10
NO_REASON = "its plain mean is fair over its life"
# For a plain mean that is too low, and for one that is too high.
_BY_DIRECTION = {
    "gap_reviewers": (
        "marked down by harsh or occasional reviewers",
        "marked up by generous or occasional reviewers",
    ),
    "gap_trend": (
        "similar items with this many ratings tend to be marked down",
        "similar items with this many ratings tend to be marked up",
    ),
    "gap_herding": (
        "its early ratings seem to have steered later ones down",
        "its early ratings seem to have steered later ones up",
    ),
}


def noticeable(scale: Scale) -> float:
    """The least gap worth a word: a twentieth of a star out of five, which can change the digit on show."""
    return (scale.high - scale.low) / 80


def standing(items: pa.Table, scale: Scale) -> NDArray[np.int8]:
    """1 where the plain mean is clearly too high, -1 where it is clearly too low, and otherwise 0."""
    own, low, high = (items[f"intrinsic_{name}"].to_numpy() for name in ("score", "low", "high"))
    gap = items["score_gap"].to_numpy()
    # An interval's arm is short near the scale's end, where any item with only top ratings would clear it.
    margin = np.maximum(np.where(gap > 0, high - own, own - low), (high - low) / 2)
    is_clear = (abs(gap) > margin) & (abs(gap) >= noticeable(scale))
    is_clear &= items["n_ratings"].to_numpy() >= MIN_RATINGS
    return np.where(is_clear, np.sign(gap), 0).astype(np.int8)


def largest_part(items: pa.Table) -> NDArray[np.int64]:
    """The place in `GAP_PARTS` of the part that does the most to make each item's gap."""
    return np.asarray((_parts(items) * items["score_gap"].to_numpy()).argmax(axis=0))


def rounded_parts(items: pa.Table) -> dict[str, NDArray[np.float64]]:
    """Both scores, the gap and its parts to two decimals, rounded so that they add up as they are printed."""
    plain = items["extrinsic_score"].to_numpy()
    steps = np.vstack([plain, plain - _parts(items).cumsum(axis=0)]).round(2)
    parts = dict(zip(GAP_PARTS, (steps[:-1] - steps[1:]).round(2), strict=True))
    gap = (steps[0] - steps[-1]).round(2)
    return {"extrinsic_score": steps[0], "intrinsic_score": steps[-1], "score_gap": gap} | parts


class Reasons:
    """The one-line reasons of a run's items."""

    def __init__(self, lake: Lake) -> None:
        columns = ["item_id", "start", "end", "n_ratings", "mean_inside"]
        self._incidents = lake.arrow("incidents", columns, pc.field("n_set_aside") > 0)
        self._scale = lake.commit.scale

    def of(self, items: pa.Table) -> pa.Array:
        """For rows with the `COLUMNS`: the gap's largest part, and any incident or change that matters."""
        items = items.select(COLUMNS).combine_chunks()
        since = pc.strftime(items["changed_since"].cast(pa.timestamp("us")), "%B %Y")
        change = pc.binary_join_element_wise("clearly", items["quality_change"], "since", since, " ")
        has_gap = abs(items["score_gap"].to_numpy()) >= noticeable(self._scale)
        largest = np.where(has_gap, np.array(list(GAP_PARTS))[largest_part(items)], "")
        reason = _of_gap(items, largest)
        for more in (self._set_aside(items, largest), change):
            reason = pc.coalesce(pc.binary_join_element_wise(reason, more, "; "), reason, more)
        return reason.fill_null(NO_REASON).combine_chunks()

    def added_to(self, schema: pa.Schema, batches: Batches) -> tuple[pa.Schema, Batches]:
        """The table `items`, with `reason` as its last column."""
        explained = (rows.append_column("reason", self.of(pa.table(rows))) for rows in batches if len(rows))
        return schema.append(pa.field("reason", pa.string())), explained

    def _set_aside(self, items: pa.Table, largest: NDArray[np.str_]) -> pa.Array:
        """Null where no ratings are set aside, or too few to matter."""
        size = abs(items["gap_incidents"].fill_null(0).to_numpy())
        matters = (largest == "gap_incidents") | (size >= noticeable(self._scale))
        ids, counts = (items[name].filter(matters) for name in ("item_id", "n_set_aside"))
        incidents: dict[str, list[words.Row]] = defaultdict(list)
        for row in self._incidents.filter(pc.is_in(self._incidents["item_id"], ids)).to_pylist():
            incidents[row["item_id"]].append(row)
        phrases = [
            words.set_aside(count, incidents[item_id], self._scale)
            for item_id, count in zip(ids.to_pylist(), counts.to_pylist(), strict=True)
        ]
        return pa.array(phrases, pa.string()).take(pa.array(matters.cumsum() - 1, mask=~matters))


def _of_gap(items: pa.Table, largest: NDArray[np.str_]) -> pa.Array:
    """The phrase for each item's `largest` part, but for incidents. Each distinct one is written once."""
    phrases = [phrase for pair in _BY_DIRECTION.values() for phrase in pair]
    chosen, is_high = np.full(len(items), -1), items["score_gap"].to_numpy() > 0
    for place, part in enumerate(_BY_DIRECTION):
        chosen = np.where(largest == part, 2 * place + is_high, chosen)
    counted = items["n_ratings"].to_numpy() - items["n_set_aside"].fill_null(0).to_numpy()
    few = largest == "gap_sampling"
    counts, which = np.unique(counted[few], return_inverse=True)
    chosen[few] = len(phrases) + which
    phrases += [f"only {words.counted(count, 'rating')}" for count in counts.tolist()]
    return pa.array(phrases).take(pa.array(chosen, mask=chosen < 0))


def _parts(items: pa.Table) -> NDArray[np.float64]:
    """A row for each part. A run that is older than a part has none of it."""
    return np.array([items[part].fill_null(0).to_numpy() for part in GAP_PARTS])

"""Saying which of people's decisions did not do what they were meant to."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.decisions import Decisions
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import WHOLE
from persuasion_core.stages.order import rated
from persuasion_core.stages.set_aside import decided_in, set_aside

# One row for each line of the file that matches a rating, and whether a rating had to be spared from it.
MATCHES = pa.schema([WHOLE, ("line", pa.int64()), ("spared", pa.int64())])
_LISTED = 5


def match_decisions(sequences: pa.Table, context: Context) -> pa.Table:
    """The columns PUBLISHED of SEQUENCES, to MATCHES."""
    named = pa.array(context.decisions.by_item, pa.string())
    items = rated(sequences.filter(pc.is_in(sequences["item_id"], named)))
    if not len(items):
        return MATCHES.empty_table()
    ratings, _, aside = set_aside(items, context)
    offsets, rows = ratings.histories.offsets, []
    for item, decisions in decided_in(items, context).items():
        own = slice(offsets[item], offsets[item + 1])
        covered = [(decision, decision.covers(ratings.times[own])) for decision in decisions]
        matched = [(decision, span) for decision, span in covered if span.stop > span.start]
        on_first = next((decision for decision, span in reversed(matched) if span.start == 0), None)
        spared = on_first if on_first and on_first.sets_aside and not aside[own.start] else None
        rows += [{"whole": 0, "line": one.line, "spared": int(one is spared)} for one, _ in matched]
    return pa.Table.from_pylist(rows, MATCHES)


def decision_notes(matches: pa.Table, decisions: Decisions) -> tuple[str, ...]:
    """From the run's MATCHES."""
    item_on = {one.line: item for item, own in decisions.by_item.items() for one in own}
    unmatched = sorted(item_on.keys() - set(matches["line"].to_pylist()))
    spared = sorted(matches.filter(pc.field("spared") > 0)["line"].to_pylist())
    remarks = {
        "No rating of that item lies between those dates": [f"{n} ({item_on[n]!r})" for n in unmatched],
        "An item needs one rating that counts, so its first still does": [
            f"{n} ({item_on[n]!r})" for n in spared
        ],
        "No decision is given": list(map(str, decisions.blank)),
    }
    return tuple(
        f"{decisions.name}, {_lines(lines)}: {remark}." for remark, lines in remarks.items() if lines
    )


def _lines(lines: Sequence[str]) -> str:
    more = f" and {len(lines) - _LISTED:,} more" if len(lines) > _LISTED else ""
    return f"{'line' if len(lines) == 1 else 'lines'} {', '.join(lines[:_LISTED])}{more}"

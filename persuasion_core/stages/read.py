"""The first stage: from what the parser gives to the frame STAGED, and from there to `rejects`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.ingest.rows import Parsed
from persuasion_core.ingest.tally import Tally
from persuasion_core.lake.tables import REJECTS
from persuasion_core.stages.buckets import by_item
from persuasion_core.stages.frames import REFUSED, SLICE, TALLIES, build
from persuasion_core.stages.rules import Rules

_FLUSH_BYTES = 96 << 20


def read(parsed: Iterable[Parsed], slices: int) -> Iterator[pa.Table]:
    """Tables of ratings and of refused records, and then one of tallies, from the parser's parts."""
    tallies: dict[int, Tally] = defaultdict(Tally)
    waiting: list[pa.Table] = []
    size = 0
    for number, (rows, rejects, counted) in enumerate(parsed):
        for origin, tally in counted:
            tallies[origin] += tally
        if rejects.num_rows:
            place = {"slice": (counted[0][0] + number * 37) % slices, "origin": rejects["origin"]}
            yield build(
                REFUSED.set(0, SLICE), place | {"reason": rejects["reason"], "shown": rejects["value"]}
            )
        if rows.num_rows:
            waiting.append(rows)
            size += waiting[-1].nbytes
        if size > _FLUSH_BYTES:
            yield _sliced(waiting, slices)
            waiting, size = [], 0
    if waiting:
        yield _sliced(waiting, slices)
    texts = [tally.to_json() for tally in tallies.values()]
    yield build(TALLIES, {"slice": 0, "origin": list(tallies), "tally": texts})


def tallies_by_origin(rows: pa.Table) -> dict[int, Tally]:
    """Add up the rows of TALLIES from all tasks."""
    total: dict[int, Tally] = defaultdict(Tally)
    for row in rows.to_pylist():
        total[row["origin"]] += Tally.from_json(row["tally"])
    return total


def refused_late(rules: Rules) -> Iterator[pa.Table]:
    """Rows of REFUSED for the ratings that the run's scale or their file's date order refused."""
    for source, reason, value, count in rules.reading.late:
        texts = {"reason": pa.repeat(reason, count), "shown": pa.repeat(value, count)}
        yield build(REFUSED, {"bucket": 0, "origin": rules.origins[source]} | texts)


def rejects_table(refused: pa.Table, rules: Rules) -> pa.Table:
    """REFUSED to the rows of `rejects`."""
    source = pa.array(rules.names, pa.string()).take(pc.index_in(refused["origin"], pa.array(rules.origins)))
    rows = REJECTS.build({"source": source, "reason": refused["reason"], "value": refused["shown"]})
    return rows.filter(source.is_valid())


def _sliced(parts: list[pa.Table], slices: int) -> pa.Table:
    """The parts as one table, less the columns that say nothing, which would be a third of the bytes."""
    rows = pa.concat_tables(parts)
    silent = [name for name in ("category", "title") if rows[name].null_count == len(rows)]
    silent += [name for name in ("reviewer", "review") if not pc.max(rows[name]).as_py()]
    silent += [name for name in ("version", "other_time") if rows[name].equals(rows["time"])]
    return by_item(rows.drop_columns(silent), slices).rename_columns({"bucket": "slice"})

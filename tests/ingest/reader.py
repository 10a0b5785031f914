"""The reading stage without Spark: plan, parse in pieces, review and settle."""

import pickle
from collections import namedtuple
from dataclasses import dataclass, fields, replace
from itertools import pairwise

import pandas as pd
import pyarrow as pa

from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.parse import cut_batches, parse
from persuasion_core.ingest.plan import plan_inputs, table_source
from persuasion_core.ingest.review import Reading, review, settle
from persuasion_core.ingest.rows import METADATA, ROWS, review_keys
from persuasion_core.ingest.settings import InputSettings, ScaleSettings
from persuasion_core.ingest.source import Plan
from persuasion_core.ingest.tally import Tally
from persuasion_core.storage import ArrowStorage

SALT = b"salt"
Part = namedtuple("Part", "rows rejects tally")


@dataclass
class Result:
    plan: Plan
    reading: Reading
    tallies: list
    rows: pd.DataFrame  # the kept ratings, before repeats are dropped
    metadata: pd.DataFrame
    rejects: list

    @property
    def triples(self):
        """(item, rating, Unix seconds) of each row, in order."""
        return list(zip(self.rows.item_id, self.rows.rating, self.rows.time // 10**6, strict=True))

    @property
    def dates(self):
        return [str(moment) for moment in pd.to_datetime(self.rows.time, unit="us")]


def read(*paths, cuts=1, **options):
    """Read files, each in `cuts` pieces where it may be cut. Options are input and scale settings."""
    settings, scale = _settings(options)
    plan = pickle.loads(pickle.dumps(plan_inputs([str(path) for path in paths], settings, ArrowStorage())))
    return _reviewed(plan, [parse_in_pieces(source, cuts) for source in plan.sources], settings, scale)


def read_table(table, **options):
    settings, scale = _settings(options)
    source = table_source("frame", table.column_names, settings)
    parts = parsed(source, cut_batches(source, table.select(source.columns).to_batches()))
    return _reviewed(Plan((source,), ()), [parts], settings, scale)


def parsed(source, blocks):
    parts = parse([(0, source, blocks)], SALT)
    return [
        Part(rows.select(ROWS.names), rejects.drop_columns("origin"), sum((t for _, t in tallies), Tally()))
        for rows, rejects, tallies in parts
    ]


def parse_in_pieces(source, cuts):
    cuts = cuts if source.splittable or source.kind == "parquet" else 1
    bounds = [source.size * cut // cuts for cut in range(cuts + 1)]
    ranges = [(start, stop) for start, stop in pairwise(bounds) if start < stop]
    parts = [part for start, stop in ranges for part in parsed(source, cut_local(source, start, stop))]
    if any(part.tally.needs_whole_file for part in parts):
        return parse_in_pieces(replace(source, splittable=False), 1)
    return parts


def write(path, *lines, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes("".join(f"{line}\n" for line in lines).encode(encoding, "surrogateescape"))
    return path


def ratings_file(path, ratings, item="a"):
    return write(
        path, "item,rating,time", *(f"{item},{r},{1_500_000_000 + n}" for n, r in enumerate(ratings))
    )


def _settings(options):
    scale = {f.name: options.pop(f.name) for f in fields(ScaleSettings) if f.name in options}
    return InputSettings(**options), ScaleSettings(**scale)


def _reviewed(plan, parsed, settings, scale):
    tallies = [Tally.from_json(sum((p.tally for p in parts), Tally()).to_json()) for parts in parsed]
    reading = pickle.loads(pickle.dumps(review(plan.sources, tallies, settings, scale)))
    tables = []
    for at, parts in enumerate(parsed):
        for part in parts:
            part.rows.validate(full=True)
            assert part.rows.schema == ROWS
            tables.append(part.rows.append_column("source", pa.repeat(at, len(part.rows))))
    table = pa.concat_tables(tables).drop_columns(["category", "title"])
    frame = table.to_pandas().assign(key=review_keys(table))
    for label in ("category", "title"):
        values = [value for part in tables for value in part[label].to_pylist()]
        frame[label] = pd.Series(values, dtype=object)
    describes = frame["flags"] & METADATA > 0
    rows = frame[~describes].copy()
    level, rows["time"] = settle(
        reading, *(rows[c].to_numpy() for c in ("source", "value", "time", "other_time", "flags"))
    )
    rows["rating"] = reading.scale.values[level]
    rated = [parts for source, parts in zip(plan.sources, parsed, strict=True) if source.role == "ratings"]
    rejects = [tuple(row.values()) for parts in rated for part in parts for row in part.rejects.to_pylist()]
    assert sum(count for *_, count in reading.late) == (level < 0).sum()
    rejects += [(reason, value) for _, reason, value, count in reading.late for _ in range(count)]
    rows = rows[(level >= 0) & pd.Series(reading.used).to_numpy()[rows.source]]
    assert len(rejects) == reading.rejected.total()
    assert reading.records == len(rows) + reading.copied + len(rejects)
    return Result(plan, reading, tallies, rows, frame[describes], rejects)

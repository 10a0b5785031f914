"""A trial reading of the start of the inputs, with a run's checks and no JVM."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.errors import InputError
from persuasion_core.histories import DAY
from persuasion_core.ingest import files, rows
from persuasion_core.ingest.columns import SETTABLE
from persuasion_core.ingest.formats import PLAIN
from persuasion_core.ingest.heads import head_of, open_parquet
from persuasion_core.ingest.parse import BLOCK_BYTES, BLOCK_ROWS, cut_batches, cut_text, parse
from persuasion_core.ingest.plan import TABLE_PREFIX, plan_inputs
from persuasion_core.ingest.review import Reading
from persuasion_core.ingest.settings import NO_SETTING, InputSettings
from persuasion_core.ingest.source import Plan, Source
from persuasion_core.lake.commit import Counts
from persuasion_core.pipeline.in_memory import gather
from persuasion_core.settings import Settings
from persuasion_core.stages.count import account_for, count, reading_notes
from persuasion_core.stages.order import order
from persuasion_core.stages.rules import Rules
from persuasion_core.storage import ArrowStorage, FileInfo

_MOST_FILES, _MOST_RECORDS = 50, 100_000
_SALT = b"nothing is kept"


class Trial(NamedTuple):
    """What the records that were read came to. `whole` says that they are all there is."""

    whole: bool
    counts: Counts
    items: int
    reading: Reading
    days: tuple[date, date]
    day_first: bool | None  # None unless the files write day and month as numbers, in one order
    notes: tuple[str, ...]


def plan_files(inputs: Sequence[str], settings: InputSettings) -> Plan:
    """As a run would plan these files."""
    if any(name.startswith(TABLE_PREFIX) for name in inputs):
        raise InputError(f"Only Spark can open a table, and inspect starts none. {NO_SETTING}")
    return plan_inputs(inputs, settings, ArrowStorage())


def by_layout(plan: Plan) -> list[list[Source]]:
    """The sources that are read alike, with the ratings first."""
    alike = defaultdict(list)
    for source in plan.sources:
        alike[source.role != "ratings", source.description].append(source)
    return [alike[key] for key in sorted(alike)]


def first_values(source: Source, settings: InputSettings) -> dict[str, list[str]]:
    """The first distinct values of each column in use, where the file is a table."""
    head = head_of(FileInfo(source.uri, source.size, 0), source.name, settings, ArrowStorage())
    columns = source.layout.columns.values()
    return {column.name: list(dict.fromkeys(head.texts(column.position))) for column in columns if head}


def try_reading(plan: Plan, settings: Settings) -> Trial:
    """Read the start of some files of each layout. Raises `InputError` where a run of those would stop."""
    parts: dict[int, list[rows.Records]] = {}
    sources: list[Source] = []
    whole = len(plan.sources) <= _MOST_FILES
    for source in islice(filter(None, chain(*zip_longest(*by_layout(plan)))), _MOST_FILES):
        if sum(part.rows for part in chain(*parts.values())) > _MOST_RECORDS:
            whole = False
            break
        blocks = _first_blocks(source)
        parts[len(sources)], whole = blocks[:1], whole and len(blocks) < 2
        sources.append(source)
    found = gather(parse(((origin, sources[origin], parts[origin]) for origin in parts), _SALT), 1)
    try:
        rules = Rules.of(sources, {origin: found.tallies[origin] for origin in parts}, settings)
        sequences = pa.concat_tables(order(ratings, rules) for ratings in found.buckets.values())
        counts = account_for(reading := rules.reading, totals := count(sequences, settings))
    except InputError as error:
        if not whole:
            error.add_note("Only the start of the inputs was read, so a run may find otherwise.")
        raise
    first, last = (
        date(1970, 1, 1) + timedelta(end.as_py() // DAY)
        for end in pc.min_max(pc.list_flatten(sequences["times"])).values()
    )
    orders = {
        bool(form.other & rows.SWAPPABLE)
        for origin, form in enumerate(reading.forms)
        if found.tallies[origin].flagged(rows.SWAPPABLE | rows.DAY_FIRST_ONLY | rows.MONTH_FIRST_ONLY)
    }
    items, day_first = pc.sum(totals["items"]).as_py(), orders.pop() if len(orders) == 1 else None
    notes = reading_notes(reading, totals) if whole else reading.notes
    return Trial(whole, counts, items, reading, (first, last), day_first, notes)


def pins(plan: Plan, trial: Trial) -> dict[str, Any]:
    """The settings that fix what was recognised, wherever all files of ratings agree."""
    rated, scale = [source for source in plan.sources if source.role == "ratings"], trial.reading.scale
    choices: dict[str, set[Any]] = {"format": {source.format for source in rated}}
    if choices["format"] <= set(PLAIN):
        choices = {role: {",".join(source.names(role)) for source in rated} for role in SETTABLE}
        if any("clock" in source.layout.columns for source in rated):
            del choices["time"]  # named alone, the date would lose the time of day beside it
    choices["day_first"] = {trial.day_first}
    agreed = {f"input.{key}": values.pop() for key, values in choices.items() if len(values) == 1}
    agreed |= {"scale.low": scale.low, "scale.high": scale.high, "scale.levels": scale.levels}
    return {key: value for key, value in agreed.items() if value not in (None, "")}


def _first_blocks(source: Source) -> list[rows.Records]:
    """Two blocks, or one if that is the whole file."""
    packing = "Parquet" if source.kind == "parquet" else source.dialect.compression
    with files.reading(source.name, packing):
        file = files.StoredFile(ArrowStorage(), FileInfo(source.uri, source.size, 0))
        if source.kind == "parquet":
            batches = open_parquet(file).iter_batches(BLOCK_ROWS, columns=source.columns, use_threads=False)
            return list(islice(cut_batches(source, batches), 2))
        stream = files.unpacked(file, source.name, packing, source.dialect.sheet)
        chunks = iter(lambda: stream.read(BLOCK_BYTES), b"")
        blocks = cut_text(replace(source, splittable=False), chunks, at_start=True)
        return list(islice((block for block in blocks if block.fields), 2))

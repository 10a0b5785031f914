"""Both models on a frame, with no lake."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from persuasion_core.errors import InputError
from persuasion_core.ingest.parse import parse_batches
from persuasion_core.ingest.plan import table_source
from persuasion_core.ingest.review import Reading, review
from persuasion_core.ingest.source import Source
from persuasion_core.lake.commit import Counts
from persuasion_core.lake.tables import ITEMS
from persuasion_core.pipeline.blocks import SLICES, blocks, bucket_count, tallies_by_slot
from persuasion_core.pipeline.clock import Clock
from persuasion_core.pipeline.failures import plain_errors
from persuasion_core.pipeline.flow import Engine, Flow, LocalEngine, Packet, gathered
from persuasion_core.pipeline.sample import window
from persuasion_core.pipeline.sequences import Sequencer
from persuasion_core.pipeline.stages import Tables, count_records, fit_and_score
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings

Frame = TypeVar("Frame")
_NAME = "the frame"


@dataclass(frozen=True)
class Analysis(Generic[Frame]):
    """The tables that a lake would hold, as the kind of frame that was given, and where the rows went."""

    items: Frame = field(repr=False)
    categories: Frame = field(repr=False)
    curves: Frame = field(repr=False)
    counts: Counts
    scale: Scale
    notes: tuple[str, ...]


def analyze(frame: Frame, settings: Settings | Mapping[str, Any] | None = None) -> Analysis[Frame]:
    """Fit both models to a pandas or Spark frame of `item_id`, `rating`, `time` and optionally `category`.

    Columns are recognised and rows checked as in a file. `settings` may be a mapping such as
    `{"cascade.max_reads": 30}`. A pandas frame needs no JVM. Spark's `items` stay cached on the executors.
    """
    settings = settings if isinstance(settings, Settings) else Settings.of(settings or {})
    if isinstance(frame, pd.DataFrame):
        return _analyze_pandas(frame, settings)
    if type(frame).__module__.startswith("pyspark.sql"):
        with plain_errors():
            return _analyze_spark(frame, settings)
    raise InputError(f"analyze takes a pandas or Spark DataFrame, not a {type(frame).__name__}.")


def _analyze_pandas(frame: pd.DataFrame, settings: Settings) -> Analysis[Any]:
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.rename(columns=str)
    if frame.columns.has_duplicates:
        raise InputError(f"The frame has two columns named {frame.columns[frame.columns.duplicated()][0]!r}.")
    # A column of Python objects may mix types, so it is read as the text that a file would hold.
    as_text = {name: "string[pyarrow]" for name, kind in frame.dtypes.items() if kind == np.dtype(object)}
    schema = pa.Schema.from_pandas(frame.head(0).astype(as_text), preserve_index=False)
    source = table_source(_NAME, schema, settings.input)
    used = frame[list(source.columns)].astype(
        {name: as_text[name] for name in source.columns if name in as_text}
    )
    batches = pa.Table.from_pandas(used, preserve_index=False).to_batches()

    engine, slices = LocalEngine(), bucket_count(len(frame), 1)
    parsed = ((0, part) for part in parse_batches(source, batches, secrets.token_bytes(16)))
    tables, counts, reading = _tables(
        engine, engine.spread(lambda _: blocks(parsed, "", slices), 1), slices, source, settings
    )
    items = gathered(tables.items.collect(), "items").sort_by("item_id")
    frames = (table.to_pandas() for table in (items, tables.categories, tables.curves))
    return Analysis(next(frames), next(frames), next(frames), counts, reading.scale, reading.notes)


def _analyze_spark(frame: Any, settings: Settings) -> Analysis[Any]:
    from persuasion_core.pipeline.spark_flow import SparkEngine
    from persuasion_core.pipeline.spark_inputs import arrow_schema, frame_blocks

    engine = SparkEngine(frame.sparkSession)
    source = table_source(_NAME, arrow_schema(frame), settings.input)
    try:
        parsed = frame_blocks(engine, frame, 0, source, secrets.token_bytes(16), "")
        tables, counts, reading = _tables(engine, parsed, SLICES, source, settings)
    except BaseException:
        engine.release()
        raise
    engine.release(but=1)

    def as_frame(table: pa.Table) -> Any:
        return engine.spread(lambda _: [Packet("", 0, table)], 1).rows(table.schema)

    items: Any = tables.items
    frames = items.rows(ITEMS.schema), as_frame(tables.categories), as_frame(tables.curves)
    return Analysis(*frames, counts, reading.scale, reading.notes)


def _tables(
    engine: Engine, parsed: Flow, slices: int, source: Source, settings: Settings
) -> tuple[Tables, Counts, Reading]:
    parsed = parsed.keep()
    tally = tallies_by_slot(parsed.only("tally").collect())[0]
    reading = review([source], [tally], settings.input, settings.scale)
    buckets = min(slices, bucket_count(tally.rows, engine.cores))
    slots = {"": np.zeros(1, np.int32)}
    sequencer = Sequencer(
        reading, slots, slots, pa.array([_NAME]), slices // buckets, window(settings), settings.seed
    )
    ordered = (
        parsed.only("rows").group(sequencer, buckets, slices).only("histories", "counts", "sizes").keep()
    )
    notes = ordered.only("counts", "sizes").collect()
    counts = count_records(reading, notes)
    histories = ordered.only("histories")
    return (
        fit_and_score(histories, notes, buckets, engine.cores, reading.scale, settings, Clock()),
        counts,
        reading,
    )

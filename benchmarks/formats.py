"""Each format's parser beside Spark's own reader, on one core each and with start-up left out."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from benchmarks.layouts import LAYOUTS, random_reviews, write_layout
from persuasion_core.ingest.local import cut_local
from persuasion_core.ingest.parse import parse
from persuasion_core.ingest.plan import plan_inputs
from persuasion_core.ingest.settings import InputSettings
from persuasion_core.storage import ArrowStorage

HEADER = ("Layout", "MB", "persuasion, ratings/s", "MB/s", "Spark's reader, ratings/s", "Ratio")
RATINGS = 500_000


def rows(folder: Path, seed: int) -> Iterator[tuple[str, ...]]:
    """The best of two readings of each layout."""
    import pyarrow as pa

    pa.set_cpu_count(1)
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    spark = (
        builder.config("spark.driver.host", "127.0.0.1")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate()
    )
    spark.sparkContext.setLogLevel("ERROR")
    for name, layout in LAYOUTS.items():
        reviews = random_reviews(RATINGS, 500 if "{id}" in layout.file else RATINGS // 16, seed)
        megabytes = sum(path.stat().st_size for path in write_layout(name, reviews, folder)) / 1e6
        frame, reader = _spark_reader(spark, name, str(folder))
        ours, theirs = (
            min(times) for times in zip(*((_parse(folder), _scan(frame)) for _ in range(2)), strict=True)
        )
        rates = f"{RATINGS / ours:,.0f}", f"{megabytes / ours:.0f}", f"{RATINGS / theirs:,.0f} ({reader})"
        yield name, f"{megabytes:.0f}", *rates, f"{theirs / ours:.2f}×"
        shutil.rmtree(folder)
    spark.stop()


def _parse(folder: Path) -> float:
    start = time.perf_counter()
    sources = plan_inputs([str(folder)], InputSettings(), ArrowStorage()).sources
    cuts = ((0, source, cut_local(source, 0, source.size)) for source in sources)
    kept = sum(len(part.rows) for part in parse(cuts, b"salt"))
    assert kept == RATINGS
    return time.perf_counter() - start


def _scan(frame: DataFrame) -> float:
    start = time.perf_counter()
    frame.write.format("noop").mode("overwrite").save()
    return time.perf_counter() - start


def _spark_reader(spark: SparkSession, name: str, folder: str) -> tuple[DataFrame, str]:
    """The nearest of Spark's readers, taking at most four columns and leaving out the review text."""
    layout = LAYOUTS[name]
    if not layout.record:
        return spark.read.parquet(folder).drop("text"), "Parquet"
    if layout.record.startswith('{"'):
        frame, reader = spark.read.json(folder, samplingRatio=0.01), "JSON"
    elif layout.record.endswith(("\n\n", "\r\n\r\n")):
        return spark.read.text(folder), "lines only"
    else:
        separator = next(mark for mark in ("::", "\t", ",") if mark in layout.record)
        lines = "csv_lines" in layout.record or layout.record.count("\n") > 1
        quote = "" if separator == "\t" else '"'
        frame = spark.read.csv(
            folder, sep=separator, header=bool(layout.header), multiLine=lines, quote=quote, escape='"'
        )
        reader = "CSV"
    return frame.select(
        [name for name in frame.columns if name.lower() not in ("text", "reviewtext", "body")][:4]
    ), reader

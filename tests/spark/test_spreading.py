"""How stages are spread over the executors."""

import os
from functools import partial

import pyarrow as pa
import pytest
from pyspark.sql import GroupedData

from persuasion_core import PersuasionError, Settings, analyze
from persuasion_core.ingest.plan import table_source
from persuasion_core.pipeline import cluster, on_spark
from persuasion_core.pipeline.blocks import each, to_rows
from persuasion_core.pipeline.scans import scan_frame
from persuasion_core.pipeline.staging import ratings_in, tallies_in
from persuasion_core.stages.buckets import BY_REVIEWER, SLICES, by_reviewer
from persuasion_core.stages.frames import SEQUENCES
from persuasion_core.stages.order import order
from persuasion_core.stages.rules import Rules
from tests.shop import assert_same_lakes, run, run_on_spark, saved, shop


def test_the_item_fits_run_through_apply_in_pandas(spark, monkeypatch):
    apply_in_pandas, score = GroupedData.applyInPandas, on_spark.score

    def marked(self, function, schema):
        def inside(group):
            os.environ["INSIDE_APPLY_IN_PANDAS"] = "yes"
            try:
                return function(group)
            finally:
                del os.environ["INSIDE_APPLY_IN_PANDAS"]

        return apply_in_pandas(self, inside, schema)

    def witness(*arguments, **options):
        scored = score(*arguments, **options)
        where = pa.repeat(os.environ.get("INSIDE_APPLY_IN_PANDAS", "no"), len(scored))
        return scored.set_column(scored.column_names.index("title"), "title", where)

    monkeypatch.setattr(GroupedData, "applyInPandas", marked)
    monkeypatch.setattr(on_spark, "score", witness)
    assert [row.title for row in analyze(spark.createDataFrame(shop(10))).items.collect()] == ["yes"] * 10


def test_more_buckets_than_slices(spark, tmp_path, monkeypatch):
    frame = shop(300).assign(rating=lambda f: f["rating"].mask(f.index < 5, 9))
    run(path := saved(frame, tmp_path / "a.csv"), tmp_path / "one")
    monkeypatch.setattr("persuasion_core.stages.buckets.BUCKET_RATINGS", len(frame) // (SLICES + 1))
    assert len(run_on_spark(path, tmp_path / "many").commit.files["items"]) > SLICES
    assert_same_lakes(tmp_path / "one", tmp_path / "many")


def test_ratings_can_be_regrouped_by_reviewer(spark):
    frame = shop(100).assign(user_id=lambda f: [f"u{row % 37}" for row in range(len(f))]).drop_duplicates()
    source, workers = table_source("frame", list(frame), Settings().input), cluster.Cluster(spark)
    staged = scan_frame(spark.createDataFrame(frame), 0, source, b"salt")
    rules = Rules.of([source], tallies_in(staged), Settings())
    sequences = each(workers.regroup(4, ratings_in(staged, 4)), partial(order, rules=rules), SEQUENCES)
    ratings = workers.regroup(8, each(sequences, partial(by_reviewer, buckets=8), BY_REVIEWER))
    totals = pa.schema([("level_sum", pa.int64())])

    def total(rows):
        return rows.group_by("reviewer").aggregate([("level", "sum")]).select(totals.names).cast(totals)

    found = [row.level_sum for row in to_rows(ratings, total, totals).collect()]
    assert sorted(found) == sorted((frame["rating"] - 1).groupby(frame["user_id"]).sum())


def test_executors_with_other_versions_are_named(spark, monkeypatch):
    assert cluster.Cluster(spark).cores == spark.sparkContext.defaultParallelism
    monkeypatch.setitem(cluster.versions(), "numba", "0.1")
    with pytest.raises(
        PersuasionError, match=r"executors have numba \S+ against the driver's 0\.1.*make pack"
    ):
        cluster.Cluster(spark)


def test_a_lake_that_executors_cannot_reach_is_named(spark, tmp_path):
    with pytest.raises(PersuasionError, match=r"cannot see .*mount at the same place"):
        cluster.Cluster(spark, str(tmp_path / "only on the driver"))
    executor = cluster.versions() | {"sees": True, "writes": False, "user": 4711}
    with pytest.raises(PersuasionError, match="run as user 4711, who cannot write"):
        cluster._check([executor], str(tmp_path))

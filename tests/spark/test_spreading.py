"""How stages are spread over the executors."""

import os

import pyarrow as pa
import pytest
from pyspark.sql import GroupedData

from persuasion_core import PersuasionError, analyze
from persuasion_core.pipeline import cluster, on_spark
from persuasion_core.stages.buckets import SLICES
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

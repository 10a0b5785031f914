"""Spark gives what this process gives, by every route."""

import gzip
import uuid

import pandas as pd
import pytest
from chispa import assert_df_equality
from persuasion_core.pipeline.spark_flow import SparkEngine
from pyspark.sql import DataFrame

from persuasion_core import InputError, Lake, PersuasionError, Settings, analyze
from persuasion_core.pipeline import executors
from persuasion_core.pipeline.job import run_job
from tests.shop import assert_same, assert_same_lakes, in_order, run, saved, shop


@pytest.fixture
def remote(spark, tmp_path):
    """`tmp_path` under a URI that only Hadoop understands."""
    name = uuid.uuid4().hex
    spark.sparkContext._jsc.hadoopConfiguration().set(
        f"fs.viewfs.mounttable.{name}.link./data", tmp_path.as_uri()
    )
    return f"viewfs://{name}/data"


@pytest.fixture(autouse=True)
def several_buckets(monkeypatch):
    monkeypatch.setattr("persuasion_core.pipeline.blocks.BUCKET_RATINGS", 1500)


def test_analyze_on_spark_agrees_with_pandas_and_the_job(spark, tmp_path):
    frame = shop(200)
    expected = analyze(frame)
    result = analyze(spark.createDataFrame(frame).repartition(5))
    assert isinstance(result.items, DataFrame)
    assert result.counts == expected.counts
    run_job([str(saved(frame, tmp_path / "a.csv"))], str(tmp_path / "lake"), Settings())
    lake = Lake(tmp_path / "lake")
    for table in ("items", "categories", "curves"):
        assert_same(lake.read(table), getattr(expected, table))
    for table in ("items", "curves"):
        assert_df_equality(
            getattr(result, table), lake.read(table, spark=spark), ignore_row_order=True, ignore_nullable=True
        )
    columns = ["category", "verdict", "herding_model", "cascade_model"]
    assert_same(result.categories.select(columns).toPandas(), expected.categories[columns])


def test_typed_times_and_lists_in_a_session_of_another_zone(spark):
    frame, session = shop(), spark.newSession()
    session.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    typed = "to_timestamp(concat(time, ' 00:00:00Z')) as time", "array(category, 'Sub') as category"
    result = analyze(session.createDataFrame(frame).selectExpr("item_id", "rating", *typed))
    found = result.items.selectExpr("item_id", "category", "gamma", "unix_micros(first_time) as first_time")
    expected = analyze(frame).items.assign(first_time=lambda items: items["first_time"].astype("int64"))
    assert_same(found.toPandas(), expected[found.columns])


def test_the_item_fits_run_through_apply_in_pandas(spark):
    plan = analyze(spark.createDataFrame(shop(10))).items._jdf.queryExecution().toString()
    assert "FlatMapGroupsInPandas" in plan


def test_inputs_and_lake_at_a_uri_over_two_nights(spark, tmp_path, remote, cli):
    folder = tmp_path / "in"
    saved(shop(100).assign(rating=lambda f: f["rating"].mask(f.index < 5, 9)), folder / "a [1] 100%.csv")
    saved(shop(seed=1).assign(text='two\n"lines"'), folder / "b.csv.gz")
    shop(seed=2).assign(time=lambda f: pd.to_datetime(f["time"])).to_parquet(folder / "c.parquet")
    for night in range(2):
        commit = run_job([f"{remote}/in"], f"{remote}/lake", Settings()).commit
        assert sum(not entry.reused for entry in commit.inputs) == (1 if night else 3)
        run(folder, tmp_path / "local")
        assert_same_lakes(tmp_path / "lake", tmp_path / "local")
        assert_same(Lake(tmp_path / "lake").read("changes"), Lake(tmp_path / "local").read("changes"))
        shop(9, seed=3).to_json(folder / "d.jsonl", orient="records", lines=True) if not night else None
    assert run_job([f"{remote}/in"], f"{remote}/lake", Settings()).unchanged
    assert Lake(f"{remote}/lake").read("items", spark=spark).count() == 100
    assert cli("rollback", f"{remote}/lake").code == cli("prune", f"{remote}/lake", "--keep", 1).code == 0
    assert len(list((tmp_path / "lake" / "runs").iterdir())) == 1
    assert Lake(tmp_path / "lake").commit.run_id == commit.previous_run


def test_a_lake_may_be_reached_by_uri_one_night_and_by_path_the_next(tmp_path, remote):
    for night, lake in enumerate((f"{remote}/lake", f"{tmp_path}/lake", f"{remote}/lake")):
        saved(shop(seed=night), tmp_path / "in" / f"{night}.csv")
        commit = run_job([str(tmp_path / "in")], lake, Settings()).commit
        assert sum(entry.reused for entry in commit.inputs) == night
    run(tmp_path / "in", tmp_path / "fresh")
    assert_same_lakes(tmp_path / "lake", tmp_path / "fresh")


def test_a_table_is_read_every_time(spark, tmp_path):
    frame = shop()
    table = (
        spark.createDataFrame(frame)
        .selectExpr("*", "array(1) as extra")
        .withColumnRenamed("rating", "Star Rating")
    )
    table.selectExpr(
        "item_id", "`Star Rating`", "to_date(time) as time", "category", "extra"
    ).createOrReplaceTempView("shop")
    for _ in range(2):
        assert not run_job(["table:shop"], str(tmp_path / "lake"), Settings()).unchanged
    assert_same(Lake(tmp_path / "lake").read("items"), in_order(analyze(frame).items))
    with pytest.raises(InputError, match="no table 'shoq'"):
        run_job(["table:shoq"], str(tmp_path / "lake"), Settings())


@pytest.mark.parametrize("at_uri", [False, True])
def test_a_cut_off_file_gives_one_message_from_an_executor(spark, tmp_path, remote, cli, at_uri):
    packed = gzip.compress(shop(6000).to_csv(index=False).encode(), 1)
    (tmp_path / "cut.csv.gz").write_bytes(packed[:-2000])
    result = cli("run", f"{remote if at_uri else tmp_path}/cut.csv.gz", "--lake", tmp_path / "lake")
    assert result.code == 2
    assert "cut.csv.gz" in result.err.splitlines()[-1]
    assert "Traceback" not in result.err
    assert not (tmp_path / "lake" / "commits").exists()


def test_an_unknown_store_gives_one_message(spark, cli, tmp_path):
    result = cli("run", "nostore://bucket/a.csv", "--lake", tmp_path)
    assert result.code != 0
    assert 'No FileSystem for scheme "nostore"' in result.err.splitlines()[-1]


def test_executors_with_other_versions_are_named(spark, monkeypatch):
    executors.check_executors(SparkEngine(spark), 2)
    monkeypatch.setitem(executors.versions(), "numba", "0.1")
    with pytest.raises(
        PersuasionError, match=r"executors have numba \S+ against the driver's 0\.1.*make pack"
    ):
        executors.check_executors(SparkEngine(spark), 2)

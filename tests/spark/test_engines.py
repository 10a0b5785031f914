"""Spark gives what this process gives, by every route."""

import gzip
import os
import shutil

import pandas as pd
import pyarrow as pa
import pytest
from chispa import assert_df_equality
from pyspark.sql import DataFrame

from persuasion_core import InputError, Lake, Settings, analyze
from persuasion_core.hadoop import HadoopStorage
from persuasion_core.pipeline import scans
from persuasion_core.pipeline.job import run_job
from persuasion_core.pipeline.session import settings_of
from tests.commands import ROOT
from tests.shop import (
    assert_same,
    assert_same_lakes,
    at_uri,
    in_order,
    run,
    run_at_uri,
    run_on_spark,
    saved,
    shop,
)


@pytest.fixture
def remote(spark, tmp_path):
    return at_uri(tmp_path)


@pytest.fixture(autouse=True)
def several_buckets(monkeypatch):
    monkeypatch.setattr("persuasion_core.stages.buckets.BUCKET_RATINGS", 1500)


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
        "item_id", "user_id", "`Star Rating`", "to_date(time) as time", "category", "extra"
    ).createOrReplaceTempView("shop")
    for _ in range(2):
        assert not run_job(["table:shop"], str(tmp_path / "lake"), Settings()).unchanged
    assert_same(Lake(tmp_path / "lake").read("items"), in_order(analyze(frame).items))
    with pytest.raises(InputError, match="no table 'shoq'"):
        run_job(["table:shoq"], str(tmp_path / "lake"), Settings())


@pytest.mark.parametrize("far", [False, True])
def test_a_cut_off_file_gives_one_message_from_an_executor(spark, tmp_path, remote, cli, far):
    packed = gzip.compress(shop(6000).to_csv(index=False).encode(), 1)
    (tmp_path / "cut.csv.gz").write_bytes(packed[:-2000])
    with settings_of(
        spark, {f"spark.sql.files.ignore{what}Files": "true" for what in ("Corrupt", "Missing")}
    ):
        result = cli("run", f"{remote if far else tmp_path}/cut.csv.gz", "--lake", tmp_path / "lake")
        assert spark.conf.get("spark.sql.files.ignoreCorruptFiles") == "true"
    assert result.code == 2
    assert "cut.csv.gz" in result.err.splitlines()[-1]
    assert "Traceback" not in result.err
    assert not (tmp_path / "lake" / "commits").exists()


def test_an_unknown_store_gives_one_message(spark, cli, tmp_path):
    result = cli("run", "nostore://bucket/a.csv", "--lake", tmp_path)
    assert result.code != 0
    assert 'No FileSystem for scheme "nostore"' in result.err.splitlines()[-1]


def test_parquet_at_a_uri_in_many_folders_and_with_other_types_shares_few_scans(spark, tmp_path, monkeypatch):
    frame = shop(100).assign(item_id=lambda f: f["item_id"].astype(int))
    for day, part in frame.groupby("time"):
        (folder := tmp_path / "in" / f"day={day}").mkdir(parents=True)
        part.to_parquet(folder / "a.parquet")
    other = shop(seed=1, first_item=1000).assign(time=lambda f: pd.to_datetime(f["time"]))
    other.astype({"rating": float}).to_parquet(folder / "b.parquet")
    seen, scan = [], scans._scan_files
    monkeypatch.setattr(scans, "_scan_files", lambda *given: seen.append(len(given[1])) or scan(*given))
    run_at_uri(tmp_path / "in", tmp_path / "lake")
    assert sorted(seen) == [1, frame["time"].nunique()]
    run(tmp_path / "in", tmp_path / "local")
    assert_same_lakes(tmp_path / "lake", tmp_path / "local")


def test_files_of_one_name_at_several_depths_and_hosts_stay_apart(spark, tmp_path, remote):
    spark.sparkContext._jsc.hadoopConfiguration().set(
        "fs.viewfs.mounttable.other.link./disk", (tmp_path / "far").as_uri()
    )
    names = ["a.csv", "x y/a.csv", "z/x y/a.csv", f"far{tmp_path}/a.csv"]
    sizes = [len(pd.read_csv(saved(shop(20 + n, seed=n), tmp_path / name))) for n, name in enumerate(names)]
    uris = [f"{remote}/{name}" for name in names[:3]] + [f"viewfs://other/disk{tmp_path}/a.csv"]
    commit = run_job(uris, str(tmp_path / "lake"), Settings()).commit
    assert {entry.uri: entry.records for entry in commit.inputs} == dict(zip(uris, sizes, strict=True))


def test_hadoop_gives_back_every_byte(spark, remote):
    storage, content = HadoopStorage(spark), bytes(range(256)) + b"\\n\\\\r\r\n\\"
    storage.write(f"{remote}/bytes", content)
    assert storage.read(f"{remote}/bytes") == content
    assert storage.read(f"{remote}/bytes", 10, 200) == content[10:210]


def test_a_uri_with_no_host_and_a_remote_default_store(spark, tmp_path, cli, monkeypatch):
    hadoop = spark.sparkContext._jsc.hadoopConfiguration()
    hadoop.set("fs.viewfs.mounttable.default.link./shop", tmp_path.as_uri())
    saved(shop(), tmp_path / "a.csv")
    assert run_on_spark("viewfs:///shop/a.csv", "viewfs:///shop/lake").commit.rows["items"] == 60
    monkeypatch.setenv("HADOOP_CONF_DIR", str(tmp_path))
    hadoop.set("fs.defaultFS", "viewfs://test/")
    try:
        result = cli("run", f"/disk{tmp_path}/a.csv", "--lake", f"/disk{tmp_path}/other")
    finally:
        hadoop.set("fs.defaultFS", "file:///")
    assert result.err.splitlines()[-1] == f"Next: persuasion report {at_uri(tmp_path)}/other"
    assert_same_lakes(tmp_path / "lake", tmp_path / "other")


def test_zstd_at_a_uri_is_read(spark, tmp_path):
    with pa.output_stream(tmp_path / "a.csv.zst") as file:
        file.write(shop().to_csv(index=False).encode())
    assert run_at_uri(tmp_path / "a.csv.zst", tmp_path / "lake").commit.counts.kept == len(shop())


def test_a_format_1_lake_opens_through_spark_and_takes_a_run(spark, tmp_path):
    lake = shutil.copytree(ROOT / "tests/lake/version-1", tmp_path / "lake")
    for table, rows in Lake(lake).commit.rows.items():
        assert len(Lake(at_uri(lake)).read(table, spark=spark).collect()) == rows
    assert run_at_uri(saved(shop(20), tmp_path / "a.csv"), lake).commit.rows["changes"]
    assert Lake(at_uri(lake), Lake(lake).runs()[0].run_id).read("incidents", spark=spark).count() == 0


@pytest.mark.parametrize("name", ["_my [lake] 100%20 #1 {é}", "at=12:30"])
def test_a_private_lake_with_an_odd_name_on_a_disk(spark, tmp_path, name):
    lake, umask = tmp_path / name, os.umask(0o077)
    try:
        for night in range(2):
            saved(shop(seed=night), tmp_path / "in" / f"{night}.csv")
            assert sum(entry.reused for entry in run_on_spark(tmp_path / "in", lake).commit.inputs) == night
    finally:
        os.umask(umask)
    assert {path.stat().st_mode & 0o777 for path in lake.glob("staged/*")} == {0o700}
    run(tmp_path / "in", tmp_path / "plain")
    assert_same_lakes(lake, tmp_path / "plain")

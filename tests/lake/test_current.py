"""`current` and the catalog's views, read by the recipes in the manual."""

import errno
import os
import shutil

import duckdb
import pytest

from persuasion_core import InputError, Lake, PersuasionError
from persuasion_core.lake.tables import TABLES
from tests.commands import ROOT
from tests.shop import at_uri, run, saved, shop
from tests.test_docs import blocks

DUCKDB, SPARK_SQL, CATALOG_SQL = blocks(ROOT / "docs/lake.md", "sql")
(PANDAS,) = blocks(ROOT / "docs/lake.md", "python")
VERSION_1 = ROOT / "tests/lake/version-1"


def night(lake, items, settings=None):
    return run(saved(shop(items), lake.with_name("a.csv")), lake, settings, allow_size_change=True)


def best(lake):
    return sorted(Lake(lake).read("items").query("rank_in_category == 1")["item_id"])


def shown(lake):
    return duckdb.read_parquet(f"{lake}/current/items/*.parquet").shape[0]


@pytest.fixture
def lake(tmp_path):
    night(tmp_path / "lake", 10)
    return tmp_path / "lake"


def test_each_recipe_follows_a_run_and_a_rollback(cli, spark, lake):
    def assert_all_agree():
        in_pandas = {}
        exec(PANDAS.replace("/data/lake", str(lake)), in_pandas)
        in_duckdb = duckdb.sql(DUCKDB.replace("/data/lake", str(lake))).df()
        in_spark = spark.sql(SPARK_SQL.replace("/data/lake", str(lake))).toPandas()
        found = [sorted(frame["item_id"]) for frame in (in_pandas["best"], in_duckdb, in_spark)]
        assert found == [best(lake)] * 3
        return best(lake)

    first = assert_all_agree()
    night(lake, 30)
    assert assert_all_agree() != first
    cli("rollback", lake)
    assert assert_all_agree() == first


def test_views_follow_a_lake_at_a_uri_and_belong_to_it(cli, spark, tmp_path):
    def found():
        return sorted(spark.sql(CATALOG_SQL).toPandas()["item_id"])

    lake, settings = shutil.copytree(VERSION_1, tmp_path / "it's [here]"), {"lake.catalog": "ratings"}
    with pytest.raises(InputError, match="no database 'ratings'"):
        night(lake, 30, settings)
    spark.sql(f"CREATE DATABASE ratings LOCATION '{tmp_path}/database'")
    try:
        night(lake, 30, settings)
        assert found() == best(lake)
        with pytest.raises(InputError, match="follows the lake at"):
            night(tmp_path / "other", 10, settings)
        for table in TABLES:
            spark.sql(f"DROP VIEW ratings.{table}")

        assert cli("rollback", at_uri(lake)).code == 0
        assert found() == best(lake)
        assert not (lake / "current").exists()  # at a URI it could not be switched
        assert all(
            spark.table(f"ratings.{name}").columns == table.schema.names for name, table in TABLES.items()
        )
        assert spark.table("ratings.incidents").count() == 0
        assert len(Lake(lake, Lake(lake).runs()[2].run_id).read("items")) == 30
    finally:
        spark.sql("DROP DATABASE ratings CASCADE")


@pytest.mark.parametrize("keeps_links", [True, False])
def test_a_copy_stands_alone_and_takes_a_new_run(lake, keeps_links):
    copy = shutil.copytree(lake, lake.with_name("copy"), symlinks=keeps_links)
    shutil.rmtree(lake)
    assert shown(copy) == 10
    night(copy, 12)
    assert shown(copy) == 12


@pytest.mark.parametrize("writer", ["run", "prune"])
def test_the_next_writer_mends_a_switch_that_failed(cli, lake, monkeypatch, writer):
    def full(*_):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(os, "symlink", full)
        with pytest.raises(PersuasionError, match="is published, but"):
            night(lake, 12)
    assert shown(lake) == 10
    if writer == "run":
        assert run(lake.with_name("a.csv"), lake).unchanged
    else:
        cli("prune", lake, "--keep", 1)
    assert shown(lake) == 12


def test_someone_elses_current_is_left_alone(tmp_path):
    theirs = saved(shop(), tmp_path / "lake/current/mine.csv")
    with pytest.raises(InputError, match="Move it elsewhere"):
        night(tmp_path / "lake", 10)
    assert theirs.exists()


def test_an_old_runs_current_tables_are_no_input(tmp_path):
    lake = shutil.copytree(VERSION_1, tmp_path / "lake")
    saved(shop(20), tmp_path / "a.csv")
    commit = run(tmp_path, lake).commit
    assert ([entry.name for entry in commit.inputs], commit.skipped) == (["a.csv"], {})

"""`version-1` is a lake as the first release wrote it. It is never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from persuasion_core import InputError, Lake
from persuasion_core.lake.tables import TABLES
from tests.shop import assert_same_lakes, saved, shop
from tests.shop import run as run_in_memory


@pytest.fixture
def lake(tmp_path):
    return shutil.copytree(Path(__file__).with_name("version-1"), tmp_path / "moved [here]")


def test_every_table_of_every_run_opens_whole(lake):
    commits = Lake(lake).runs()
    assert [(commit.sequence, commit.as_of) for commit in commits] == [
        (1, None),
        (2, None),
        (0, "2024-02-01"),
    ]
    for commit in commits:
        for table, rows in commit.rows.items():
            found = Lake(lake).read(table, run=commit.run_id)
            plain = pd.read_parquet(lake / "runs" / commit.run_id / table)
            assert len(found) == rows
            pd.testing.assert_frame_equal(found[list(plain)], plain)
    assert all(Lake(lake).commit.rows.values())
    assert Lake(lake).read("items")["n_ratings"].sum() == Lake(lake).commit.counts.kept


def test_every_command_works_on_it(cli, lake, tmp_path):
    for command in (
        ["show", "0001"],
        ["forecast", "0001"],
        ["backtest"],
        ["report", "-o", tmp_path / "a.html"],
        ["incidents"],
        ["runs"],
        *(["export", table] for table in TABLES),
        ["rollback"],
        ["prune"],
    ):
        result = cli(command[0], lake, *command[1:])
        assert result.code == 0, (command, result.err)


def test_spark_opens_it_whole_with_later_columns_as_null(spark, lake):
    commit = Lake(lake).commit
    for name, table in TABLES.items():
        found = Lake(lake).read(name, spark=spark)
        rows = found.collect()
        assert (found.columns, len(rows)) == (table.schema.names, commit.rows.get(name, 0))
        if rows:
            later = set(found.columns) - set(pd.read_parquet(lake / "runs" / commit.run_id / name))
            assert all(row[column] is None for row in rows for column in later)
            assert name != "items" or "n_set_aside" in later


def test_it_takes_a_new_run(run, lake, tmp_path):
    source = saved(shop(20), tmp_path / "a.csv")
    assert run(source, lake).commit.sequence == 3
    assert "new" in set(Lake(lake).read("changes")["change"])
    run_in_memory(source, tmp_path / "fresh")
    assert_same_lakes(lake, tmp_path / "fresh")


def test_a_field_that_a_later_release_adds_is_not_damage(lake):
    path, commit = lake / "commits" / "0000000002.json", Lake(lake).commit
    path.write_text(json.dumps(json.loads(path.read_text()) | {"later": 1}))
    assert Lake(lake).commit == commit


def test_a_newer_format_is_refused_and_left_alone(cli, lake, tmp_path):
    path = lake / "commits" / "0000000002.json"
    path.write_text(
        json.dumps(json.loads(path.read_text()) | {"format_version": 2, "counts": "something new"})
    )
    files = sorted(lake.rglob("*"))
    with pytest.raises(InputError, match=r"lake format 2.*Upgrade"):
        Lake(lake).read("items")
    assert (
        cli("prune", lake, "--keep", 1).code
        == cli("run", saved(shop(), tmp_path / "a.csv"), "--lake", lake).code
        == 2
    )
    assert sorted(lake.rglob("*")) == files

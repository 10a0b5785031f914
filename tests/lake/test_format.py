"""`version-1` is a lake as the first release wrote it. It is never regenerated."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from persuasion_core import InputError, Lake
from tests.shop import run, saved, shop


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
        ["rollback"],
        ["prune"],
    ):
        result = cli(command[0], lake, *command[1:])
        assert result.code == 0, (command, result.err)
    assert run(saved(shop(20), tmp_path / "a.csv"), lake).commit.sequence == 4
    assert "new" in set(Lake(lake).read("changes")["change"])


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

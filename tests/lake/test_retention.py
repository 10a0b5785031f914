import json
import os
import shutil
from contextlib import suppress
from datetime import date

import pytest

from persuasion_core import InputError, Lake
from persuasion_core.errors import PublishRefusedError
from persuasion_core.lake import retention
from persuasion_core.lake.log import Log
from persuasion_core.storage import ArrowStorage
from tests.conftest import ON_SPARK
from tests.shop import assert_same_lakes, run, saved, shop


@pytest.fixture
def lake(tmp_path):
    """Four nights of a file that is replaced each time."""
    for night in range(4):
        run(
            saved(shop(10 + night), tmp_path / "a.csv"),
            tmp_path / "lake",
            {"lake.keep_runs": 3},
            allow_size_change=True,
        )
    return tmp_path / "lake"


def ids(lake):
    return [commit.run_id for commit in Lake(lake).runs()]


def test_rollback_steps_back_one_run_at_a_time_and_can_go_forward(cli, lake):
    runs = ids(lake)
    for items in (12, 11, 10):
        assert cli("rollback", lake).code == 0
        assert len(Lake(lake).read("items")) == items
    assert "none to go back to" in cli("rollback", lake).err
    assert cli("rollback", lake, runs[3]).code == 0
    listed = json.loads(cli("runs", lake, "--json").out)
    assert [row["run_id"] for row in listed] == [runs[3], *runs[:3], *reversed(runs)]
    assert [row["current"] for row in listed] == [True] + [False] * 7
    assert "current, rollback" in cli("runs", lake).out
    assert cli("rollback", lake, "nope").code == 2


def test_rollback_says_when_the_previous_run_was_pruned(cli, lake):
    assert cli("prune", lake, "--run", ids(lake)[2]).code == 0
    assert "was pruned" in cli("rollback", lake).err
    assert "no run ''" in cli("rollback", lake, "").err


def test_prune_keeps_the_last_runs_and_the_current_one(cli, lake):
    runs = ids(lake)
    assert "Removed 1 run" in cli("prune", lake).err
    assert ids(lake) == runs[1:]
    cli("rollback", lake, runs[1])
    cli("prune", lake, "--keep", 1)
    assert set(ids(lake)) == {runs[1]} == set(os.listdir(lake / "runs"))
    assert len(Lake(lake).read("items")) == 11
    assert cli("prune", lake, "--run", runs[1]).code == 2


@pytest.mark.parametrize("run_staged", [pytest.param("disk", marks=ON_SPARK)], indirect=True)
def test_prune_keeps_the_staged_rows_of_an_old_run_that_a_new_one_uses(cli, tmp_path, run_staged):
    for night in range(3):
        saved(shop(seed=night), tmp_path / "in" / f"{night}.csv")
        assert (
            sum(not entry.reused for entry in run_staged(tmp_path / "in", tmp_path / "lake").commit.inputs)
            == 1
        )
        cli("prune", tmp_path / "lake", "--keep", 1)
    run(tmp_path / "in", tmp_path / "fresh")
    assert_same_lakes(tmp_path / "lake", tmp_path / "fresh")
    (tmp_path / "in" / "0.csv").unlink()
    kept = run_staged(tmp_path / "in", tmp_path / "lake", allow_size_change=True).commit.staged
    cli("prune", tmp_path / "lake", "--keep", 1)
    assert len(kept) == 2
    assert sorted(os.listdir(tmp_path / "lake" / "staged")) == sorted(kept)


def test_prune_touches_nothing_that_the_lake_did_not_write(cli, lake, tmp_path):
    old = ids(lake)[0]
    theirs = [
        lake / name
        for name in (
            "notes.txt",
            "runs/mine/items/part-0.parquet",
            f"runs/{old}/items/notes.txt",
            "commits/a.json",
            "active/x",
        )
    ]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    assert cli("prune", lake, "--keep", 1).code == 0
    assert all(path.exists() for path in theirs)
    assert not list((lake / "runs" / old).rglob("*.parquet"))
    assert "not a lake" in cli("prune", tmp_path).err


def test_an_as_of_run_goes_only_by_name_and_never_becomes_current(cli, lake, tmp_path):
    aside = run(tmp_path / "a.csv", lake, as_of=date(2024, 2, 1)).commit.run_id
    cli("prune", lake, "--keep", 1)
    assert len(Lake(lake, aside).read("items")) > 0
    assert "never becomes current" in cli("rollback", lake, aside).err
    cli("prune", lake, "--run", aside)
    assert aside not in ids(lake) + os.listdir(lake / "runs")


def test_a_run_on_another_machine_counts_as_failed_once_it_falls_silent(cli, lake):
    other = "20240101T000000Z-abcdef"
    part, marker = lake / "runs" / other / "items" / "part-00000.parquet", lake / "active" / other
    part.parent.mkdir(parents=True)
    part.touch()
    marker.write_text("another-host")
    cli("prune", lake)
    assert part.exists()
    os.utime(marker, (0, 0))
    assert "1 failed run" in cli("prune", lake).err
    assert not part.exists()
    assert not marker.exists()


def test_a_slow_run_cannot_take_a_number_that_pruning_freed(cli, lake):
    first = Lake(lake).runs()[0]
    cli("prune", lake, "--keep", 1)
    with pytest.raises(PublishRefusedError):
        Log(ArrowStorage(), str(lake)).append(first, first.sequence)


@pytest.mark.parametrize(
    ("moment", "items"), [("markers", 12), ("_too_old", 12), ("folders_named_by", 13), ("remove_folder", 13)]
)
def test_a_rollback_during_a_prune_leaves_a_whole_run(cli, lake, monkeypatch, moment, items):
    step = getattr(retention, moment)

    def and_roll_back(*arguments):
        monkeypatch.setattr(retention, moment, step)
        result = step(*arguments)
        with suppress(InputError):
            retention.rollback(Log(ArrowStorage(), str(lake)))
        return result

    monkeypatch.setattr(retention, moment, and_roll_back)
    assert cli("prune", lake, "--keep", 1).code == 0
    assert len(Lake(lake).read("items")) == items


def test_a_prune_during_a_rollback_spares_its_run(cli, lake, monkeypatch):
    append = Log.append
    monkeypatch.setattr(Log, "append", lambda log, *rest: retention.prune(log, 1) and append(log, *rest))
    assert cli("rollback", lake).code == 0
    assert len(Lake(lake).read("items")) == 12


def test_a_lake_without_its_commits_is_not_emptied(cli, lake):
    shutil.rmtree(lake / "commits")
    cli("prune", lake)
    assert len(os.listdir(lake / "runs")) == 4

"""What one night on Spark keeps for the next, and what happens when it is lost."""

import shutil

import pandas as pd
import pytest

from persuasion_core import Lake
from persuasion_core.pipeline import job
from tests.shop import assert_same_lakes, run, saved, shop


@pytest.fixture
def night(tmp_path, run_staged):
    """Three files and a lake that has read them."""
    for number in range(3):
        saved(shop(seed=number), tmp_path / "in" / f"{number}.csv")
    run_staged(tmp_path / "in", tmp_path / "lake")
    return tmp_path / "in", tmp_path / "lake"


def parsed(outcome):
    return [entry.name for entry in outcome.commit.inputs if not entry.reused]


def test_only_new_and_edited_files_are_parsed_and_the_tables_equal_a_fresh_run(night, run_staged, tmp_path):
    folder, lake = night
    steps = [
        (lambda: saved(pd.concat([shop(5, 8), shop(seed=1).head(9)]), folder / "3.csv"), ["3.csv"]),
        (
            lambda: saved(
                shop(seed=0).assign(rating=lambda f: f["rating"].mask(f.index < 5, 9)), folder / "0.csv"
            ),
            ["0.csv"],
        ),
        (lambda: (folder / "2.csv").unlink(), []),
        (
            lambda: saved(
                pd.DataFrame({"item_id": ["0001"], "title": "One", "category": "Maps"}), folder / "items.csv"
            ),
            ["items.csv"],
        ),
        (lambda: (folder / "0.csv").unlink(), []),
    ]
    for number, (change, expected) in enumerate(steps):
        change()
        assert parsed(run_staged(folder, lake, allow_size_change=True)) == expected
        run(folder, tmp_path / f"fresh{number}")
        assert_same_lakes(lake, tmp_path / f"fresh{number}")
    assert Lake(lake).read("items").set_index("item_id").loc["0001", ["title", "category"]].tolist() == [
        "One",
        "Maps",
    ]


def test_other_settings_refit_and_another_version_parses_again(night, run_staged, monkeypatch):
    outcome = run_staged(*night, {"cascade.max_reads": 5})
    assert (outcome.unchanged, parsed(outcome)) == (False, [])
    assert len(Lake(night[1]).read("items")["beta"][0]) == 6
    monkeypatch.setattr(
        "persuasion_core.pipeline.run.versions", lambda: job.versions() | {"persuasion": "99"}
    )
    assert len(parsed(run_staged(*night, {"cascade.max_reads": 5}))) == 3


@pytest.mark.parametrize("folder", ["staged", "runs"])
def test_lost_files_are_made_again(night, run_staged, tmp_path, folder):
    shutil.rmtree(night[1] / folder)
    assert not run_staged(*night, {"lake.change": 0.1} if folder == "staged" else {}).unchanged
    run(night[0], tmp_path / "fresh")
    assert_same_lakes(night[1], tmp_path / "fresh")


def test_rows_staged_under_a_lost_salt_are_not_reused(night, run_staged):
    folder, lake = night
    kept = Lake(lake).commit.counts.kept
    (lake / "lake.json").unlink()
    saved(shop(seed=1).head(100), folder / "again.csv")
    assert run_staged(folder, lake).commit.counts.kept == kept

"""One night after another. A night that only sets the scene, or only the driver decides, needs no Spark."""

import os
import shutil
from datetime import date

import pandas as pd
import pytest

from persuasion_core import InputError, Lake, Settings, analyze
from persuasion_core.errors import PublishRefusedError
from persuasion_core.pipeline import job
from persuasion_core.pipeline.guard import check_size
from tests.conftest import ON_ONE_STORE
from tests.shop import assert_same, saved, shop
from tests.shop import run as run_in_memory


@pytest.fixture
def night(tmp_path):
    """Three files and a lake that has read them."""
    for number in range(3):
        saved(shop(seed=number), tmp_path / "in" / f"{number}.csv")
    run_in_memory(tmp_path / "in", tmp_path / "lake")
    return tmp_path / "in", tmp_path / "lake"


def test_nothing_changed_publishes_nothing_but_lists_a_failed_export(run, night, tmp_path):
    folder, lake = night[0], tmp_path / "other"
    before = run(folder, lake).commit
    outcome = run(folder, lake)
    assert outcome.unchanged
    assert Lake(lake).runs() == [before] == [outcome.commit]
    (folder / "3.csv").touch()
    outcome = run(folder, lake)
    assert (outcome.unchanged, list(outcome.commit.skipped)) == (True, ["3.csv"])


def test_lakes_and_exports_inside_the_input_folder_are_not_read(run, night, tmp_path, cli):
    folder = night[0]
    (tmp_path / "link").symlink_to(folder)
    for lake in (tmp_path / "link" / "lake", folder):
        run(folder, lake)
        for name in ("items.csv", "items.parquet"):
            assert cli("export", lake, "items", "-o", folder / name).code == 0
        assert run(folder, lake).unchanged


def test_an_edit_that_keeps_the_size_and_the_time_is_seen(tmp_path):
    frame, path = shop(3000), tmp_path / "a.csv"
    for rating in (1, 2):
        frame.loc[len(frame) - 1, "rating"] = rating
        os.utime(saved(frame, path), (0, 0))
        assert not run_in_memory(path, tmp_path / "lake").unchanged


def test_changes_name_their_cause(run, tmp_path):
    frame = shop(200)
    short = frame.groupby("item_id").size().loc[lambda size: size.between(3, 8)].index
    gone, grown, edited = short[:3]
    run_in_memory(saved(frame, tmp_path / "a.csv"), tmp_path / "lake")
    assert Lake(tmp_path / "lake").read("changes").empty
    before = Lake(tmp_path / "lake").read("items").set_index("item_id")["intrinsic_score"]

    frame.loc[frame["item_id"] == edited, "rating"] = 1
    more = frame[frame["item_id"] == grown].assign(rating=1, time="2024-06-01")
    run(
        saved(pd.concat([frame[frame["item_id"] != gone], more, shop(1, 3, 900)]), tmp_path / "a.csv"),
        tmp_path / "lake",
    )
    changes = Lake(tmp_path / "lake").read("changes").set_index("item_id")
    assert changes.loc[[gone, grown, edited, "0900"], ["change", "cause"]].to_numpy().tolist() == [
        ["gone", "removed_ratings"],
        ["moved", "new_ratings"],
        ["moved", "edited_ratings"],
        ["new", "new_ratings"],
    ]
    after = Lake(tmp_path / "lake").read("items").set_index("item_id")["intrinsic_score"]
    assert set(changes.index) >= {item for item, move in (after - before).items() if not abs(move) <= 0.05}

    run_in_memory(tmp_path / "a.csv", tmp_path / "lake", {"herding.estimator": "paper"})
    assert set(Lake(tmp_path / "lake").read("changes")["cause"]) == {"category_model", "other_items"}


def test_an_edit_that_keeps_an_items_mean_is_still_its_own_change(tmp_path):
    frame = shop(200)
    for ratings in ([1, 5] * 3, [3, 3] * 3):
        own = pd.DataFrame({"item_id": "own", "rating": ratings, "time": "2024-02-01", "category": "Books"})
        run_in_memory(
            saved(pd.concat([frame, own]), tmp_path / "a.csv"), tmp_path / "lake", {"lake.change": 0.001}
        )
    assert (
        Lake(tmp_path / "lake").read("changes").set_index("item_id").loc["own", "cause"] == "edited_ratings"
    )


def test_a_run_says_when_it_has_nothing_to_compare_with(night):
    shutil.rmtree(night[1] / "runs")
    assert "no changes are listed" in run_in_memory(*night).commit.notes[-1]


@ON_ONE_STORE
def test_a_review_sent_again_with_another_rating_follows_the_later_file(run, tmp_path):
    frame = shop().assign(review_id=lambda rows: "r" + rows["user_id"])
    saved(frame, tmp_path / "in" / "night9.csv")
    saved(frame.head(100).assign(rating=2).drop(columns="category"), tmp_path / "in" / "night10.csv")
    commit = run(tmp_path / "in", tmp_path / "lake").commit
    edited = frame.assign(rating=frame["rating"].mask(frame.index < 100, 2))
    scores = Lake(tmp_path / "lake").read("items").set_index("item_id")["extrinsic_score"].sort_index()
    assert scores.tolist() == pytest.approx(edited.groupby("item_id")["rating"].mean().tolist())
    assert f"another rating: {(frame['rating'].head(100) != 2).sum()}." in commit.notes[-1]


def test_two_ratings_of_a_review_in_one_file_favour_neither():
    frame = shop(200).assign(review_id=lambda rows: "r" + rows["user_id"])
    both = pd.concat([frame.assign(rating=1), frame.assign(rating=5)])
    first, second = (
        analyze(both, {"scale.low": 1, "scale.high": 5}),
        analyze(both[::-1], {"scale.low": 1, "scale.high": 5}),
    )
    assert_same(first.items, second.items)
    assert sum(first.items["counts"])[0] / len(frame) == pytest.approx(0.5, abs=0.05)


@ON_ONE_STORE
def test_metadata_for_other_items_is_remarked_on(run, night):
    products = pd.DataFrame({"item_id": [f"{n:04d}" for n in range(55, 200)], "category": "Toys"})
    saved(products, night[0] / "products.csv")
    assert "describes only 5 of the 60 items" in run(*night).commit.notes[-1]


def test_a_lake_must_be_a_folder(tmp_path):
    path = saved(shop(), tmp_path / "a.csv")
    for lake, message in (("", "path is empty"), (path, "is a file")):
        with pytest.raises(InputError, match=message):
            job.run_job([str(path)], str(lake), Settings())


def test_an_as_of_run_equals_a_run_on_that_days_data_and_stays_aside(run, night, tmp_path):
    folder, lake = night[0], tmp_path / "staged"
    current = run(folder, lake).commit
    commit = run(folder, lake, as_of=date(2024, 1, 31)).commit
    frame = pd.concat([shop(seed=number) for number in range(3)])
    assert_same(
        Lake(lake).read("items", run=commit.run_id), analyze(frame[frame["time"] <= "2024-01-31"]).items
    )
    assert commit.counts.later == (frame["time"] > "2024-01-31").sum()
    assert Lake(lake).commit == current
    assert len(list(lake.glob("commits/*.json"))) == 1
    with pytest.raises(InputError, match="later than the as-of day"):
        run_in_memory(folder, lake, as_of=date(2020, 1, 1))


@ON_ONE_STORE
def test_as_of_takes_the_version_of_a_review_that_stood_then(run, tmp_path):
    (tmp_path / "a.csv").write_text(
        "item_id,review_id,rating,created_at,updated_at\n"
        "a,r1,2,2024-01-01,2024-01-01\na,r1,3,2024-01-01,2024-02-01\na,r1,5,2024-01-01,2024-03-01\n"
    )
    for day, rating in ((date(2024, 1, 1), 2), (date(2024, 2, 15), 3), (None, 5)):
        run_id = run(tmp_path / "a.csv", tmp_path / "lake", as_of=day).commit.run_id
        assert Lake(tmp_path / "lake", run_id).read("items")["extrinsic_score"].tolist() == [rating]


def test_a_run_that_lost_a_third_is_refused_unless_allowed(run, night):
    folder, lake = night
    before, files = Lake(lake).commit, sorted(lake.rglob("*.parquet"))
    (folder / "0.csv").unlink()
    with pytest.raises(PublishRefusedError, match=r"fewer .* --allow-size-change"):
        run(folder, lake)
    assert (Lake(lake).commit, sorted(lake.rglob("*.parquet"))) == (before, files)
    assert run_in_memory(folder, lake, allow_size_change=True).commit.previous_run == before.run_id


@pytest.mark.parametrize(
    ("before", "allowed", "refused"),
    [(100_000, 90_000, 89_999), (100_000, 150_000, 150_001), (9_999, 10**9, 8_000)],
)
def test_the_size_guards_limits(before, allowed, refused):
    check_size(before, allowed)
    with pytest.raises(PublishRefusedError):
        check_size(before, refused)

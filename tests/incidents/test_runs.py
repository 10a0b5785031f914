"""Incidents as users meet them: in the tables and the commands."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import attacks, forecasts
from benchmarks.real_data import SETS
from persuasion_core import Lake, analyze
from persuasion_core.lake.tables import GAPS
from persuasion_core.studies.simulate import Segment, simulate_dump
from tests.shop import assert_same, assert_same_lakes, run, run_at_uri, saved


@pytest.fixture(scope="module")
def planted():
    """The ratings and the truth of a shop with three bombs, boosts and changes."""
    ((rows, truth),) = simulate_dump(
        [Segment("Shop", 400, 40_000, drift=0.1, bombs=3, boosts=3, changes=3)], 3
    )
    return rows.to_pandas(), truth.to_pandas().set_index("item_id")


@pytest.fixture(scope="module")
def lake(planted, tmp_path_factory):
    folder = tmp_path_factory.mktemp("planted")
    run(saved(planted[0], folder / "a.csv"), folder / "lake")
    return folder / "lake"


def test_what_was_planted_is_found_and_the_tables_agree(planted, lake):
    truth = planted[1].dropna(subset="planted")
    items, incidents = (Lake(lake).read(name).set_index("item_id") for name in ("items", "incidents"))
    assert sorted(incidents.index) == sorted(truth.index)
    found = incidents.join(truth[["planted", "planted_start", "planted_ratings"]])
    kinds = set(zip(found["planted"], found["direction"], found["status"] == "lasting", strict=True))
    assert kinds == {("bomb", "down", False), ("boost", "up", False), ("change", "down", True)}
    assert ((found["start"].astype("int64") / 1e6 - found["planted_start"]).abs() < 10 * 86_400).all()
    assert set(items.loc[found.index[found["planted"] == "change"], "quality_change"]) == {"worse"}

    np.testing.assert_allclose(
        items["extrinsic_score"], planted[0].groupby("item_id")["rating"].mean()[items.index]
    )
    np.testing.assert_allclose(items[list(GAPS[1:])].sum(axis=1), items["score_gap"], atol=1e-12)
    aside = found[found["status"] != "lasting"]
    assert items.query("n_set_aside > 0")["n_set_aside"].to_dict() == aside["n_ratings"].to_dict()
    np.testing.assert_allclose(
        aside["score_with"] - aside["score_without"], items["gap_incidents"][aside.index]
    )
    marks = Lake(lake).read("sequences").set_index("item_id")["set_aside"]
    assert marks.map(np.sum).to_dict() == items["n_set_aside"].to_dict()


def test_the_mornings_list_begins_with_the_worst(cli, lake):
    rows = json.loads(cli("incidents", lake, "--json").out)
    effects = [abs(row["score_with"] - row["score_without"]) for row in rows]
    assert (len(rows), effects) == (9, sorted(effects, reverse=True))
    said = cli("incidents", lake, "--limit", 2).out
    assert [row["incident_id"] in said for row in rows] == [True] * 2 + [False] * 7
    assert "and 7 more" in said


def test_set_aside_ratings_reach_no_fit(planted, lake):
    rows = Lake(lake).read("sequences").explode(["ratings", "times", "set_aside"]).query("set_aside")
    aside = {(item, time.timestamp()) for item, time in zip(rows["item_id"], rows["times"], strict=True)}
    kept = [pair not in aside for pair in zip(planted[0]["item_id"], planted[0]["timestamp"], strict=True)]
    without = analyze(planted[0][kept], {"incidents.enabled": False})
    columns = ["item_id", "intrinsic_score", "ranking_score", "forecast_score", "gamma"]
    assert_same(without.items[columns], Lake(lake).read("items")[columns])
    assert without.incidents.empty


def test_spark_finds_the_same(spark, planted, lake, tmp_path, monkeypatch):
    monkeypatch.setattr("persuasion_core.stages.buckets.BUCKET_RATINGS", 10_000)
    run_at_uri(lake.parent / "a.csv", tmp_path / "lake")
    assert_same_lakes(tmp_path / "lake", lake)
    assert analyze(spark.createDataFrame(planted[0])).incidents.count() == 9


@pytest.mark.parametrize("times", ["months", "years", "one moment", "row numbers"])
def test_coarse_times_give_sound_scores_and_a_note(planted, times):
    frame, truth = planted[0].sort_values("timestamp"), planted[1]
    frame, dates = (
        frame[~frame["user_id"].str.startswith("new")],
        pd.to_datetime(frame["timestamp"], unit="s"),
    )
    coarse = {
        "months": dates.dt.strftime("%Y-%m-01"),
        "years": dates.dt.strftime("%Y-01-01"),
        "one moment": "2024-01-01",
        "row numbers": np.arange(len(frame)),
    }
    result = analyze(frame.assign(timestamp=coarse[times]))
    assert result.incidents.empty
    assert "no incident could be looked for" in result.notes[-1]
    items = result.items.set_index("item_id").drop(truth.dropna(subset="planted").index)
    ours, plain = (items[name] - truth["present_score"] for name in ("ranking_score", "extrinsic_score"))
    assert ours.std() < 1.05 * plain.std()


def test_an_injection_says_what_the_next_run_would_find(cli, planted, lake):
    row = (
        Lake(lake)
        .read("items")
        .query("n_ratings > 150 and n_set_aside == 0")
        .nlargest(1, "ranking_score")
        .iloc[0]
    )
    tomorrow = (planted[0]["timestamp"].max() // 86_400 + 1) * 86_400
    for count, days, caught in ((30, 2, 30), (3, 300, 0)):
        said = cli("forecast", lake, row["item_id"], "--inject", f"{count}x1", "--days", days, "--json")
        told = json.loads(said.out)["injection"]
        times = tomorrow + np.arange(count) * days // count * 86_400
        added = pd.DataFrame({"item_id": row["item_id"], "rating": 1, "timestamp": times})
        after = analyze(pd.concat([planted[0], added])).items.set_index("item_id").loc[row["item_id"]]
        assert told["set_aside"] == after["n_set_aside"] == caught
        assert told["ranking_after"] == pytest.approx(after["ranking_score"], abs=0.02)
        assert told["rank_after"] == pytest.approx(after["rank_in_category"], abs=5)
    assert "would be caught" in cli("forecast", lake, row["item_id"], "--inject", "30x1").out
    assert cli("forecast", lake, row["item_id"], "--inject", "30x1", "--days", 0).code == 2


def test_simulate_plants_and_show_tells(cli, tmp_path):
    assert cli("simulate", tmp_path / "a.csv", "--items", 200, "--bombs", 1).code == 0
    (item,) = pd.read_csv(tmp_path / "a.truth.csv").query("planted == 'bomb'")["item_id"]
    run(tmp_path / "a.csv", tmp_path / "lake")
    assert "Set aside" in cli("show", tmp_path / "lake", item).out
    assert "Plant fewer" in cli("simulate", tmp_path / "a.csv", "--items", 200, "--bombs", 500).err


@pytest.mark.usefixtures("data_dir")
@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.slow] * (name != "tripadvisor")) for name in SETS]
)
def test_attacks_on_real_ratings(name):
    assert [row for row in attacks.Trial(name, 100).rows() if not row.holds] == []


@pytest.mark.usefixtures("data_dir")
def test_forecasts_of_real_ratings_and_yelps_own_filter():
    assert [row for row in [*forecasts.rows(100), attacks.yelp_filter_row()] if not row.holds] == []

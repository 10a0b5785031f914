import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import forecasts
from persuasion_core import Lake, analyze
from persuasion_core.studies.backtest import backtest_lake
from persuasion_core.studies.simulate import Segment, simulate_dump
from tests.shop import run, saved, shop


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    """A category that herds and one that does not, rated from 0.5 to 2.5."""
    folder = tmp_path_factory.mktemp("study")
    segments = [Segment("Herd", 2000, 150_000, strength=1.2), Segment("Calm", 2000, 140_000)]
    frame = pd.concat([rows.to_pandas() for rows, _ in simulate_dump(segments, 2)])
    frame.assign(rating=frame["rating"] / 2).to_parquet(folder / "a.parquet")
    run(folder / "a.parquet", folder / "lake", {"scale": {"low": 0.5, "high": 2.5, "levels": 5}})
    return folder / "lake"


def test_a_forecast_agrees_with_the_nightly_score_and_splits_the_lift(cli, lake):
    row = Lake(lake).read("items").set_index("item_id").loc["herd-1"]
    found = json.loads(cli("forecast", lake, "herd-1", "--inject", "50x0.5", "--horizon", 50, "--json").out)
    assert found["average"]["mean"][0] == pytest.approx(row["extrinsic_score"])
    assert found["new_ratings"]["mean"][-1] == pytest.approx(row["forecast_score"], abs=0.04)
    what_if = found["what_if"]
    assert what_if["lift"][0] == pytest.approx(50 * (0.5 - row["extrinsic_score"]) / (50 + row["n_ratings"]))
    np.testing.assert_allclose(what_if["lift"], np.add(what_if["arithmetic"], what_if["influence"]))
    assert what_if["influence"][-1] < -0.01


def test_no_influence_is_claimed_without_a_verdict_for_it(cli, lake):
    text = cli("forecast", lake, "calm-1", "--inject", "50x2.5").out
    assert "supports no influence" in text
    assert "The lift halves after" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["herd-1", "--inject", "50x5"], "scale is 0.5 to 2.5"),
        (["herd-1", "--inject", "fifty"], "such as 50x5"),
        (["herd-1", "--inject", "0x1"], "from 1 to"),
        (["herd-1", "--horizon", "0"], "horizon"),
        (["hred-1"], "Did you mean"),
    ],
)
def test_a_wrong_forecast_gets_a_message(cli, lake, arguments, message):
    result = cli("forecast", lake, *arguments)
    assert result.code == 2
    assert message in result.err


def test_the_backtest_measures_the_published_forecast(cli, lake):
    found = json.loads(cli("backtest", lake, "--json").out)
    rows = Lake(lake).read("sequences").query("category == 'Herd'").explode(["ratings", "times"])
    rows = (
        rows.rename(columns={"ratings": "rating", "times": "time"}).drop(columns="set_aside").infer_objects()
    )
    is_known = rows["time"] <= rows["time"].quantile(0.7, interpolation="lower")
    items = analyze(rows[is_known], {"scale": {"low": 0.5, "high": 2.5, "levels": 5}}).items.set_index(
        "item_id"
    )
    items["recency"] = forecasts.recency_mean(rows[is_known])
    ours, peer = (found["errors"][name][1] for name in ("forecast_score", "recency_mean"))
    assert ours / peer == pytest.approx(forecasts.error_ratio(items, rows[~is_known]), abs=1e-3)
    assert not found["sampled"]
    assert "Bayesian average" in cli("backtest", lake, "--category", "Calm").out
    assert "The largest are 'Herd', 'Calm'" in cli("backtest", lake, "--category", "x").err


def test_a_backtest_cannot_see_the_ratings_that_it_predicts(tmp_path):
    """Every item turns from 5s to 1s halfway, so only a method that peeks can be close."""
    rows = [
        (item, 5 if day < 20 else 1, 1_600_000_000 + day * 86_400) for item in range(80) for day in range(40)
    ]
    run(
        saved(pd.DataFrame(rows, columns=["item_id", "rating", "time"]), tmp_path / "a.csv"),
        tmp_path / "lake",
    )
    errors = backtest_lake(Lake(tmp_path / "lake"), shares=[0.5]).errors
    assert min(error for (error,) in errors.values()) > 3.8


def test_a_backtest_says_when_it_samples(cli, tmp_path):
    run(saved(shop(400), tmp_path / "a.csv"), tmp_path / "lake", {"sample.ratings": 4000})
    assert "a sample of" in cli("backtest", tmp_path / "lake").out


def test_a_backtest_of_short_items_is_refused(cli, tmp_path):
    run(saved(shop().groupby("item_id").head(5), tmp_path / "a.csv"), tmp_path / "lake")
    assert "10 ratings or more" in cli("backtest", tmp_path / "lake").err

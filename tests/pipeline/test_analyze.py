import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy, false_discovery_control

from persuasion_core import InputError, Lake, analyze, fit_cascade
from persuasion_core.studies.simulate import Segment, simulate_dump
from tests.shop import assert_same, run_on_spark, saved, shop

ONLY_IF_FITTED = ["gamma_low", "gamma_high", "gamma_p_value", "log_likelihood", "optimality_gap"]


def simulated(*segments):
    return pd.concat([rows.to_pandas() for rows, _ in simulate_dump(segments, 1)], ignore_index=True)


@pytest.fixture(scope="module")
def mixed():
    frame = simulated(
        Segment("Herd", 3000, 200_000, strength=0.9),
        Segment("Drift", 3000, 240_000, drift=0.35),
        Segment("Copy", 150, 30_000, "cascade", gamma=0.4),
        Segment("Tiny", 4, 30),
    )
    return frame, analyze(frame)


def test_each_category_gets_its_own_verdict(mixed):
    categories = mixed[1].categories.set_index("category")
    assert categories["verdict"][["Herd", "Drift", "Tiny"]].tolist() == [
        "herding",
        "drift",
        "too_little_data",
    ]
    assert categories["borrowed"][["Herd", "Drift", "Tiny"]].tolist() == [False, False, True]
    assert categories["gamma_pooled"]["Copy"] == pytest.approx(0.4, abs=0.04)


def test_items_match_plain_pandas(mixed):
    frame, result = mixed
    items, expected = (
        result.items.set_index("item_id"),
        frame.groupby("item_id")["rating"].agg(["mean", "size"]),
    )
    assert items["n_ratings"].to_dict() == expected["size"].to_dict()
    np.testing.assert_allclose(items["extrinsic_score"], expected["mean"])
    np.testing.assert_allclose(
        items["score_gap"], items["extrinsic_score"] - items["intrinsic_score"], atol=1e-12
    )
    np.testing.assert_allclose(items["score_gap"], items.filter(regex="^gap_").sum(axis=1), atol=1e-12)
    own = fit_cascade(frame[frame["item_id"] == "copy-1"].sort_values("timestamp")["rating"])
    assert items["gamma"]["copy-1"] == pytest.approx(own.gamma, abs=1e-6)


def test_ranks_and_significance_match_outside_solvers(mixed):
    items = mixed[1].items
    ranks = items.groupby("category")["ranking_score"].rank(method="min", ascending=False)
    assert items["rank_in_category"].tolist() == ranks.tolist()
    tested = items.dropna(subset="gamma_p_value")
    assert (
        tested["gamma_significant"].tolist()
        == (false_discovery_control(tested["gamma_p_value"]) <= 0.05).tolist()
    )
    assert 20 < tested["gamma_significant"].sum() == items["gamma_significant"].sum()


def test_aggregates_match_plain_pandas(mixed):
    frame, result = mixed
    for row in result.categories.itertuples():
        items = result.items[result.items["category"] == row.category]
        fitted = items[items["cascade_status"] == "fitted"]
        assert (row.n_items, row.n_ratings, row.n_fitted) == (
            len(items),
            items["n_ratings"].sum(),
            len(fitted),
        )
        assert row.n_significant == items["gamma_significant"].sum()
        assert row.mean_score == pytest.approx(frame.loc[frame["category"] == row.category, "rating"].mean())
        assert row.mean_entropy == pytest.approx(entropy(np.stack(items["counts"]), base=2, axis=1).mean())
        assert row.gamma_mean == pytest.approx(fitted["gamma"].mean(), nan_ok=True)
        assert row.gap_share_over_half == pytest.approx((items["score_gap"].abs() > 0.5).mean())
        assert row.gap_p25 == pytest.approx(
            np.quantile(items["score_gap"], 0.25, method="inverted_cdf"), abs=1e-3
        )
        size = np.quantile(items["gap_herding"].abs(), 0.5, method="inverted_cdf")
        assert row.typical_gap_herding == pytest.approx(size, abs=1e-3)
    lengths = result.curves.query("curve == 'lengths' and series == 'items'").groupby("category")["n"].sum()
    assert lengths.tolist() == result.categories["n_items"].tolist()


def test_row_order_buckets_and_the_job_give_the_same_tables(spark, tmp_path, monkeypatch):
    frame = shop(300)
    expected = analyze(frame)
    monkeypatch.setattr("persuasion_core.stages.buckets.BUCKET_RATINGS", 500)
    again = analyze(frame.sample(frac=1, random_state=5))
    run_on_spark(saved(frame, tmp_path / "ratings.csv"), tmp_path / "lake")
    assert len(Lake(tmp_path / "lake").commit.files["items"]) > 8
    for table in ("items", "categories", "curves"):
        assert_same(getattr(again, table), getattr(expected, table))
        assert_same(Lake(tmp_path / "lake").read(table), getattr(expected, table))


def test_scores_are_on_the_inputs_scale():
    frame = shop()
    stars = analyze(frame).items
    doubled = analyze(
        frame.assign(rating=frame["rating"] * 20), {"scale": {"low": 20, "high": 100, "levels": 5}}
    ).items
    for column in (
        "extrinsic_score",
        "bayes_score",
        "intrinsic_low",
        "ranking_score",
        "cascade_score",
        "gap_trend",
    ):
        np.testing.assert_allclose(doubled[column], 20 * stars[column], atol=1e-9)


@pytest.mark.parametrize(
    "ratings", [[4], [5] * 300, [1, 5], np.random.default_rng(0).integers(1, 6, 1_000_000)], ids=len
)
@pytest.mark.parametrize("alone", [True, False])
def test_an_odd_item_gets_numbers(ratings, alone):
    times = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(len(ratings)), "s")
    odd = pd.DataFrame({"item_id": "odd", "rating": ratings, "time": times})
    others = shop().assign(time=lambda frame: pd.to_datetime(frame["time"]))[list(odd)]
    items = analyze(odd if alone else pd.concat([odd, others])).items
    assert items.drop(columns=["title", "changed_since", *ONLY_IF_FITTED]).notna().all(axis=None)
    assert items.query("cascade_status == 'fitted'")[ONLY_IF_FITTED].notna().all(axis=None)
    assert items.set_index("item_id")["extrinsic_score"]["odd"] == pytest.approx(np.mean(ratings))
    assert items["intrinsic_score"].between(items["intrinsic_low"], items["intrinsic_high"]).all()


def test_frames_as_people_hold_them():
    frame = shop()
    expected = analyze(frame).items
    zoned = pd.to_datetime(frame["time"], utc=True).dt.tz_convert("Asia/Tokyo")
    for variant in (
        frame.assign(
            time=pd.PeriodIndex(frame["time"], freq="D"),
            category=[[name, "Sub"] for name in frame["category"]],
        ),
        frame.assign(
            rating=pd.Categorical([str(r) if row % 2 else r for row, r in enumerate(frame["rating"])])
        ),
        frame.assign(
            time=zoned, category=frame["category"].astype("category"), extra=[{"a": 1}] * len(frame)
        ),
        frame.assign(time=pd.to_datetime(frame["time"]).dt.date, rating=frame["rating"].astype("Float64")),
        frame.assign(rating=[str(r) if row % 2 else r for row, r in enumerate(frame["rating"])]).set_index(
            "item_id"
        ),
    ):
        assert_same(analyze(variant).items, expected)


def test_bad_frames_get_a_message(monkeypatch):
    frame = shop()
    assert analyze(frame.assign(rating=frame["rating"].mask(frame.index < 7))).counts.rejected == {
        "unrated": 7
    }
    for bad, message in (
        (frame.drop(columns="time"), "time"),
        (frame.head(0), "no record"),
        ([1], "not a list"),
    ):
        with pytest.raises(InputError, match=message):
            analyze(bad)
    with pytest.raises(InputError, match="no metadata file"):
        analyze(frame, {"input.metadata": "movies.csv"})
    monkeypatch.setattr("persuasion_core.stages.context.MAX_CATEGORIES", 1)
    with pytest.raises(InputError, match="2 categories"):
        analyze(frame)


def test_importing_the_package_loads_nothing_heavy():
    heavy = {"numba", "numpy", "pandas", "pyspark", "pyarrow"}
    code = f"import sys, persuasion_core.cli.main; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_long_run_of_top_ratings_in_a_small_category_gets_a_usable_interval():
    ratings = np.random.default_rng(0).permutation([5] * 390 + [1, 2, 3, 4] * 2)
    loved = pd.DataFrame({"item_id": "loved", "rating": ratings, "time": "2024-01-01"})
    item = analyze(pd.concat([loved, shop(20)[list(loved)]])).items.set_index("item_id").loc["loved"]
    assert 4.2 < item["intrinsic_low"] < item["intrinsic_high"] <= 5


def test_small_categories_borrow_the_overall_fit_and_keep_their_own_summaries():
    frame = shop(400, categories=("Large", *(f"Small {n}" if n % 2 else "Large" for n in range(1, 200))))
    result, alone = analyze(frame), analyze(frame.assign(category="All"))
    categories, by_category = result.categories.set_index("category"), result.items.groupby("category")
    small = categories.query("n_ratings < 200")
    assert len(small) > 90
    assert set(small["verdict"]) == {"too_little_data"}
    assert small[["borrowed", "gamma_borrowed"]].all(axis=None)
    assert small["copying"].isna().all()
    assert set(result.curves.query("sampled")["category"]) == set(categories.index) - set(small.index)

    np.testing.assert_allclose(categories["mean_score"], frame.groupby("category")["rating"].mean())
    medians = by_category["score_gap"].agg(np.quantile, 0.5, method="inverted_cdf")
    np.testing.assert_allclose(categories["gap_p50"], medians, atol=0.001)
    ends = result.curves.query("curve == 'gap_cdf'").groupby("category")["y"].agg(["max", "last"])
    assert (ends == 1).all(axis=None)
    chosen = result.items["category"].isin(small.index)
    for score in ("intrinsic_score", "ranking_score"):
        np.testing.assert_allclose(result.items[score][chosen], alone.items[score][chosen], atol=1e-3)

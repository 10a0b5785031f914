"""The reviewers model as users meet it, on sites whose truth is known."""

import json

import numpy as np
import pandas as pd
import pytest

from benchmarks import audience
from persuasion_core import Lake, analyze
from persuasion_core.lake.tables import GAPS, TABLES
from tests.shop import assert_same, assert_same_lakes, run, saved, shop

ITEMS, REGULARS = 300, 400


def site(seed=0, spread=0.8, fashion=0.0):
    """Ten levels. Each item draws a harsher or a kinder part of the regulars, and as many newcomers.

    `spread` is how far regulars differ, and `fashion` how far an item's newcomers stray together.
    """
    random = np.random.default_rng(seed)
    quality, generosity = random.normal(5.5, 0.7, ITEMS), np.sort(random.normal(0, spread, REGULARS))
    frames = []
    for item in range(ITEMS):
        who = random.integers(0, REGULARS // 2) + random.choice(REGULARS // 2, 40, replace=False)
        means = quality[item] + np.append(generosity[who], np.full(40, random.normal(0, fashion)))
        people = [f"regular-{n}" for n in who] + [f"new-{item}-{n}" for n in range(40)]
        rating = np.clip(np.rint(random.normal(means, np.repeat([1.0, 1.5], 40))), 1, 10)
        frames.append(pd.DataFrame({"item_id": f"{item:03d}", "user_id": people, "rating": rating}))
    frame = pd.concat(frames, ignore_index=True)
    days = pd.to_timedelta(random.integers(0, 1500, len(frame)), "D")
    return frame.assign(time=pd.Timestamp("2020-01-01") + days), quality


def test_known_parameters_are_recovered_and_the_scores_gain():
    frame, quality = site(fashion=0.6)
    result = analyze(frame)
    model, items = (
        json.loads(result.categories["reviewers_model"].item()),
        result.items.sort_values("item_id"),
    )
    assert model["shared"][1] == pytest.approx(0.6**2, rel=0.3)
    assert (model["noise"][1], model["noise"][4]) == pytest.approx((1.5**2 + 1 / 12, 1 + 1 / 12), rel=0.1)

    ours, plain = (items[name] - quality for name in ("intrinsic_score", "extrinsic_score"))
    assert ours.std() < 0.6 * plain.std()
    assert 0.9 < ((items["intrinsic_low"] < quality) & (quality < items["intrinsic_high"])).mean() < 0.99
    assert abs(items["gap_reviewers"].mean()) < 1e-6 < items["gap_reviewers"].std()
    np.testing.assert_allclose(items[list(GAPS[1:])].sum(axis=1), items["score_gap"], atol=1e-12)


def test_reviewers_who_are_alike_cost_nothing():
    frame, quality = site(spread=0)
    errors = [
        (analyze(frame, {"reviewers.enabled": on}).items.sort_values("item_id")["intrinsic_score"] - quality)
        for on in (True, False)
    ]
    assert errors[0].std() < errors[1].std()  # regulars are still the less noisy


def test_a_slow_crowd_of_new_accounts_has_a_bounded_say():
    frame, _ = site(fashion=0.6)
    times = pd.date_range("2020-01-01", "2024-01-01", 1000)
    crowd = pd.DataFrame({"item_id": "000", "user_id": [f"fan-{n}" for n in range(1000)], "time": times})
    before, after = (
        analyze(rows).items.set_index("item_id").loc["000"]
        for rows in (frame, pd.concat([frame, crowd.assign(rating=10)]))
    )
    assert after["n_set_aside"] == 0
    ours, plain = (after[name] - before[name] for name in ("intrinsic_score", "extrinsic_score"))
    assert ours < 0.15 * plain


@pytest.mark.parametrize(
    ("reviewers", "why"), [(None, "has no reviewer ids"), ("once", "Hardly any reviewer rated more than one")]
)
def test_without_regulars_the_model_changes_nothing_and_says_why(reviewers, why):
    frame = shop().drop(columns="user_id")
    frame = frame.assign(user_id=[f"user-{n}" for n in frame.index]) if reviewers else frame
    on, off = analyze(frame), analyze(frame, {"reviewers.enabled": False})
    assert_same(on.items, off.items)
    assert_same(on.categories, off.categories)
    (note,) = set(on.notes) - set(off.notes)
    assert why in note


def test_reviewers_names_leave_no_trace_in_a_table(tmp_path):
    """Other names and another lake's salt give other fingerprints, and yet the same tables."""
    frame = shop(120)
    run(saved(frame, tmp_path / "a" / "a.csv"), tmp_path / "a" / "lake")
    run(
        saved(frame.assign(user_id="x" + frame["user_id"]), tmp_path / "b" / "a.csv"), tmp_path / "b" / "lake"
    )
    assert_same_lakes(tmp_path / "a" / "lake", tmp_path / "b" / "lake")
    lake = Lake(tmp_path / "a" / "lake")
    assert lake.read("items")["gap_reviewers"].any()
    assert not any("regular-" in lake.read(table).to_csv() for table in TABLES)


def test_an_incident_tells_of_its_newcomers_and_of_the_other_items_that_they_hit():
    frame, _ = site()
    gang = [f"gang-{n}" for n in range(30)]
    raids = {"001": gang, "002": gang, "003": gang, "004": [f"regular-{n}" for n in range(30)]}
    frame = frame[(frame["item_id"] != "004") | ~frame["user_id"].isin(raids["004"])]
    bombs = [
        pd.DataFrame({"item_id": item, "user_id": people, "rating": 1, "time": pd.Timestamp("2023-01-05")})
        for item, people in raids.items()
    ]
    found = analyze(pd.concat([frame, *bombs])).incidents.sort_values("item_id")
    assert found["n_linked_items"].tolist() == [2, 2, 2, 0]
    np.testing.assert_allclose(found["share_first_time"], [1, 1, 1, 0], atol=0.1)


@pytest.mark.usefixtures("data_dir")
def test_imdb_agrees_with_an_audience_that_sees_no_reviews():
    assert [row for row in audience.rows(100) if not row.holds] == []

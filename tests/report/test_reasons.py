import io
import json
from datetime import UTC, datetime

import pandas as pd
import pyarrow as pa
import pytest

from persuasion_core.lake.tables import ITEMS
from persuasion_core.report import page, reasons, words
from persuasion_core.scale import Scale
from tests.report.test_page import data_of

STARS, THUMBS = Scale(1, 5, 5), Scale(0, 1, 2)


def test_the_page_the_card_and_an_export_use_the_same_words(lake, cli):
    exported = pd.read_csv(io.StringIO(cli("export", lake.path, "items").out), dtype=str)
    exported = dict(zip(exported["item_id"], exported["reason"], strict=True))
    held = data_of(page.render(lake), "items")["items"]
    assert dict(zip(held["item_id"], held["reason"], strict=True)) == exported
    for item, expected in {
        "bombed": "40 one-star ratings in three days of May 2024 are set aside",
        "boosted": "20 ratings averaging 5.0 on 20 April 2023 are set aside",
        "one-angry": "only 1 rating",
    }.items():
        assert exported[item] == json.loads(cli("show", lake.path, item, "--json").out)["reason"] == expected


@pytest.mark.parametrize(
    ("parts", "more", "expected"),
    [
        ({"gap_sampling": 0.3, "gap_herding": 0.2}, {}, "only 10 ratings"),
        ({"gap_sampling": -0.7, "gap_herding": 0.6, "gap_trend": 0.5}, {}, "steered later ones up"),
        ({"gap_herding": -0.2}, {}, "steered later ones down"),
        ({"gap_sampling": 0.3, "gap_herding": -0.29}, {}, reasons.NO_REASON),
        ({"gap_incidents": 0.3}, {"n_set_aside": 4}, "4 ratings are set aside"),
        (
            {"gap_sampling": 0.3, "gap_incidents": 0.1},
            {"n_set_aside": 4},
            "only 6 ratings; 4 ratings are set aside",
        ),
        ({"gap_sampling": 0.3, "gap_incidents": 0.01}, {"n_set_aside": 4}, "only 6 ratings"),
        ({"gap_reviewers": -0.3, "gap_trend": 0.1}, {}, "marked down by harsh or occasional reviewers"),
        ({"gap_reviewers": -0.1, "gap_trend": 0.3}, {}, "tend to be marked up"),
        (
            {"gap_sampling": 0.3},
            {"quality_change": "worse", "changed_since": datetime(2019, 3, 9, tzinfo=UTC)},
            "only 10 ratings; clearly worse since March 2019",
        ),
    ],
)
def test_the_reason_is_the_part_that_makes_the_gap(lake, parts, more, expected):
    row = {"item_id": "a", "n_ratings": 10, "score_gap": sum(parts.values())} | parts | more
    assert reasons.Reasons(lake).of(pa.Table.from_pylist([row], ITEMS.schema))[0].as_py().endswith(expected)


def test_rounded_parts_add_up_and_stay_near_the_tables(lake):
    items = lake.arrow("items")
    rounded = reasons.rounded_parts(items)
    gap = rounded["extrinsic_score"] - rounded["intrinsic_score"]
    assert sum(rounded[part] for part in words.GAP_PARTS) == pytest.approx(gap)
    for name in rounded.keys() & set(items.column_names):
        assert rounded[name] == pytest.approx(items[name].to_numpy(), abs=0.0101)


@pytest.mark.parametrize(
    ("mean", "end", "scale", "expected"),
    [
        (5, "2024-05-30", STARS, "12 five-star ratings on 30 May 2024"),
        (3, "2024-05-31", STARS, "12 ratings averaging 3.0 in two days of May 2024"),
        (1, "2024-06-10", THUMBS, "12 ratings (100% positive) in 12 days from 30 May 2024"),
    ],
)
def test_a_rush_is_told_by_its_ratings_and_its_days(mean, end, scale, expected):
    days = {"start": datetime(2024, 5, 30, 23), "end": datetime.fromisoformat(f"{end}T23:30")}
    assert words.rush({"n_ratings": 12, "mean_inside": mean} | days, scale) == expected


def test_a_percentage_is_not_rounded_to_none_or_all():
    shares = (0, 0.001, 0.5, 0.999, 1)
    assert list(map(words.percent, shares)) == ["0%", "under 1%", "50%", "over 99%", "100%"]

import base64
import gzip
import json
import re
from pathlib import Path

import pandas as pd
import pytest

from persuasion_core import Lake
from persuasion_core.report import answers, lists, page
from tests.report.conftest import ratings_of
from tests.shop import run, saved, shop


def packed_in(content, name):
    return re.search(rb'id="%s">([^<]*)<' % name.encode(), content)[1]


def data_of(content, name="data"):
    return json.loads(gzip.decompress(base64.b64decode(packed_in(content, name))))


def test_the_command_ends_with_the_files_path(lake, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("report", lake.path) == (0, f"{tmp_path / 'report.html'}\n", "")
    assert lake.commit.run_id in Path("report.html").read_text()
    assert cli("report", lake.path, "-o", "old/page.html", "--run", lake.commit.previous_run).code == 0
    assert "the lake's first run" in Path("old/page.html").read_text()


def test_a_missing_lake_leaves_the_old_report(cli, tmp_path):
    (tmp_path / "page.html").write_text("old")
    result = cli("report", tmp_path / "nowhere", "-o", tmp_path / "page.html")
    assert (result.code, (tmp_path / "page.html").read_text()) == (2, "old")
    assert "has no published run" in result.err


def listed(content, name):
    held = data_of(content, "items")
    return [held["items"]["item_id"][at] for at in held["lists"][name]]


def test_a_page_over_its_size_drops_curves_then_detail_then_items(lake, monkeypatch):
    def shape(most_bytes):
        monkeypatch.setattr(page, "MAX_BYTES", most_bytes)
        content = page.render(lake)
        assert len(content) < most_bytes
        assert len(data_of(content)["categories"]) == 8
        histories = data_of(content, "items")["histories"]["n"]
        return len(data_of(content, "curves")["gap"]), max(map(len, histories)), len(histories)

    whole, n_items = page.render(lake), lake.commit.rows["items"]
    items, curves = (len(packed_in(whole, name)) for name in ("items", "curves"))
    monkeypatch.setattr(page, "_ROOM_FOR_CURVES", curves - 500)
    assert shape(len(whole) + 1) == (8, 31, n_items)
    n_drawn, *detail = shape(len(whole) - 400)
    assert (n_drawn < 8, detail) == (True, [31, n_items])
    assert shape(len(whole) - 1000)[1:] == (13, n_items)
    _, n_periods, n_held = shape(len(whole) - items * 2 // 3)
    assert (n_periods, n_held < n_items) == (5, True)


def test_only_scores_outside_their_interval_are_listed_and_the_count_agrees(lake):
    content, items = page.render(lake), lake.read("items").query("n_ratings >= 10")
    items = items.query("abs(score_gap) > (intrinsic_high - intrinsic_low) / 2")
    over = items.query("extrinsic_score > intrinsic_high and score_gap >= 0.05").nlargest(99, "score_gap")
    under = items.query("extrinsic_score < intrinsic_low and score_gap <= -0.05").nsmallest(99, "score_gap")
    assert listed(content, "overrated") == list(over["item_id"])
    assert listed(content, "underrated") == list(under["item_id"])
    assert (over["item_id"].iloc[0], under["item_id"].iloc[0]) == ("boosted", "bombed")
    (games,) = (row for row in data_of(content)["categories"] if row["category"] == "Games")
    judged = len(lake.read("items").query("n_ratings >= 10 and category == 'Games'"))
    expected = (
        f"Of {judged} items with 10 ratings or more, none is clearly overrated and 1 is clearly underrated."
    )
    assert games["misleading"].startswith(expected)


def test_a_large_lake_keeps_its_leaders_its_incidents_and_the_most_rated(lake, monkeypatch):
    for name, value in {"MAX_HELD": 80, "_OVERALL": 5, "_EACH": 1}.items():
        monkeypatch.setattr(lists, name, value)
    content, items = page.render(lake), lake.read("items")
    held = data_of(content, "items")["items"]["item_id"]
    best = items.query("rank_in_category == 1").drop_duplicates("category")
    assert {"bombed", "boosted", "new", *best["item_id"], *items.nlargest(5, "n_ratings")["item_id"]} < set(
        held
    )
    assert listed(content, "best")[:5] == list(items.nlargest(5, "ranking_score")["item_id"])
    assert len(held) == 80


def test_a_decided_incident_needs_no_look(tmp_path):
    bomb = ratings_of("a", None, [1] * 40, start="2023-06-01", apart="1h")
    rows = pd.concat([ratings_of("a", None, [4, 5] * 25, apart="3D"), bomb, ratings_of("b", None, [3] * 9)])
    decisions = tmp_path / "decisions.csv"
    decisions.write_text(
        "item_id,start,end,decision\na,2023-06-01,2023-06-02,count\nb,2023-01-02,2023-01-03,set_aside"
    )
    run(
        saved(rows, tmp_path / "ratings.csv"), tmp_path / "lake", {"incidents": {"decisions": str(decisions)}}
    )
    data = data_of(page.render(Lake(tmp_path / "lake")))
    assert data["all"]["today"] == "No incident is new or open."
    assert [row["sentences"].rpartition(". ")[2] for row in data["incidents"]] == [
        "It was decided that these ratings count.",
        "It was decided to set these ratings aside.",
    ]


@pytest.mark.parametrize(
    ("settings", "times", "expected"),
    [({"incidents": {"enabled": False}}, 10, b"was switched off"), ({}, 7, b"times are too coarse")],
)
def test_no_search_is_not_taken_for_no_incidents(tmp_path, settings, times, expected):
    rows = shop().assign(time=lambda rows: (rows["time"].str[:times] + "-01").str[:10])
    run(saved(rows, tmp_path / "ratings.csv"), tmp_path / "lake", settings)
    content = page.render(Lake(tmp_path / "lake"))
    assert expected in content
    assert b"No incident needs" not in content


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["herding", "both", "drift"], "Yes, in 2 of the 3 categories."),
        (["drift"] * 4 + ["too_little_data"] * 15, "drift in all 4 categories that could be judged"),
        (["drift"] * 4 + ["too_little_data"] * 15, "The other 15 categories have too few ratings to tell."),
        (["none", "none"], "No. None was found in the 2 categories"),
        (["too_little_data"] * 2, "Cannot tell"),
    ],
)
def test_categories_too_small_to_judge_are_not_counted_as_clear(verdicts, expected):
    assert expected in answers.herding([{"verdict": verdict} for verdict in verdicts])


def test_a_gamma_that_categories_share_is_marked():
    row = {"borrowed": False, "gamma_borrowed": False, "gamma_drift_share": None, "n_fitted": 9}
    notes = answers.for_researchers([row | {"gamma_pooled": gamma} for gamma in (0.33, 0.33, 0.33, 0.1)])
    assert ["shared with 2 others" in note["gamma"] for note in notes] == [True, True, True, False]


@pytest.mark.parametrize(
    ("verdict", "share", "expected"),
    [
        ("drift", 0.01, "own quality does not undo this trend"),
        ("drift", 0.25, "Some weak evidence puts 25% of that down to herding"),
        ("both", 0.75, "own quality is 0.30 above its plain mean"),
    ],
)
def test_a_trend_is_told_as_one_story_with_the_verdict(lake, verdict, share, expected):
    row = {"verdict": verdict, "shared_trend": -0.4, "trend_share": share}
    assert expected in answers.trend(row, lake.commit.scale)


def test_copying_reaches_readers_only_when_the_test_finds_it():
    rows = [{"copying_low": low, "copying_sentence": "Yes."} for low in (None, -0.01, 0.01)]
    assert [bool(answers.copying(row)) for row in rows] == [False, False, True]

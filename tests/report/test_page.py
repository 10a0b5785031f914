import base64
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from persuasion_core.report import lists, page
from tests.report.odd_text import ITEM_ID


def data_of(content):
    packed = re.search(rb'id="data">([^<]*)<', content)[1]
    return json.loads(gzip.decompress(base64.b64decode(packed)))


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


def test_a_page_over_its_size_drops_charts_and_keeps_verdicts(lake, monkeypatch):
    whole = page.render(lake)
    assert len(data_of(whole)["rows"]["gap"]) == 8
    monkeypatch.setattr(page, "MAX_BYTES", len(whole) - 1000)
    smaller = page.render(lake)
    assert len(smaller) < page.MAX_BYTES
    assert len(data_of(smaller)["categories"]) == 8 > len(data_of(smaller)["rows"]["gap"])
    assert b"no room for more" in smaller


def test_lists_agree_with_a_plain_sort(lake):
    names = ["Books", "Games"]
    found, items = lists.item_lists(lake, names), lake.read("items").query("n_ratings >= 10")
    ids = np.array(found["items"]["item_id"])
    fitted = items.query("cascade_status == 'fitted' and gamma_shrunk >= 0.005")
    fitted = fitted.sort_values(["gamma_significant", "gamma_shrunk"], ascending=False, kind="stable")
    assert list(ids[found["cascades"]["overall"]]) == list(fitted["item_id"][:100])
    assert ids[found["cascades"]["overall"][0]] == ITEM_ID
    for name, rows in zip(names, found["cascades"]["each"], strict=True):
        assert list(ids[rows]) == list(fitted[fitted["category"] == name]["item_id"][:50])
    gaps = items.set_index("item_id")["score_gap"]
    assert (
        gaps[ids[found["overrated"]["overall"]]].min() > 0 > gaps[ids[found["underrated"]["overall"]]].max()
    )
    assert "one-angry" not in ids
    assert found["items"]["means"][list(ids).index(ITEM_ID)] == [5] * 8 + [1] * 8 + [4] * 8


def test_a_sure_gap_leads_a_larger_one_that_may_be_noise():
    gap, margin = np.array([0.01, 0.9, 0.3, 0.6, -0.5]), np.array([0.05, 1.0, 0.1, 0.5, 0.1])
    scores = {"intrinsic_score": [3.0] * 5, "score_gap": gap, "intrinsic_low": 3 - margin}
    scores |= {"intrinsic_high": 3 + margin, "gamma_shrunk": gap * 0, "cascade_status": ["pooled"] * 5}
    scores["gamma_significant"] = [False] * 5
    keys = lists._sort_keys(pa.table(scores))
    order = {name: list(lists._leaders(key, np.zeros(5, np.int32), 1, 5)[0]) for name, key in keys.items()}
    assert order == {"overrated": [2, 3, 1, 0], "underrated": [4], "cascades": []}


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (["herding", "both", "drift"], "Early ratings steer later ones in 2 of 3 categories."),
        (["drift"], "Ratings drift over time, but no herding was found."),
        (["none", "none"], "No sign was found"),
        (["none", "too_little_data"], "No herding was found where"),
        (["too_little_data"], "There are too few ratings"),
    ],
)
def test_the_headline_follows_the_verdicts(verdicts, expected):
    assert page.words.headline([{"verdict": verdict} for verdict in verdicts]).startswith(expected)

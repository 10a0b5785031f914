import json
import subprocess
import sys

import pytest

from persuasion_core.lake.lookup import find_item
from persuasion_core.report.words import item_sentence, percent
from persuasion_core.scale import Scale
from tests.report.odd_text import CATEGORY, ITEM_ID


def test_a_card_has_stars_scores_history_and_meaning(lake, cli):
    item = find_item(lake, "cafe")
    result = cli("show", lake.path, "café society (2016)")
    text = " ".join(result.out.split())
    assert text.startswith("Café Society (2016) cafe · Books · 6 ratings, 2023-01-01 to 2023-01-06")
    assert f"5 ★ {'█' * 30} 2 33% 4 ★ {'█' * 15} 1 17%" in text
    assert "▁▃▅▆██" in text
    score, low, high = (f"{item[f'intrinsic_{name}']:.2f}" for name in ("score", "low", "high"))
    assert f"Plain mean 3.33 Intrinsic score {score} 95% interval {low} to {high}" in text
    assert f"few ratings {item['gap_sampling']:+.2f}" in text
    assert "too few ratings to tell" in text


def test_json_keeps_the_text_and_the_terminal_spells_out_controls(lake, cli):
    card = json.loads(cli("show", lake.path, ITEM_ID, "--json").out)
    assert (card["item_id"], card["category"], card["counts"]) == (ITEM_ID, CATEGORY, [40, 0, 0, 40, 40])
    for result in (cli("show", lake.path, ITEM_ID), cli("show", lake.path, "document.title")):
        assert "[red]x[/red] \\x1b[2J" in result.out + result.err
        assert "\x1b" not in result.out + result.err


def test_an_earlier_run_has_the_item_that_is_gone(lake, cli):
    assert cli("show", lake.path, "gone").code == 2
    assert "2 ratings" in cli("show", lake.path, "gone", "--run", lake.commit.previous_run).out


def test_show_loads_no_heavy_library(lake):
    script = (
        "import sys; from persuasion_core.cli.look import show; show(*sys.argv[1:]);"
        "print({'pandas', 'numba', 'pyspark', 'vl_convert'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, lake.path, "Café Society (2016)"]
    assert subprocess.run(command, capture_output=True, check=True).stdout.endswith(b"\nset()\n")


@pytest.mark.parametrize(
    ("changes", "drift", "expected"),
    [
        ({}, 0, "overrated: its plain mean is 0.50 stars above its own quality, mostly because its early"),
        ({"intrinsic_high": 4.6}, 0, "which is within the margin of error"),
        ({"score_gap": -0.5, "extrinsic_score": 3.5}, 0, "underrated: its plain mean is 0.50 stars below"),
        ({"score_gap": -0.5, "extrinsic_score": 3.5}, 0, "mostly because so few ratings"),
        ({"gap_incidents": 0.7}, 0, "mostly because of a rush of unusual ratings"),
        ({"gap_trend": 0.7}, 0, "A first reviewer would rate it 0.50 stars below its plain mean"),
        ({"score_gap": 0.001}, 0, "matches its own quality"),
        ({}, 0.1, "About 30% of its ratings seem to copy the last few reviews."),
        ({}, 0.9, "mostly slow drift"),
        ({}, None, "slow drift would look the same"),
        ({"gamma_significant": False}, 0, "no clear cascade"),
        ({"cascade_status": "constant"}, 0, "all the same"),
    ],
)
def test_the_sentence_says_no_more_than_the_figures(changes, drift, expected):
    item = {"extrinsic_score": 4.5, "intrinsic_low": 3.8, "intrinsic_high": 4.2, "score_gap": 0.5}
    item |= {"gap_sampling": -0.6, "gap_trend": 0.5, "gap_herding": 0.6, "gap_incidents": None}
    item |= {"cascade_status": "fitted", "gamma_significant": True, "gamma_shrunk": 0.3}
    assert expected in item_sentence(item | changes, {"gamma_drift_share": drift}, Scale(1, 5, 5))


def test_a_percentage_is_not_rounded_to_none_or_all():
    assert [percent(share) for share in (0, 0.001, 0.5, 0.999, 1)] == [
        "0%",
        "under 1%",
        "50%",
        "over 99%",
        "100%",
    ]

import json
import re
import subprocess
import sys

import pytest

from persuasion_core import item_history
from persuasion_core.lake.lookup import find_item
from tests.report.odd_text import CATEGORY, ITEM_ID


def test_a_card_has_stars_scores_history_and_a_reason(lake, cli):
    item = find_item(lake, "cafe")
    text = " ".join(cli("show", lake.path, "café society (2016)").out.split())
    assert text.startswith("Café Society (2016) cafe · Books · 6 ratings, 2023-01-01 to 2023-01-06")
    assert f"5 ★ {'█' * 30} 2 33% 4 ★ {'█' * 15} 1 17%" in text
    assert "▁▃▅▆██" in text
    score, low, high = (f"{item[f'intrinsic_{name}']:.2f}" for name in ("score", "low", "high"))
    assert f"over its life {score} 95% interval {low} to {high}" in text
    assert f"Ranking score, to display {item['ranking_score']:.2f}" in text
    assert "Not clearly overrated or underrated. Only 6 ratings." in text
    assert "2023-01-03 1 3.00 2.00" in text


@pytest.mark.parametrize("item", ["bombed", "boosted", "cafe", "one-angry"])
def test_the_printed_parts_add_up(lake, cli, item):
    text = cli("show", lake.path, item).out
    *steps, own = re.findall(r"^(?:Plain mean|  allowing|Own quality)\D*?([+-]?\d\.\d\d)", text, re.MULTILINE)
    assert len(steps) > 1
    assert sum(map(float, steps)) == pytest.approx(float(own))


def test_a_card_tells_an_items_past_with_its_incident(lake, cli):
    text = " ".join(cli("show", lake.path, "bombed").out.split())
    assert "2024-04 9 4.56 0 4.50 4.50 2024-05 40 1.00 40 3.10 4.50" in text
    assert "40 one-star ratings in three days of May 2024. The item would usually get" in text
    assert "not proof of fraud" in text
    card = json.loads(cli("show", lake.path, "bombed", "--json").out)
    assert [row["status"] for row in card["incidents"]] == ["open"]
    assert (card["days"][-1]["date"], card["days"][-1]["score_with"]) == ("2024-05-03", pytest.approx(3.1))


def test_the_past_agrees_with_both_runs_tables(lake):
    days, incidents = item_history(lake, "bombed")
    then = lake.read("items", run=lake.commit.previous_run).set_index("item_id").loc["bombed"]
    assert days[days["date"] < "2024-05-01"]["score_with"].iloc[-1] == pytest.approx(then["extrinsic_score"])
    scores = ["score_with", "score_without"]
    assert list(days[scores].iloc[-1]) == pytest.approx(list(incidents[scores].iloc[0]))
    assert (days["n_ratings"].sum(), days["n_set_aside"].sum(), len(days)) == (100, 40, 63)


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

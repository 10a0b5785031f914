"""The notebooks' charts hold the right numbers, and draw on any lake."""

from xml.etree.ElementTree import fromstring

import numpy as np
import pytest

from persuasion_core import InputError, Lake
from persuasion_core.cascade import figures
from persuasion_core.lake.lookup import history
from persuasion_core.report import charts, item_studies, studies
from persuasion_core.report.figures import NO_DATA
from persuasion_core.studies.example import example_lake
from persuasion_core.studies.forecast import forecast_item
from persuasion_core.studies.simulate import Segment
from tests.report.odd_text import CATEGORY, ITEM_ID


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    segments = [
        Segment("Books", 1500, 120_000, strength=1.5),
        Segment("Films", 200, 20_000, "cascade", gamma=0.3),
    ]
    return Lake(example_lake(tmp_path_factory.mktemp("example"), segments=segments))


@pytest.fixture(scope="module")
def items(example):
    return example.read("items").set_index("item_id")


def series(view):
    """The lines of one panel, by name."""
    return {row["series"]: row for row in view["data"]["values"] if "y" in row}


def test_panels_split_curves_by_name_and_mark_the_truth():
    chart = studies.panels(figures.figure_3(length=200), "Ratings", "Share", truth=[0.1, 0.2])
    left, right = chart.view["hconcat"]
    assert [panel["title"]["text"] for panel in (left, right)] == ["First rating 1", "First rating 5"]
    assert [panel["layer"][1]["encoding"]["y"]["datum"] for panel in (left, right)] == [0.1, 0.2]
    assert [series(panel)["γ = 0.9"]["y"][0] for panel in (left, right)] == [1, 0]
    assert "stroke-dasharray" in chart.svg()


def test_the_summary_totals_are_those_of_the_items(example, items):
    table = studies.summary(example)
    shares = np.stack(items["counts"]) / items[["n_ratings"]].to_numpy()
    entropy = -(shares * np.log2(np.where(shares > 0, shares, 1))).sum(axis=1).mean()
    mean = np.average(items["extrinsic_score"], weights=items["n_ratings"])
    assert list(table.index) == ["Books", "Films", "Total"]
    assert list(table.loc["Total"]) == pytest.approx([1700, 140_000, mean, entropy], abs=1e-3)


def test_compared_categories_keep_their_own_curves(example):
    both = series(studies.compare(charts.gamma, example).view)
    for name in ("Books", "Films"):
        assert both[name]["y"] == charts.gamma(example, name).view["data"]["values"][0]["y"]
    assert len(studies.compare(charts.estimation_error, example, ["Films"]).view["hconcat"]) == 2


def test_p_values_accumulate_at_the_upper_ends_of_their_bins(example):
    curves = example.read("curves").query("category == 'Films' and curve == 'dickey_fuller'")
    found = series(studies.unit_roots(example).view)["Films"]
    assert found["x"] == pytest.approx([0, *(curves["x"] + 0.025)])
    assert found["y"] == pytest.approx([0, *curves["y"].cumsum()], abs=0.005)


def test_bins_end_at_their_label_and_reads_leave_out_items_with_no_beta(example, items):
    fitted = items.query("category == 'Books' and cascade_status == 'fitted'")
    found = series(studies.binned(example, "extrinsic_score", 1, mean_of="gamma").view)["Books"]
    assert found["y"][found["x"].index(4)] == pytest.approx(
        fitted.query("3 < extrinsic_score <= 4").gamma.mean()
    )
    assert (fitted["gamma"] == 0).any()
    reads = fitted.query("gamma > 0")["mean_reads"]
    found = series(studies.binned(example, "mean_reads", 2).view)["Books"]
    assert found["y"][0] == pytest.approx((reads <= 2 + 1e-9).mean())
    found = series(studies.cumulative(example, "mean_reads").view)["Books"]
    assert np.interp(0.5, found["y"], found["x"]) == pytest.approx(reads.median())


def test_a_backtest_shows_each_method_against_the_running_mean():
    errors = {"herding": [0.4, 0.0], "running_mean": [0.5, 0.0]}
    left, right = studies.backtest("Books", (0.25, 0.5), errors).view["hconcat"]
    assert series(left)["Herding"] == {"series": "Herding", "x": [25, 50], "y": [0.4, 0.0]}
    assert series(right)["Herding"]["y"] == [pytest.approx(0.2), None]


def test_the_pairs_are_alike_in_one_way_and_unlike_in_the_other(example, items):
    ids = item_studies.alike_in_quality(example)
    pair = items.loc[ids]
    assert np.ptp(pair["intrinsic_score"]) <= 0.2 < 0.5 < np.ptp(pair["extrinsic_score"])
    drawn = series(item_studies.growth(example, ids).view)
    assert [drawn[item]["y"][-1] for item in ids] == pytest.approx(list(pair["extrinsic_score"]))
    pair = items.loc[item_studies.alike_in_mean(example)]
    assert set(pair["category"]) == {"Books", "Films"}
    assert np.ptp(pair["extrinsic_score"]) < 0.1


def test_a_hindcast_starts_from_the_known_ratings(example, items):
    item = item_studies.most_rated(example, "Books")
    assert items.loc[item, "n_ratings"] == items.query("category == 'Books'")["n_ratings"].max()
    drawn = series(item_studies.hindcast(example, item, forecast_item(example, item).model).view)
    ratings = history(example, item)[0]
    assert (drawn["Forecast"]["x"][0], drawn["Forecast"]["x"][-1]) == (100, 300)
    assert drawn["Forecast"]["y"][0] == pytest.approx(ratings[:100].mean())
    assert drawn["What happened"]["y"][-1] == pytest.approx(ratings[:300].mean())


def test_a_what_if_starts_at_the_arithmetic_and_splits_its_lift(example, items):
    item = item_studies.most_rated(example, "Books")
    count, mean = items.loc[item, ["n_ratings", "extrinsic_score"]]
    found = forecast_item(example, item, inject=(500, 1)).forecast
    left, right = map(series, item_studies.forecast(example, item, found).view["hconcat"])
    assert left["With injected ratings"]["y"][0] == pytest.approx((count * mean + 500) / (count + 500))
    assert right["Lift"]["y"] == pytest.approx(np.add(right["Arithmetic"]["y"], right["Influence"]["y"]))


def test_one_rating_is_enough_to_draw(one_item_lake):
    lake = one_item_lake
    assert item_studies.alike_in_quality(lake) == item_studies.alike_in_mean(lake) == ["only"]
    result = forecast_item(lake, "only")
    for chart in (
        item_studies.growth(lake, ["only"]),
        item_studies.hindcast(lake, "only", result.model),
        item_studies.forecast(lake, "only", result.forecast),
    ):
        assert "only" in chart.svg()
    for chart in (
        studies.unit_roots(lake),
        studies.cumulative(lake, "gamma"),
        studies.binned(lake, "gamma", 1),
    ):
        assert NO_DATA[:20] in chart.svg()


def test_odd_names_stay_text(lake):
    chart = studies.compare(charts.gamma, lake, [CATEGORY, "Books"]) | item_studies.growth(lake, [ITEM_ID])
    assert not {"script", "img"} & {node.tag.split("}")[1] for node in fromstring(chart.svg()).iter()}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda lake: studies.categories(lake, ["Boks"]), "no category 'Boks'. The largest are 'Books'"),
        (lambda lake: studies.categories(lake, "Books"), "Give a list"),
        (lambda lake: studies.cumulative(lake, "title"), "no column of numbers 'title'"),
        (lambda lake: studies.binned(lake, "gamma", 0), "above 0"),
        (lambda lake: studies.compare(charts.theta, lake), "no curves to compare"),
        (lambda lake: studies.panels(figures.figure_1(), ["x"], "y"), "1 values for 2 panels"),
        (lambda lake: item_studies.most_rated(lake, "Boks"), "no category 'Boks'"),
        (lambda lake: item_studies.growth(lake, ["nothing"]), "No item"),
    ],
)
def test_mistakes_are_explained(example, call, message):
    with pytest.raises(InputError, match=message):
        call(example)

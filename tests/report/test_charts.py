from xml.etree import ElementTree

import numpy as np
import pytest

from persuasion_core import InputError, Lake
from persuasion_core.curve import Curve
from persuasion_core.report import charts
from persuasion_core.report.figures import NO_DATA
from persuasion_core.report.page import FIGURES
from persuasion_core.report.stretches import stretch_means
from tests.report.odd_text import CATEGORY, ITEM_ID, TITLE
from tests.shop import run, saved, shop


def drawn(chart):
    """The picture's texts, and the shapes of its data by their kind of mark."""
    root = ElementTree.fromstring(chart._repr_svg_())
    shapes = {}
    for group in root.iter():
        if "role-mark" in (names := group.get("class", "").split()):
            shapes.setdefault(names[0].removeprefix("mark-"), []).extend(group)
    return ["".join(node.itertext()) for node in root.findall(".//{*}text")], shapes


def curve(series, x, y):
    return Curve("test", series, np.array(x, float), np.array(y, float), np.ones(len(x), int))


def rows_of(chart):
    return chart.spec["data"]["values"]


@pytest.mark.parametrize("name", FIGURES)
def test_each_chart_has_shapes_and_a_title(lake, name):
    texts, shapes = drawn(getattr(charts, name)(lake))
    assert f"{FIGURES[name].title}: Books" in texts
    assert sum(map(len, shapes.values())) >= 2


def test_charts_hold_the_lakes_values(lake):
    books = lake.read("categories").set_index("category").loc["Books"]
    assert rows_of(charts.beta(lake, "Books"))[0]["y"] == pytest.approx(books["beta_pooled"], abs=6e-4)
    forward, backward = (np.mean(np.diag(row["z"])) for row in rows_of(charts.theta(lake, "Books")))
    assert forward == pytest.approx(books["herding_strength"], abs=0.006)
    assert backward == pytest.approx(books["herding_strength_reversed"], abs=0.006)


def test_the_papers_theta_is_drawn_per_hundred_ratings(tmp_path):
    run(saved(shop(), tmp_path / "ratings.csv"), tmp_path / "lake", {"herding": {"estimator": "paper"}})
    lake = Lake(tmp_path / "lake")
    forward, strength = (rows_of(chart(lake, "Books"))[0] for chart in (charts.theta, charts.strength))
    assert forward["series"] == "Forward × 100"
    assert np.mean(np.diag(forward["z"])) == pytest.approx(strength["x"], abs=0.02)
    assert abs(strength["x"]) > 1


def test_the_gaps_parts_agree_with_a_count_of_items(lake):
    sizes = lake.read("items").query("category == 'Books'")["gap_sampling"].abs()
    (row,) = (row for row in rows_of(charts.gap_parts(lake, "Books")) if row["series"] == "Few ratings")
    assert row["y"] == pytest.approx([(sizes > x).mean() for x in row["x"]], abs=0.02)


def test_an_unknown_category_gets_the_closest(lake):
    with pytest.raises(InputError, match=r"no category 'Boks'\. The closest are 'Books'"):
        charts.gap(lake, "Boks")


def test_a_chart_without_data_says_so(one_item_lake):
    assert NO_DATA in drawn(charts.gamma_placebo(one_item_lake))[0]


def test_a_history_has_a_dot_for_each_stretch(lake):
    assert len(drawn(charts.history(lake, "cafe"))[1]["symbol"]) == 6
    assert rows_of(charts.history(lake, ITEM_ID))[0]["means"] == [5] * 20 + [1] * 20 + [4] * 20


def test_a_timeline_draws_the_window_the_volume_and_both_scores(lake):
    texts, shapes = drawn(charts.timeline(lake, "bombed"))
    assert {"Plain mean", "Without incidents", "2024"} <= set(texts)
    with_them, without = sorted(-float(line.get("d").rpartition(",")[2]) for line in shapes["line"])
    assert [5 + 4 * height / 150 for height in (with_them, without)] == pytest.approx([3.1, 4.5], abs=0.01)
    assert sum(shape.get("opacity") == "0.16" for shape in shapes["rect"]) == 2
    assert len(drawn(charts.timeline(lake, "one-angry"))[1]["symbol"]) == 1
    assert "2024" in drawn(charts.timeline(lake, "bombed") | charts.gap(lake))[0]


@pytest.mark.parametrize("length", [1, 7, 24, 25, 1001])
def test_stretches_cover_every_rating_once(length):
    ratings = np.random.default_rng(length).integers(1, 6, length).astype(np.float32)
    parts = min(length, 24)
    naive = [ratings[length * i // parts : length * (i + 1) // parts].mean() for i in range(parts)]
    assert stretch_means(ratings, 24) == pytest.approx(naive)


def test_labels_stay_text(lake):
    chart = charts.plot([curve(label, [1, 2], [1, 2]) for label in ("<b>\\'\"", "\x1b")], x=CATEGORY, y="y")
    assert {"<b>\\'\"", CATEGORY} <= set(drawn(chart)[0])
    assert any(text.endswith(CATEGORY[:40]) for text in drawn(charts.gap(lake, CATEGORY))[0])
    assert TITLE[:60].strip() in drawn(charts.history(lake, ITEM_ID))[0]


def test_plot_draws_lines_bands_bars_and_points():
    a, b = curve("a", [1, 2, 3], [1, np.nan, 3]), curve("b", [1, 2, 3], [0, 4, 5])
    texts, shapes = drawn(charts.plot([a, b], x="Step", y="Level", title="Both", bands=[(b, b)]))
    assert {"a", "b", "Step", "Level", "Both"} <= set(texts)
    assert {kind: len(found) for kind, found in shapes.items()} == {"area": 1, "line": 2, "symbol": 5}
    assert len(drawn(charts.plot([a, b], x="x", y="y", kind="bar"))[1]["rect"]) == 5
    shapes = drawn(charts.plot([a, b], x="x", y="y", kind="point", log_y=True))[1]
    assert {kind: len(found) for kind, found in shapes.items()} == {"symbol": 4}


def test_charts_join_and_save(tmp_path):
    left, right = (charts.plot([curve("a", [1, 2], [1, 2])], x="x", y="y", title=name) for name in "LR")
    assert [text for text in drawn((left | right) & left)[0] if text in ("L", "R")] == ["L", "R", "L"]
    left.save(tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match=r"\.svg or \.png"):
        left.save(tmp_path / "chart.gif")


@pytest.mark.parametrize(
    ("curves", "options", "message"),
    [
        ([], {}, "nothing to plot"),
        ([curve("a", [1, 2], [1])], {}, "2 x values and 1 y"),
        ([curve("a", [1], [1])], {"kind": "pie"}, "line, bar and point"),
        ([curve("a", [1], [1])], {"kind": "bar", "log_y": True}, "Bars take neither"),
    ],
)
def test_plot_refuses_what_it_cannot_draw(curves, options, message):
    with pytest.raises(InputError, match=message):
        charts.plot(curves, x="x", y="y", **options)

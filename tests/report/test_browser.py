from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from persuasion_core import Lake
from persuasion_core.report import lists
from persuasion_core.report.page import FIGURES, render
from tests.report.odd_text import CATEGORY, TITLE
from tests.shop import run, saved

pytestmark = pytest.mark.xdist_group("browser")
SPILLS = """() => [...document.querySelectorAll(".chart, .scroll, article")]
    .filter(node => node.checkVisibility()
    && (node.scrollWidth > node.clientWidth + 1 || node.scrollHeight > node.clientHeight + 1)).length"""


def drawn(page):
    page.wait_for_function(
        "![...document.querySelectorAll('[aria-busy=true]')].some(n => n.checkVisibility())"
    )


@contextmanager
def opened(browser, lake, folder, width=1200, view=""):
    """The report, drawn. It must make no request and write nothing to the console."""
    file = folder / "report.html"
    file.write_bytes(render(lake))
    page, troubles = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("request", lambda request: request.url == file.as_uri() or troubles.append(request.url))
    page.goto(f"{file.as_uri()}#{view}")
    drawn(page)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]
    page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def shared_page(browser, lake, tmp_path_factory):
    with opened(browser, lake, tmp_path_factory.mktemp("page")) as page:
        yield page


@pytest.fixture
def page(shared_page):
    with shared_page.expect_navigation():
        shared_page.evaluate("location.hash = `at=today&test=${history.length}`")
    drawn(shared_page)
    return shared_page


def column(page, table, place):
    return page.locator(f"#{table} tbody td:nth-child({place})").all_inner_texts()


def names(page, table):
    return page.locator(f"#{table} tbody td:first-child button").all_text_contents()


def test_the_second_night_leads_with_its_incident(page, lake):
    assert page.inner_text("h1").startswith("1 incident needs a look")
    card = page.locator("#urgent article")
    assert card.locator(".badge").all_inner_texts() == ["New", "Open"]
    assert "40 one-star ratings in three days of May 2024." in card.inner_text()
    assert "3.10 with them, and 4.50 without" in card.inner_text()
    assert card.locator(".mark-line.role-mark path").count() == 2
    assert page.locator("#earlier h4").all_text_contents() == ["Smørrebrød"]
    assert "1 item is new. 1 item is gone." in page.inner_text("#today")
    assert (names(page, "changed")[0], column(page, "changed", 2)[0]) == (
        "moved",
        "Moved because of new ratings",
    )
    records = lake.commit.counts.records
    assert page.locator(".totals dd").all_inner_texts() == [f"{records:,}", f"{records - 5:,}", "3", "2"]
    assert sorted(column(page, "rejects", 2)) == ["(text of 12 bytes)\nin ratings.csv", "9\nin ratings.csv"]


def test_a_second_night_of_real_ratings(browser, data_dir, tmp_path):
    rows = pd.read_csv(data_dir / "ratings/yelp.csv.gz", dtype=str).drop(columns="filtered")
    rows = rows[rows["item_id"].astype(int).between(150, 200) & (rows["date"] <= "2014-12-05")]
    run(saved(rows[rows["date"] <= "2014-12-01"], tmp_path / "yelp.csv"), tmp_path / "lake")
    run(saved(pd.concat([rows, rows[:1].assign(rating="n/a")]), tmp_path / "yelp.csv"), tmp_path / "lake")
    with opened(browser, Lake(tmp_path / "lake"), tmp_path) as page:
        assert "24 ratings averaging 1.8 in four days of December 2014" in page.inner_text("#urgent article")
        assert page.locator("#urgent article").first.locator(".badge").all_inner_texts() == ["New", "Open"]
        assert "174" in names(page, "changed")
        assert column(page, "rejects", 3) == ["1"]


def test_lists_follow_the_category(page, lake):
    assert page.locator("#category option:checked").inner_text() == "All categories"
    page.select_option("#category", label="Toys")
    toys = lake.read("items").query("category == 'Toys'")
    assert column(page, "best", 5) == [
        f"{score:.2f}" for score in sorted(toys["ranking_score"], reverse=True)
    ]
    assert column(page, "overrated", 2) == ["20 ratings averaging 5.0 on 20 April 2023 are set aside"]
    assert page.inner_text("#underrated").endswith("None is clearly underrated.")
    assert page.locator("#urgent article").count() == 0


def test_a_reload_a_link_and_back_give_the_same_view(page, browser):
    def seen(page):
        return page.locator("#category option:checked").inner_text(), column(page, "best", 3)

    page.select_option("#category", label="Books")
    page.click("#best th button:has-text('Ratings')")
    most = column(page, "best", 3)
    page.click("#best [aria-label='Next page']")
    view, place = seen(page), page.evaluate("scrollY")
    counts = list(map(int, most + view[1]))
    assert counts == sorted(counts, reverse=True)
    page.select_option("#category", label="Toys")
    assert seen(page) != view
    for step in (page.go_back, page.reload):
        step()
        drawn(page)
        assert (seen(page), page.evaluate("scrollY")) == (view, place)
    with browser.new_page() as other:
        other.goto(page.url)
        drawn(other)
        assert seen(other) == view
        assert 0 < other.locator("#display").bounding_box()["y"] < 100


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("BRULEE creme", ["Crème Brûlée, The (1999)"]),
        ("smorrebrod", ["Smørrebrød"]),
        ("one-ang", ["one-angry"]),
    ],
)
def test_the_search_ignores_category_case_and_accents(page, query, found):
    page.select_option("#category", label="Wine")
    page.fill("#query", query)
    assert names(page, "found") == found


def test_a_search_of_a_large_lake_says_what_to_do(browser, lake, tmp_path, monkeypatch):
    monkeypatch.setattr(lists, "MAX_HELD", 30)
    with opened(browser, lake, tmp_path, view="q=one-angry") as page:
        assert names(page, "found") == []
        assert "holds 30 of" in page.inner_text("#search")
        assert "persuasion show LAKE" in page.inner_text("#search")


def test_an_items_parts_add_up_and_its_text_stays_text(page):
    page.fill("#query", "document.title")
    page.click("#found td button")
    drawn(page)
    assert page.text_content("#item-name") == TITLE
    assert CATEGORY in page.text_content("#item-body")
    *steps, own, _ = (float(text.replace("−", "-")) for text in page.locator(".sum td").all_inner_texts())
    assert sum(steps) == pytest.approx(own)
    assert (page.locator("img, td i, td small b").count(), page.title()) == (0, "persuasion report: lake")
    page.keyboard.press("Escape")
    page.wait_for_function("!location.hash.includes('item=')")
    assert page.evaluate("document.activeElement.textContent") == TITLE


def test_the_focus_follows_to_the_charts_and_stays_in_sight(page):
    def top_of_focus():
        return page.evaluate("document.activeElement.getBoundingClientRect().top")

    page.locator("#verdicts tr", has_text="Books").locator("button").press("Enter")
    bar = page.locator(".bar").bounding_box()["height"]
    assert page.evaluate("document.activeElement.textContent") == "For researchers Books"
    assert bar <= top_of_focus() < 200
    for _ in range(25):
        page.keyboard.press("Shift+Tab")
        assert top_of_focus() >= bar
    drawn(page)
    for name, figure in FIGURES.items():
        chart = page.locator(f"[data-figure={name}]")
        assert chart.locator(".role-mark path").count() >= 2, name
        assert (
            len(set(chart.locator(".role-axis-title, .role-column-footer").all_text_contents()) - {""}) >= 2
        )
        assert page.locator(f"[data-figure={name}] + figcaption").inner_text() == figure.note


def test_a_turned_phone_redraws_an_open_history(browser, lake, tmp_path):
    with opened(browser, lake, tmp_path, 780, "item=bombed&charts=1&earlier=1") as page:
        assert page.locator("#item svg").bounding_box()["width"] > 600
        page.set_viewport_size({"width": 360, "height": 780})
        page.wait_for_function(f"!({SPILLS})()")
        page.wait_for_function("document.querySelector('#item svg')?.width.baseVal.value > 280")


def test_one_rating_on_a_phone(browser, one_item_lake, tmp_path):
    with opened(browser, one_item_lake, tmp_path, 360, "charts=1&item=only") as page:
        assert "Cannot tell" in page.inner_text("#mislead")
        assert page.locator("[data-figure]:is(.empty, :has(svg))").count() == len(FIGURES)
        assert page.evaluate(SPILLS) == 0


def test_a_lake_of_the_first_release_opens(browser, tmp_path):
    lake = Lake(Path(__file__).parents[1] / "lake/version-1")
    item = lake.read("items")["item_id"][0]
    with opened(browser, lake, tmp_path, view=f"item={item}") as page:
        assert "did not search for incidents" in page.inner_text("#today")
        assert page.locator("#item .mark-line.role-mark path").count() == 1
        assert len(column(page, "changed", 1)) == min(lake.commit.rows["changes"], 10)

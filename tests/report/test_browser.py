from contextlib import contextmanager

import pytest

from persuasion_core.report.page import FIGURES, render
from tests.report.odd_text import CATEGORY, TITLE

pytestmark = pytest.mark.xdist_group("browser")
DRAWN = "#chosen[aria-busy=false]"


@contextmanager
def opened(browser, lake, folder, width):
    """The report, drawn. It must make no request and write nothing to the console."""
    file = folder / "report.html"
    file.write_bytes(render(lake))
    page, troubles = browser.new_page(viewport={"width": width, "height": 900}, offline=True), []
    page.on("console", lambda message: troubles.append(message.text))
    page.on("pageerror", lambda error: troubles.append(str(error)))
    page.on("request", lambda request: request.url == file.as_uri() or troubles.append(request.url))
    page.set_default_timeout(15_000)
    page.goto(file.as_uri())
    page.wait_for_selector(DRAWN)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") == width
    page.close()
    assert troubles == []


@pytest.fixture(scope="module")
def page(browser, lake, tmp_path_factory):
    with opened(browser, lake, tmp_path_factory.mktemp("page"), 1200) as page:
        yield page


def choose(page, category):
    page.select_option("#category", label=category)
    page.wait_for_selector(DRAWN)


def column(page, table, place):
    return page.locator(f"#{table} tbody td:nth-child({place})").all_inner_texts()


def test_every_chart_is_drawn_with_labelled_axes(page):
    choose(page, "Books")
    for name, figure in FIGURES.items():
        chart = page.locator(f"[data-figure={name}]")
        assert chart.locator(".role-mark path").count() >= 2, name
        assert (
            len(set(chart.locator(".role-axis-title, .role-column-footer").all_text_contents()) - {""}) >= 2
        )
        assert page.locator(f"[data-figure={name}] + figcaption").inner_text() == figure.note


def test_a_table_sorts_searches_and_turns_pages(page, lake):
    page.check("#overall")
    header = page.locator("#underrated th button", has_text="Ratings")
    header.click()
    most = [int(text) for text in column(page, "underrated", 3)]
    page.click("#underrated [aria-label='Next page']")
    most += [int(text) for text in column(page, "underrated", 3)]
    assert most == sorted(most, reverse=True)
    header.click()
    fewest = [int(text) for text in column(page, "underrated", 3)]
    assert fewest == sorted(fewest)
    assert fewest[0] < most[0]
    page.fill("#categories input", "TOY")
    assert column(page, "categories", 1) == ["Toys"]


def test_choosing_a_category_redraws_its_charts_and_lists(page):
    choose(page, "Books")
    before = page.locator("[data-figure=gap]").inner_text()
    page.fill("#categories input", "onerror")
    page.click("#categories td button")
    page.wait_for_selector(DRAWN)
    assert page.locator("[data-figure=gap]").inner_text() != before
    assert len(column(page, "cascades", 2)) == 1


def test_titles_and_categories_stay_text(page):
    choose(page, CATEGORY)
    page.click("#cascades td button")
    page.wait_for_selector("#cascades .detail .role-mark path", state="attached")
    assert page.locator("#cascades td button").text_content() == TITLE
    assert page.locator("#cascades .spark polyline").count() == 1
    assert CATEGORY in page.locator(".card h3").all_text_contents()
    assert "<i>great</i>" in page.locator("#rejects").inner_text()
    assert (page.locator("img, td i, td small b").count(), page.title()) == (0, "persuasion report: lake")


def test_the_run_is_accounted_for(page, lake):
    records = lake.commit.counts.records
    assert page.locator(".totals dd").all_inner_texts() == [f"{records:,}", f"{records - 5:,}", "3", "2"]
    assert "1 new and 1 gone" in page.locator("#changes").inner_text()
    page.fill("#changed input", "new ratings")
    assert {"moved", "new"} <= {text.split("\n")[0] for text in column(page, "changed", 1)}


def test_one_rating_on_a_phone(browser, one_item_lake, tmp_path):
    with opened(browser, one_item_lake, tmp_path, 360) as page:
        assert "too few ratings" in page.inner_text("h1")
        assert page.locator("[data-figure]:is(.empty, :has(svg))").count() == len(FIGURES)
        assert page.get_by_text("No item qualifies.").count() == 3


def test_long_text_fits_a_phone(browser, lake, tmp_path):
    with opened(browser, lake, tmp_path, 360) as page:
        spills = "nodes => nodes.filter(node => node.scrollWidth > node.clientWidth + 1).length"
        assert page.eval_on_selector_all(".chart, .scroll, .card", spills) == 0

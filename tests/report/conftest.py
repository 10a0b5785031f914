import os
import shutil

import pandas as pd
import pytest

from persuasion_core import Lake
from tests.report.odd_text import CATEGORY, ITEM_ID, TITLE
from tests.shop import run, saved, shop


def ratings_of(item_id, title, ratings, category="Books", start="2023-01-01", apart="D"):
    days = pd.date_range(start, periods=len(ratings), freq=apart).strftime("%Y-%m-%d")
    users = [f"{item_id}-{start}-{number}" for number in range(len(ratings))]
    labels = {"item_id": item_id, "product_title": title, "category": category}
    return pd.DataFrame(labels | {"user_id": users, "rating": ratings, "time": days})


@pytest.fixture(scope="session")
def lake(tmp_path_factory):
    """Two nights of eight categories. The second has a bomb, changed items, repeats and rejects."""
    folder = tmp_path_factory.mktemp("report")
    small = shop(30, 1, 1000, ("Games", "Maps", "Music", "Tools", "Toys", "Wine"))
    steady = pd.concat(
        [
            shop(250, categories=("Books",)),
            small,
            ratings_of(ITEM_ID, TITLE, [5] * 40 + [1] * 40 + [4] * 40, CATEGORY),
            ratings_of("cafe", "Café Society (2016)", [1, 2, 3, 4, 5, 5]),
            ratings_of("bombed", "Crème Brûlée, The (1999)", [4, 5] * 30, "Games", "2023-11-02", "3D"),
            ratings_of("boosted", "Smørrebrød", [1, 2] * 30, "Toys", "2023-01-01", "4D"),
            ratings_of("boosted", "Smørrebrød", [5] * 19 + [4], "Toys", "2023-04-20", "1h"),
            ratings_of("Pulp Fiction 1994", None, [5, 4]),
            ratings_of("twin-a", "Twins", [3, 4]),
            ratings_of("twin-b", "Twins", [2, 4, 4]),
            ratings_of("named-as-an-id", "cafe", [2]),
            ratings_of("one-angry", None, [1]),
        ]
    )
    first = pd.concat([steady, ratings_of("gone", None, [3, 3]), ratings_of("moved", None, [5, 5])])
    settings = {"sample.min_ratings": 100}  # two categories stay without a fit of their own
    run(saved(first, folder / "ratings.csv"), folder / "lake", settings)
    changed = [ratings_of("new", None, [4]), ratings_of("moved", None, [5, 5] + [1] * 9)]
    changed.append(ratings_of("bombed", None, [1] * 40, "Games", "2024-05-01", "100min"))
    refused = ratings_of("refused", None, ["<i>great</i>", "9"])
    second = pd.concat([steady, *changed, steady[:3], refused])
    run(saved(second, folder / "ratings.csv"), folder / "lake", settings)
    return Lake(folder / "lake")


@pytest.fixture(scope="session")
def one_item_lake(tmp_path_factory):
    folder = tmp_path_factory.mktemp("one")
    rows = ratings_of("only", None, [4]).drop(columns=["product_title", "category"])
    run(saved(rows, folder / "ratings.csv"), folder / "lake")
    return Lake(folder / "lake")


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("no browser: install Chromium")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        # Chromium refuses its sandbox to root.
        browser = playwright.chromium.launch(
            executable_path=program, args=quiet, chromium_sandbox=os.geteuid() != 0
        )
        yield browser
        browser.close()

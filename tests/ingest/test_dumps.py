"""The samples of real dumps."""

import pandas as pd
import pytest

from persuasion_core import Lake
from persuasion_core.errors import InputError
from tests import shop
from tests.ingest.reader import read


def test_every_sample_gives_its_expected_counts(data_dir):
    for expected in pd.read_csv(data_dir / "dumps/expected.csv").itertuples(index=False):
        result = read(data_dir / "dumps" / expected.input, cuts=3)
        rows = result.rows
        keyed = rows[rows.key > 0]
        has_id = keyed.review > 0
        repeats = keyed[has_id].duplicated(["item_id", "key"]).sum()
        repeats += keyed[~has_id].duplicated(["item_id", "key", "time", "rating"]).sum()
        counts = (result.reading.records, len(result.rejects), repeats, len(rows) - repeats)
        found = (expected.input, *counts, rows.item_id.nunique(), round(rows.rating.mean(), 6))
        assert found == tuple(expected)


def test_every_export_gives_its_expected_result(data_dir, tmp_path):
    answers = {
        "scrape-timestamp": "time=review_date",
        "place-average-halves": "rating=review_rating",
        "place-average-tenths": "rating=review_rating",
        "two-stores-merged": "rating=score,rating time=at,date",
        "products-beside-reviews": f"metadata={data_dir}/exports/products-beside-reviews/products.csv",
    }
    for row in pd.read_csv(data_dir / "exports/expected.csv", keep_default_na=False).itertuples():
        path, lake = data_dir / "exports" / row.input, tmp_path / str(row.Index)
        settings = row.settings.split()
        if answer := answers.get(row.input.split("/")[0]):
            settings = [f"input.{setting}" for setting in answer.split()]
            with pytest.raises(InputError) as refusal:
                shop.run(path, lake)
            assert all(f"--set {setting}" in str(refusal.value) for setting in settings)
        shop.run(path, lake, dict(setting.split("=") for setting in settings))
        items, first = Lake(lake).read("items"), read(path, **dict(s[6:].split("=") for s in settings)).dates
        mean = (items.extrinsic_score * items.n_ratings).sum() / items.n_ratings.sum()
        found = (
            len(items),
            items.n_ratings.sum(),
            round(mean, 6),
            items.category.nunique(),
            int(min(first)[:4]),
        )
        assert (row.input, *found) == (
            row.input,
            row.items,
            row.kept,
            row.mean,
            row.categories,
            row.first_year,
        )


def test_layouts_of_the_same_ratings_agree(data_dir):
    names = ("ml-100k", "ml-1m", "yelp", "shop-export.csv", "amazon-2023/Software.jsonl")
    first, *others = ([t[1:] for t in read(data_dir / "dumps/made-up" / name).triples] for name in names)
    assert all(other == first for other in others)


@pytest.mark.parametrize(
    ("folder", "item", "category", "title"),
    [
        ("amazon-2014", "0006428320", "Musical Instruments", "Six Sonatas For Two Flutes Or Violins, Vol"),
        ("amazon-2018", "B001BKEWF2", "Gift Cards", "Serendipity 3 $100.00 Gift Card"),
        ("made-up/amazon-2023", "0000000001", "Software", "App 1"),
        ("made-up/ml-1m", "2", "Comedy", "Café 2: The Return (1992)"),
        ("made-up/yelp", "-b_3", "Food", "Shop 3"),
        ("ml-latest-small", "1", "Adventure", "Toy Story (1995)"),
    ],
)
def test_a_dumps_metadata_is_found(data_dir, folder, item, category, title):
    found = read(data_dir / "dumps" / folder).metadata.set_index("item_id").loc[item]
    assert found.category == category
    assert found.title.startswith(title)


def test_notes_say_where_the_data_bends_the_models(data_dir):
    notes = " ".join(read(data_dir / "dumps/amazon-2018/All_Beauty_5.json.gz").reading.notes)
    assert "5-core" in notes
    assert "variants" in notes
    assert read(data_dir / "dumps/amazon-2014/reviews_Musical_Instruments.json").reading.notes == ()


def test_the_same_reviews_in_two_layouts_count_once(data_dir):
    assert read(data_dir / "dumps/amazon-2013").reading.copied == 1000

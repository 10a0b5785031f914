"""The samples of real dumps."""

import pandas as pd
import pytest

from persuasion_core import Lake, Settings
from persuasion_core.pipeline.job import run_job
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


ANSWERS = {
    "scrape-timestamp": "time=review_date",
    "place-average-halves": "rating=review_rating",
    "place-average-tenths": "rating=review_rating",
    "two-stores-merged": "rating=score,rating time=at,date",
    "products-beside-reviews": "metadata={}products.csv",
}


def test_every_export_gives_its_expected_result_once_pinned(data_dir, cli, tmp_path):
    for row in pd.read_csv(data_dir / "exports/expected.csv", keep_default_na=False).itertuples():
        path, lake, settings = (
            f"{data_dir}/exports/{row.input}",
            tmp_path / str(row.Index),
            row.settings.split(),
        )
        if answer := ANSWERS.get(row.input.split("/")[0]):
            settings, refusal = [f"input.{s}".format(path) for s in answer.split()], cli("inspect", path)
            assert refusal.code == 2
            assert all(f"--set {setting}" in refusal.err for setting in settings)
        result = cli("inspect", path, *(f"--set={setting}" for setting in settings))
        assert f"The dates run from {row.first_year}" in result.err, row.input
        (config := tmp_path / "pinned.toml").write_text(result.out)
        run_job([path], str(lake), Settings.load(config), in_memory=True)
        items = Lake(lake).read("items")
        mean = round(items.extrinsic_score @ items.n_ratings / items.n_ratings.sum(), 6)
        found = (len(items), items.n_ratings.sum(), mean, items.category.nunique())
        assert found == (row.items, row.kept, row.mean, row.categories), row.input


def test_pinned_settings_read_every_dump_as_before(data_dir, cli, tmp_path):
    for name in pd.read_csv(data_dir / "dumps/expected.csv").input:
        first = cli("inspect", data_dir / "dumps" / name)
        (config := tmp_path / "pinned.toml").write_text(first.out)
        assert first.code == 0
        assert cli("inspect", "--config", config).err == first.err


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

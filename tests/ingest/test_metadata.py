import pandas as pd
import pytest

from persuasion_core.errors import InputError
from tests.ingest.reader import read

either_kind = pytest.mark.parametrize("kind", ["csv", "parquet"])
IDS = [str(number) for number in range(100, 130)]
SKUS = [f"S{number}" for number in IDS]
DAYS = pd.date_range("2024-01-01", periods=30)


def save(path, **columns):
    frame = pd.DataFrame(columns)
    (frame.to_parquet if path.suffix == ".parquet" else frame.to_csv)(path, index=False)
    return path


@either_kind
@pytest.mark.parametrize(
    "columns",
    [
        {"item_id": IDS[:10] * 3, "num_stars": 4, "written_on": DAYS, "category": "Toys"},
        {"item_id": IDS, "num_stars": 4.0, "written_on": DAYS, "title": "Loved it"},
        {"item_id": IDS[:10] * 3, "verdict": "good", "written_on": DAYS, "category": "Toys"},
    ],
)
def test_ratings_under_unknown_headers_are_not_metadata(tmp_path, kind, columns):
    save(tmp_path / "a.csv", item_id=IDS, rating=5, date=DAYS)
    path = save(tmp_path / f"b.{kind}", **columns)
    with pytest.raises(
        InputError, match=rf"b\.{kind}: no rating or time column was recognised.*input\.metadata"
    ):
        read(tmp_path)
    assert len(read(tmp_path, metadata=str(path)).metadata) == 30


@either_kind
@pytest.mark.parametrize(
    "columns",
    [
        {"item_id": IDS[:10] * 3},
        {"item_id": IDS[:10] * 3, "colour": "red", "price": 12.99},
        {"item_id": [*IDS[:28], *IDS[:2]], "launched": DAYS, "price": 12.99},
        {"item_id": IDS, "active": 1, "launched": DAYS},
        {"item_id": IDS[:10] * 3, "barcode": 4006381333931, "price": 12.99},
        {"item_id": IDS, "stock": 3, "tags": [{"a": 1}] * 30},
    ],
)
def test_a_table_of_items_may_have_repeats_dates_or_small_numbers(tmp_path, kind, columns):
    save(tmp_path / "a.csv", item_id=IDS, rating=5, date=DAYS)
    save(tmp_path / f"b.{kind}", category="Toys", **columns)
    assert len(read(tmp_path).metadata) == 30


@either_kind
def test_metadata_is_joined_by_the_column_that_is_named_as_in_the_ratings(tmp_path, kind):
    save(tmp_path / f"a.{kind}", SKU=SKUS, rating=5, date=DAYS)
    save(tmp_path / f"b.{kind}", product_id=IDS, sku=SKUS, category="Toys")
    assert list(read(tmp_path).metadata.item_id) == SKUS


def test_other_columns_of_ids_stop_the_run(tmp_path):
    save(tmp_path / "a.csv", item_id=IDS, rating=5, date=DAYS)
    save(tmp_path / "b.csv", id=IDS, sku=SKUS, category="Toys")
    with pytest.raises(InputError, match=r"b\.csv: .*metadata_item=id or .*metadata_item=sku"):
        read(tmp_path)
    assert list(read(tmp_path, metadata_item="id").metadata.item_id) == IDS


@either_kind
def test_a_table_of_items_may_be_empty(tmp_path, kind):
    save(tmp_path / "a.csv", item_id=IDS, rating=5, date=DAYS)
    save(tmp_path / f"b.{kind}", id=[], category=[])
    assert read(tmp_path).metadata.empty

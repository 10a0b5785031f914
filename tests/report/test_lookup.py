import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from persuasion_core import InputError
from persuasion_core.lake.lookup import find_item, history
from tests.report.odd_text import ITEM_ID, TITLE


def test_an_id_gives_its_whole_row_and_history(lake):
    rows, sequences = lake.arrow("items").to_pylist(), lake.read("sequences").set_index("item_id")
    for row in rows[::23]:
        assert find_item(lake, row["item_id"]) == row
        assert history(lake, row["item_id"])[0].tolist() == list(sequences["ratings"][row["item_id"]])


def test_a_history_is_in_time_order(lake):
    ratings, times = history(lake, "cafe")
    assert ratings.tolist() == [1, 2, 3, 4, 5, 5]
    assert (times == np.arange("2023-01-01", "2023-01-07", dtype="datetime64[D]")).all()
    with pytest.raises(InputError, match="No item has the id 'tea'"):
        history(lake, "tea")


@pytest.mark.parametrize(
    ("query", "item_id"),
    [
        ("Café Society (2016)", "cafe"),
        (" CAFÉ SOCIETY (2016) ", "cafe"),
        (TITLE, ITEM_ID),
        ("cafe", "cafe"),
        ("Cafe Society", "cafe"),
        ("creme brulee, the", "bombed"),
        ("The Creme Brulee", "bombed"),
        ("pulp fiction", "Pulp Fiction 1994"),
    ],
)
def test_a_title_finds_its_item_unless_it_is_an_id(lake, query, item_id):
    assert find_item(lake, query)["item_id"] == item_id


def test_a_shared_title_lists_its_items_most_rated_first(lake):
    with pytest.raises(InputError, match=r"(?s)2 items have the title 'twins'.*'twin-b'.*'twin-a'"):
        find_item(lake, "twins")


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("society", "cafe"),
        ("Café 2016", "cafe"),
        ("Café Soicety", "cafe"),
        ("one-agry", "one-angry"),
        ("one-anggry", "one-angry"),
        ("ONE-ANGRY", "one-angry"),
    ],
)
def test_a_miss_suggests_the_nearest_first(lake, query, first):
    with pytest.raises(InputError, match=f"Did you mean:\n  '{first}'"):
        find_item(lake, query)


@pytest.mark.parametrize(
    ("query", "message"), [(".*", "Nothing is close"), ("\udcff", "No item"), (" ", "blank")]
)
def test_a_query_is_text_and_not_a_pattern(lake, query, message):
    with pytest.raises(InputError, match=message):
        find_item(lake, query)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.text(max_size=40) | st.text("\\()[]{}?*+|^$.-#&~ \n\tQE", max_size=12))
def test_any_unknown_text_is_a_plain_error(one_item_lake, query):
    with pytest.raises(InputError):
        find_item(one_item_lake, query + "!")

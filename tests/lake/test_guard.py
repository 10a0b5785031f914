"""Exports that dwindle, or lose a column."""

import pytest

from persuasion_core import Lake
from persuasion_core.errors import PublishRefusedError
from tests.shop import run, saved, shop


@pytest.fixture
def night(tmp_path):
    def night(frame, settings=None, **options):
        return run(saved(frame, tmp_path / "a.csv"), tmp_path / "lake", settings, **options)

    night(shop())
    return night


def test_small_losses_add_up_until_someone_allows_them(night):
    def shrunk(times):
        return shop().head(round(len(shop()) * 0.91**times))

    night(shrunk(1))
    with pytest.raises(PublishRefusedError, match=r"17\.2% fewer .* may be shrinking"):
        night(shrunk(2))
    night(shrunk(2), allow_size_change=True)
    night(shrunk(3))
    with pytest.raises(PublishRefusedError):
        night(shrunk(4))


def test_a_lost_category_column_is_refused_and_if_allowed_is_listed(night, tmp_path):
    bare = shop().drop(columns="category")
    with pytest.raises(PublishRefusedError, match="may have lost that column"):
        night(bare)
    night(bare, allow_size_change=True)
    changes = Lake(tmp_path / "lake").read("changes")
    assert len(changes) == 60
    assert set(changes["change"]) == {"recategorised"}
    assert set(changes["category_before"]) == {"Books", "Games"}


def test_categories_may_be_turned_off_by_a_setting(night):
    assert night(shop(), {"input.category": "none"}).commit.rows["categories"] == 1

import numpy as np
import pytest

from benchmarks.layouts import random_reviews, write_layout
from persuasion_core.errors import InputError
from persuasion_core.scale import Scale
from tests.ingest.reader import ratings_file, read

FIVE, TEN = [1, 2, 3, 4, 5] * 60, list(range(1, 11)) * 30
HALVES = [rating / 2 for rating in TEN]


@pytest.mark.parametrize(
    ("ratings", "scale", "rejected"),
    [
        (FIVE, Scale(1, 5, 5), 0),
        ([5, 4], Scale(1, 5, 5), 0),
        ([1] * 300, Scale(1, 5, 5), 0),
        ([*FIVE, 0, 6, 7, 10, 55, -1, 3.5, "true"], Scale(1, 5, 5), 7),
        (TEN, Scale(1, 10, 10), 0),
        ([7, 9], Scale(1, 10, 10), 0),
        ([*TEN, 0, 11, 99], Scale(1, 10, 10), 3),
        ([*HALVES, 7], Scale(0.5, 5, 10), 1),
        ([0, 1] * 9, Scale(0, 1, 2), 0),
        ([1] * 99 + [0], Scale(0, 1, 2), 0),
        ([-1, 1] * 9, Scale(-1, 1, 2), 0),
        (["up", "Down", "TRUE", "Not Recommended", "👍"], Scale(0, 1, 2), 0),
        ([1, 2, 3] * 99, Scale(1, 3, 3), 0),
        ([*list(range(1, 8)) * 40, 10], Scale(1, 7, 7), 1),
    ],
)
def test_inference(tmp_path, ratings, scale, rejected):
    reading = read(ratings_file(tmp_path / "r.csv", ratings)).reading
    assert (reading.scale, reading.rejected.total()) == (scale, rejected)


def test_ways_to_write_a_rating(tmp_path):
    written = ["4", "4.0", '"4,0"', "4 stars", "4/5", "4.0 out of 5 stars", "★★★★☆", "FOUR", "４"]
    assert list(read(ratings_file(tmp_path / "r.csv", written)).rows.rating) == [4] * len(written)


@pytest.mark.parametrize(
    ("ratings", "message"),
    [
        (range(101), r"from 0 to 100 with 101 distinct values.*scale\.levels=5"),
        (np.linspace(1, 5, 41).round(1), r"not a star scale"),
        ([0, 1, 2, 3, 4, 5] * 9, r"If 0 means no rating, pass --set scale\.low=1"),
        (list(range(11)) * 9, r"scale\.low=0$"),
        (FIVE + [9] * 30, r"rating off the scale \(30, such as '9'\)"),
    ],
)
def test_what_is_not_a_usual_scale_stops_with_the_setting(tmp_path, ratings, message):
    with pytest.raises(InputError, match=rf"r\.csv: .*{message}"):
        read(ratings_file(tmp_path / "r.csv", ratings))


@pytest.mark.parametrize(
    ("ratings", "settings", "scale", "levels"),
    [
        (range(1, 11), {"levels": 5}, Scale(1, 10, 5), [0, 0, 1, 1, 2, 2, 3, 3, 4, 4]),
        ([0, 12, 13, 49, 77, 100], {"levels": 5}, Scale(0, 100, 5), [0, 0, 1, 2, 3, 4]),
        ([20, 40, 60, 80, 100], {"levels": 5}, Scale(20, 100, 5), [0, 1, 2, 3, 4]),
        ([1, 3], {"levels": 3}, Scale(1, 3, 3), [0, 2]),
        ([1, 5], {"high": 10}, Scale(1, 10, 10), [0, 4]),
        ([0, 2, 5], {"low": 0}, Scale(0, 5, 6), [0, 2, 5]),
        (range(11), {"low": 0}, Scale(0, 10, 11), list(range(11))),
        ([0, 0, 2, 5], {"low": 1}, Scale(1, 5, 5), [1, 4]),
        ([-2, 1], {"low": -2, "high": 2}, Scale(-2, 2, 5), [0, 3]),
    ],
)
def test_settings(tmp_path, ratings, settings, scale, levels):
    result = read(ratings_file(tmp_path / "r.csv", ratings), **settings)
    assert result.reading.scale == scale
    assert list(result.rows.rating) == list(scale.values[levels])
    assert set(result.reading.rejected) <= {"unrated"}


def test_thousands_of_distinct_ratings_are_grouped_if_all_are_in_range(tmp_path):
    ratings = np.random.default_rng(0).uniform(0, 100, 5000).round(3).tolist()
    assert len(read(ratings_file(tmp_path / "r.csv", ratings), levels=5, cuts=3).rows) == 5000
    with pytest.raises(InputError, match="over 1,000 distinct ratings"):
        read(ratings_file(tmp_path / "r.csv", [*ratings, 999]), levels=5, low=0, high=100)


@pytest.mark.parametrize("settings", [{}, {"levels": 5}])
@pytest.mark.parametrize(
    ("one", "other"),
    [(FIVE[:20], TEN), (FIVE * 9, TEN[:10]), (FIVE, HALVES), (FIVE, [0, 1] * 50), (FIVE, range(101))],
)
def test_files_on_different_scales_stop_the_run(tmp_path, one, other, settings):
    ratings_file(tmp_path / "one.csv", one)
    ratings_file(tmp_path / "other.csv", other)
    with pytest.raises(InputError, match=r"\.csv is on a scale of .*\.csv on "):
        read(tmp_path, **settings)


def test_a_file_too_small_to_tell_takes_the_scale_of_the_others(tmp_path):
    ratings_file(tmp_path / "one.csv", TEN)
    ratings_file(tmp_path / "other.csv", [2, 5, 4])
    assert read(tmp_path).reading.scale == Scale(1, 10, 10)


def test_a_named_format_fixes_its_scale(tmp_path):
    reviews = random_reviews(5, items=1)
    write_layout("imdb", reviews, tmp_path)
    assert read(tmp_path).reading.scale == Scale(1, 10, 10)
    write_layout("yelp", reviews, tmp_path)
    with pytest.raises(InputError, match="different scales"):
        read(tmp_path)

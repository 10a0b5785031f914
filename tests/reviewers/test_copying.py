"""The test of copying, and what a sentence may claim."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.copying import WORLDS, rated_again
from benchmarks.real_data import real_set
from persuasion_core import analyze
from persuasion_core.reviewers.copying import copying_sentence


@pytest.fixture(scope="module")
def visits():
    random, size = np.random.default_rng(0), 240_000
    frame = pd.DataFrame({"item_id": np.arange(size) % 1200, "user_id": random.integers(0, 6000, size)})
    times = pd.Timestamp("2015-01-01") + pd.to_timedelta(random.integers(0, 50_000, size), "h")
    return frame.assign(time=times).drop_duplicates(["item_id", "user_id"])


@pytest.mark.parametrize("world", WORLDS)
def test_copying_is_told_from_drift(visits, world):
    copying, drift = WORLDS[world]
    (category,) = analyze(rated_again(visits, copying, drift, 1)).categories.to_dict("records")
    assert category["copying_low"] < copying < category["copying_high"]
    assert category["copying_sentence"].startswith("Yes" if copying else "No")
    assert (category["gamma_pooled"] > 0.01) == (world != "neither")  # γ alone cannot tell


@pytest.mark.parametrize(
    ("test", "gamma", "drift_share", "answer"),
    [
        ((0.05, -0.1, 0.2), 0.3, 0.0, "Cannot tell"),
        ((None,) * 3, 0.3, 0.1, "Possibly"),
        ((None,) * 3, 0.3, 0.8, "Cannot tell"),
        ((None,) * 3, 0.0, None, "No"),
    ],
)
def test_a_large_gamma_alone_never_says_yes(test, gamma, drift_share, answer):
    category = dict(zip(("copying", "copying_low", "copying_high"), test, strict=True))
    category |= {"gamma_pooled": gamma, "gamma_drift_share": drift_share}
    assert copying_sentence(category | {"gamma_borrowed": False, "n_fitted": 50}).startswith(answer)


@pytest.mark.usefixtures("data_dir")
def test_no_copying_is_claimed_on_a_site_that_shows_no_reviews():
    (category,) = analyze(real_set("movielens")).categories.to_dict("records")
    assert category["gamma_pooled"] > 0.25
    assert category["copying_low"] < 0 < category["copying_high"]
    assert not category["copying_sentence"].startswith(("Yes", "Possibly"))

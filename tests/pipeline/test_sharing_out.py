"""How bytes are divided among tasks, ratings among buckets, and items into samples."""

from collections import defaultdict

import numpy as np
import pandas as pd
import pytest

from persuasion_core import InputError, analyze
from persuasion_core.ingest.source import Source
from persuasion_core.pipeline.tasks import share_out
from persuasion_core.stages.buckets import bucket_count
from tests.shop import shop


def text(size, splittable):
    return Source("/a", size, "a", "text", "ratings", "csv", (), splittable, "")


@pytest.mark.parametrize("seed", range(20))
def test_every_byte_goes_to_exactly_one_task(seed):
    random = np.random.default_rng(seed)
    sources = {
        slot: text(1 + int(random.lognormal(15, 3)), random.random() < 0.6) for slot in range(1 + seed**2)
    }
    ranges = defaultdict(list)
    for pieces in share_out(sources, int(random.integers(1, 64))):
        for slot, start, stop in pieces:
            ranges[slot] += [start, stop]
    for slot, source in sources.items():
        edges = ranges[slot]
        assert (edges[0], edges[1:-1:2], edges[-1]) == (0, edges[2::2], source.size)
        assert source.splittable or len(edges) == 2


def test_one_large_file_keeps_every_core_busy():
    sizes = [stop - start for ((_, start, stop),) in share_out({0: text(10**10, True)}, 100)]
    assert len(sizes) == 100
    assert max(sizes) < 1.1 * min(sizes)


def test_buckets_follow_the_data_and_the_cores():
    assert [bucket_count(*case) for case in ((5, 64), (28 * 10**6, 2), (28 * 10**6, 100), (10**9, 8))] == [
        1,
        32,
        128,
        1024,
    ]
    with pytest.raises(InputError, match="up to 2,000,000,000"):
        bucket_count(3 * 10**9, 8)


def test_a_sample_is_bounded_and_a_giant_item_gives_a_window():
    giant = pd.DataFrame(
        {"item_id": "giant", "rating": [1, 5] * 50_000, "time": "2024-01-01", "category": "Solo"}
    )
    frame = pd.concat([shop(4000).drop(columns="user_id"), giant])
    sampled = analyze(frame, {"sample.ratings": 10_000}).categories.set_index("category")["sample_ratings"]
    assert sampled[["Books", "Games"]].between(8_000, 12_000).all()
    assert sampled["Solo"] == 200

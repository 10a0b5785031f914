"""Simulated dumps of any size, with the truth beside them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.cascade.simulate import simulate_items
from persuasion_core.errors import InputError
from persuasion_core.herding import simulate as herding
from persuasion_core.herding.model import strength
from persuasion_core.histories import Histories
from persuasion_core.stages.lists import as_column

DUMP = pa.schema(
    [
        ("item_id", pa.string()),
        ("user_id", pa.string()),
        ("rating", pa.int8()),
        ("timestamp", pa.int64()),
        ("category", pa.string()),
    ]
)
_CHUNK_RATINGS = 2_000_000
_FIRST_SECOND, _YEAR = 1_420_070_400, 365 * 86_400  # from 2015


@dataclass(frozen=True)
class Segment:
    """One simulated category. `strength`, `drift` and `trend` are Wang's; `gamma` and `alpha` are Xie's."""

    name: str
    items: int
    ratings: int
    model: Literal["herding", "cascade"] = "herding"
    levels: int = 5
    strength: float = 0.0
    drift: float = 0.0
    trend: float = 0.0
    gamma: float = 0.0
    alpha: tuple[float, ...] | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.items <= self.ratings:
            raise InputError(
                f"Each category needs an item, and each item a rating: {self.name} would have "
                f"{self.items:,} items and {self.ratings:,} ratings."
            )


def simulate_dump(segments: Sequence[Segment], seed: int) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Chunks of ratings in random order, each with a table of its items' true parameters."""
    random = np.random.default_rng(seed)
    for segment in segments:
        weights = herding.typical_lengths(segment.items, random)
        lengths = 1 + random.multinomial(segment.ratings - segment.items, weights / weights.sum())
        chunk = np.cumsum(lengths) // _CHUNK_RATINGS
        for numbers in np.split(np.arange(segment.items), np.flatnonzero(np.diff(chunk)) + 1):
            histories, truth = _draw(segment, lengths[numbers], random)
            ids = _names(f"{segment.name.lower()}-", numbers + 1)
            known = {"item_id": ids, "category": pa.repeat(segment.name, len(ids))}
            yield _rows(histories, ids, segment.name, random), pa.table(known | truth)


def _draw(
    segment: Segment, lengths: NDArray[np.int64], random: np.random.Generator
) -> tuple[Histories, dict[str, pa.Array]]:
    each = np.ones((len(lengths), 1))
    if segment.model == "cascade":
        items = simulate_items(lengths, segment.gamma, segment.alpha, levels=segment.levels, seed=random)
        histories, score = items.histories, items.alpha @ np.arange(1, items.histories.n_levels + 1)
        truth = {"true_score": score, "gamma": items.gamma, "alpha": items.alpha, "beta": each * items.beta}
    else:
        theta = herding.typical_theta(segment.levels)
        theta *= segment.strength / strength(theta)
        mu = herding.typical_mu(len(lengths), random, segment.levels)
        world = herding.simulate(lengths, mu, theta, trend=segment.trend, drift=segment.drift, seed=random)
        histories = world.histories
        truth = {"true_score": world.intrinsic_score, "present_score": world.present_quality, "mu": mu}
        truth |= {"herding_strength": each[:, 0] * segment.strength, "theta": each * theta.ravel()}
    return histories, {name: as_column(values) for name, values in truth.items()}


def staggered_times(histories: Histories, random: np.random.Generator) -> NDArray[np.int64]:
    """Lives of one to five years. No two of an item's ratings share a second, so their order can be read."""
    item = np.repeat(np.arange(len(histories)), histories.lengths)
    position = np.arange(len(item)) - histories.offsets[item]
    pause = np.maximum(1, random.integers(_YEAR, 5 * _YEAR, len(histories)) // histories.lengths)
    return (_FIRST_SECOND + random.integers(0, 4 * _YEAR, len(histories)))[item] + position * pause[item]


def _rows(histories: Histories, ids: pa.Array, category: str, random: np.random.Generator) -> pa.Table:
    item, time = np.repeat(np.arange(len(histories)), histories.lengths), staggered_times(histories, random)
    order = random.permutation(len(item))
    columns = [
        ids.take(item[order]),
        _names("user-", random.integers(1, 10**8, len(item))),
        histories.levels[order].astype(np.int8) + 1,
        time[order],
        pa.repeat(category, len(item)),
    ]
    return pa.table(columns, schema=DUMP)


def _names(prefix: str, numbers: NDArray[np.int64]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

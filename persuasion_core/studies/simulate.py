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
from persuasion_core.herding.model import Floats, strength
from persuasion_core.histories import Histories
from persuasion_core.reviewers.simulate import Crowd
from persuasion_core.stages.buckets import MAX_ROWS
from persuasion_core.stages.lists import as_column
from persuasion_core.studies.planting import Planted, plant

DUMP = pa.schema(
    [
        ("item_id", pa.string()),
        ("user_id", pa.string()),
        ("rating", pa.int8()),
        ("timestamp", pa.int64()),
        ("category", pa.string()),
    ]
)
_PLANTED = pa.schema(
    [("planted", pa.string()), *((f"planted_{name}", pa.int64()) for name in ("start", "end", "ratings"))]
)
MOST_ITEMS = 100_000_000
_CHUNK_RATINGS = 2_000_000
_FIRST_SECOND, _YEAR = 1_420_070_400, 365 * 86_400  # from 2015


@dataclass(frozen=True)
class Segment:
    """One simulated category. `gamma` and `alpha` are Xie's, and the other forces act in Wang's model.

    `harshness` is how far reviewers differ, as `drift` is how far items move. With it, reviewers come back.
    """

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
    bombs: int = 0
    boosts: int = 0
    changes: int = 0
    harshness: float = 0.0

    def __post_init__(self) -> None:
        if self.items > MOST_ITEMS or self.ratings > MAX_ROWS:
            raise InputError(
                f"A simulated category has up to {MOST_ITEMS:,} items and {MAX_ROWS:,} ratings: {self.name} "
                f"would have {self.items:,} and {self.ratings:,}."
            )
        if not 1 <= self.items <= self.ratings:
            raise InputError(
                f"Each category needs an item, and each item a rating: {self.name} would have "
                f"{self.items:,} items and {self.ratings:,} ratings."
            )


def simulate_dump(segments: Sequence[Segment], seed: int) -> Iterator[tuple[pa.Table, pa.Table]]:
    """Chunks of ratings in random order, each with a table of its items' true parameters."""
    random = np.random.default_rng(seed)
    # The reviewers draw their own numbers, so that one category's setting leaves the others' ratings alone.
    people = np.random.default_rng([seed, 2])
    crowd = Crowd.of(sum(segment.ratings for segment in segments if segment.harshness), people)
    for segment in segments:
        weights = herding.typical_lengths(segment.items, random)
        lengths = 1 + random.multinomial(segment.ratings - segment.items, weights / weights.sum())
        chunk = np.cumsum(lengths) // _CHUNK_RATINGS
        for numbers in np.split(np.arange(segment.items), np.flatnonzero(np.diff(chunk)) + 1):
            users, generosity = (
                crowd.draw(int(lengths[numbers].sum()), people) if segment.harshness else (None, 0.0)
            )
            histories, truth = _draw(segment, lengths[numbers], segment.harshness * generosity, random)
            ids = _names(f"{segment.name.lower()}-", numbers + 1)
            known = {"item_id": ids, "category": pa.repeat(segment.name, len(ids))}
            times, planted = staggered_times(histories, random), []
            wanted = {"bomb": segment.bombs, "boost": segment.boosts, "change": segment.changes}
            if any(wanted.values()):
                # Planting draws its own numbers, so the other ratings are those of a dump without it.
                planted = (
                    [] if numbers[0] else plant(histories, times, wanted, np.random.default_rng([seed, 1]))
                )
                truth = _with_planted(truth, planted, histories.lengths)
            parts = [_rows(histories, times, users, ids, segment.name, random)]
            parts += [_planted_rows(each, ids[each.item].as_py(), segment.name) for each in planted]
            yield pa.concat_tables(parts), pa.table(known | truth)


def _draw(
    segment: Segment, lengths: NDArray[np.int64], generosity: Floats | float, random: np.random.Generator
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
        world = herding.simulate(
            lengths, mu, theta, trend=segment.trend, drift=segment.drift, seed=random, generosity=generosity
        )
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


def _rows(
    histories: Histories,
    time: NDArray[np.int64],
    users: NDArray[np.int64] | None,
    ids: pa.Array,
    category: str,
    random: np.random.Generator,
) -> pa.Table:
    item = np.repeat(np.arange(len(histories)), histories.lengths)
    order = random.permutation(len(item))
    columns = [
        ids.take(item[order]),
        _names("user-", random.integers(1, 10**8, len(item)) if users is None else users[order]),
        histories.levels[order].astype(np.int8) + 1,
        time[order],
        pa.repeat(category, len(item)),
    ]
    return pa.table(columns, schema=DUMP)


def _planted_rows(planted: Planted, item_id: str, category: str) -> pa.Table:
    count = len(planted.times)
    users = _names(f"new-{item_id}-", np.arange(count))
    columns = [
        pa.repeat(item_id, count),
        users,
        planted.levels + 1,
        planted.times,
        pa.repeat(category, count),
    ]
    return pa.table(columns, schema=DUMP)


def _with_planted(
    truth: dict[str, pa.Array], planted: list[Planted], lengths: NDArray[np.int64]
) -> dict[str, pa.Array]:
    """The truth with what was planted. Only a real change moves the true scores."""
    rows: list[dict[str, object]] = [{}] * len(lengths)
    scores = {
        name: truth[name].to_numpy().copy() for name in ("true_score", "present_score") if name in truth
    }
    for kind, item, levels, times in planted:
        rows[item] = dict(zip(_PLANTED.names, (kind, times[0], times[-1], len(times)), strict=True))
        if kind == "change":
            share = len(levels) / (len(levels) + lengths[item])
            for name, values in scores.items():
                values[item] += (share if name == "true_score" else 1) * (levels.mean() + 1 - values[item])
    table = pa.Table.from_pylist(rows, _PLANTED)
    return (
        truth
        | {name: pa.array(values) for name, values in scores.items()}
        | dict(zip(table.column_names, table.columns, strict=True))
    )


def _names(prefix: str, numbers: NDArray[np.int64]) -> pa.Array:
    return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

"""The benchmark's inputs, made from a seed: the shape of Wang's (2014) Amazon data, at any size."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from persuasion_core.herding.simulate import simulate, typical_mu, typical_theta
from persuasion_core.reviewers.simulate import Crowd
from persuasion_core.studies.planting import LEAST_RATINGS, plant

PAPER_RATINGS, PAPER_ITEMS = 28_000_000, 1_780_000
_FILES = 4  # for each PAPER_RATINGS
_WANG_SHARES = (0.52, 0.31, 0.12, 0.05)  # of the items, in his four categories
_RATINGS_AN_INCIDENT = 30_000
_DAY = 86_400


@dataclass(frozen=True)
class Dump:
    """Heavy tails of items and reviewers, dates, herding, drift, incidents, and rows in random order."""

    ratings: int = PAPER_RATINGS
    categories: int = 4
    format: Literal["csv", "parquet"] = "csv"
    giant: int = 0  # one item holds this many of the ratings
    seed: int = 0
    items: int = 0  # by default, as many for each rating as Wang has

    def written(self, root: Path) -> Path:
        """The folder of the dump's files, which are written only once."""
        folder = root / f"{self.format}-{self.ratings}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}"
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            for part in range(self._parts):
                for number, rows in enumerate(cut(self.rows(part), _FILES)):
                    write_rows(rows, folder / f"part-{part * _FILES + number}.{self.format}")
            (folder / "_SUCCESS").touch()
        return folder

    @property
    def _parts(self) -> int:
        """A larger dump is made in parts, which share their reviewers but not their items."""
        return -(-self.ratings // PAPER_RATINGS)

    def rows(self, part: int = 0) -> pa.Table:
        """The ratings of one part, with a few more than asked for where incidents are planted."""
        crowd = Crowd.of(self.ratings, np.random.default_rng(self.seed))
        random = np.random.default_rng([self.seed, part])
        lengths = self._lengths(random)
        users, generosity = crowd.draw(int(lengths.sum()), random)
        mu, theta = typical_mu(len(lengths), random), typical_theta()
        world = simulate(
            lengths, mu, theta, trend=-0.03, drift=0.2, seed=random, generosity=0.25 * generosity
        )
        item = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        first, span = random.integers(9_500, 14_000, len(lengths)), random.integers(30, 2_000, len(lengths))
        day = (first[item] + world.histories.positions() / lengths[item] * span[item]).astype(np.int64)

        columns: list[tuple[np.ndarray, ...]] = [(item, users, world.histories.levels, day)]
        each = min(len(item) // _RATINGS_AN_INCIDENT // 3, int((lengths >= LEAST_RATINGS).sum()) // 4)
        wanted = dict.fromkeys(("bomb", "boost", "change"), each)
        for _, target, levels, times in plant(world.histories, day * _DAY, wanted, random):
            newcomers = random.integers(10**12, 10**13, len(times))
            columns.append((np.full(len(times), target, np.int32), newcomers, levels, times // _DAY))
        order = random.permutation(sum(len(some[0]) for some in columns))
        item, users, levels, day = (np.concatenate(column)[order] for column in zip(*columns, strict=True))

        shares = _WANG_SHARES if self.categories == len(_WANG_SHARES) else None
        category = random.choice(self.categories, len(lengths), p=shares)
        return pa.table(
            {
                "item_id": _ids("B", random.permutation(len(lengths)) * 499 + part, 9).take(item),
                "user_id": _ids("A", users, 13),
                "rating": levels.astype(np.int32) + 1,
                "date": pa.array(day.astype(np.int32), pa.date32()),
                "category": _ids("Shelf", np.arange(self.categories), 1).take(category[item]),
            }
        )

    def _lengths(self, random: np.random.Generator) -> NDArray[np.int64]:
        items = (self.items or self.ratings * PAPER_ITEMS // PAPER_RATINGS) // self._parts
        weights = np.minimum(random.lognormal(1.0, 1.85, items), 20_000)
        spare = self.ratings // self._parts - self.giant - items
        lengths = 1 + random.multinomial(spare, weights / weights.sum())
        lengths[0] += self.giant
        return lengths


def cut(rows: pa.Table, parts: int) -> Iterator[pa.Table]:
    """So many runs of rows, of about one size."""
    edges = np.arange(parts + 1) * len(rows) // parts
    return (rows[start:stop] for start, stop in pairwise(edges))


def write_rows(rows: pa.Table, path: Path) -> None:
    """Write Parquet, or CSV with no quotes."""
    if path.suffix == ".parquet":
        pq.write_table(rows, path)
        return
    with path.open("wb") as file:
        file.write(",".join(rows.column_names).encode() + b"\n")
        pyarrow.csv.write_csv(
            rows, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
        )


def _ids(prefix: str, numbers: NDArray[np.int64], width: int) -> pa.Array:
    return pc.binary_join_element_wise(
        prefix, pc.ascii_lpad(pa.array(numbers).cast(pa.string()), width, "0"), ""
    )

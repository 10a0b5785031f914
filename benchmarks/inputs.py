"""The benchmark's inputs, made from a seed: the shape of Wang's (2014) Amazon data, at any size."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq
from numpy.typing import NDArray

from persuasion_core.herding.simulate import simulate, typical_mu, typical_theta

PAPER_RATINGS, PAPER_ITEMS = 28_000_000, 1_780_000
_FILES = 4
_WANG_SHARES = (0.52, 0.31, 0.12, 0.05)  # of the items, in his four categories


@dataclass(frozen=True)
class Dump:
    """Heavy-tailed lengths, user ids, times to the day, herding and drift, and rows in random order."""

    ratings: int = PAPER_RATINGS
    categories: int = 4
    format: Literal["csv", "parquet"] = "csv"
    giant: int = 0  # one item holds this many of the ratings
    seed: int = 0

    def written(self, root: Path) -> Path:
        """The folder of the dump's files, which are written only once."""
        folder = root / f"{self.format}-{self.ratings}-{hashlib.sha256(repr(self).encode()).hexdigest()[:8]}"
        if not (folder / "_SUCCESS").exists():
            folder.mkdir(parents=True, exist_ok=True)
            rows = self.rows()
            size = -(-len(rows) // _FILES)
            for part in range(_FILES):
                write_rows(rows.slice(part * size, size), folder / f"part-{part}.{self.format}")
            (folder / "_SUCCESS").touch()
        return folder

    def rows(self) -> pa.Table:
        """The ratings."""
        random = np.random.default_rng(self.seed)
        lengths = self._lengths(random)
        world = simulate(
            lengths, typical_mu(len(lengths), random), typical_theta(), trend=-0.03, drift=0.2, seed=random
        )
        item = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)
        share = (np.arange(len(item)) - world.histories.offsets[item]) / lengths[item]
        first, span = random.integers(9_500, 14_000, len(lengths)), random.integers(30, 2_000, len(lengths))
        day = (first[item] + share * span[item]).astype(np.int32)
        shares = _WANG_SHARES if self.categories == len(_WANG_SHARES) else None
        category = random.choice(self.categories, len(lengths), p=shares)
        order = random.permutation(len(item))
        item = item[order]
        return pa.table(
            {
                "item_id": _ids("B", random.permutation(len(lengths)) * 499, 9).take(item),
                "user_id": _ids("A", random.integers(self.ratings // 4, size=len(item)) * 1_000_003, 13),
                "rating": world.histories.levels[order].astype(np.int32) + 1,
                "date": pa.array(day[order], pa.date32()),
                "category": _ids("Shelf", np.arange(self.categories), 1).take(category[item]),
            }
        )

    def _lengths(self, random: np.random.Generator) -> NDArray[np.int64]:
        items = self.ratings * PAPER_ITEMS // PAPER_RATINGS
        weights = np.minimum(random.lognormal(1.0, 1.85, items), 20_000)
        lengths = 1 + random.multinomial(self.ratings - self.giant - items, weights / weights.sum())
        lengths[0] += self.giant
        return lengths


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

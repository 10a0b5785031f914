"""Drawing the samples on which the shared parameters are fitted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.histories import Histories
from persuasion_core.ingest.ordering import mix
from persuasion_core.pipeline.columns import histories_of, ragged
from persuasion_core.pipeline.flow import Packet
from persuasion_core.settings import Settings

MAX_CATEGORIES = 20_000


def window(settings: Settings) -> int:
    """The most ratings that one item gives to a sample, so that no item is more than a fiftieth of it."""
    return settings.sample.ratings // 50


def draws(hashes: NDArray[np.uint64], seed: int) -> NDArray[np.float64]:
    """A uniform number for each item. Sampling those under a share keeps the sample steady as data grows."""
    return mix(hashes ^ mix(np.array([seed + 1], np.uint64))) / 2.0**64


def category_index(rows: pa.Table, categories: pa.Array) -> NDArray[np.int64]:
    """Each row's place in the run's list of categories."""
    return np.asarray(pc.index_in(rows["category"], categories), np.int64)


@dataclass(frozen=True)
class Sampler:
    """Takes `histories` packets, and yields the items whose draw is under their share."""

    categories: pa.Array  # in order
    sizes: NDArray[np.int64]  # the ratings that each category could give
    settings: Settings
    n_levels: int

    @classmethod
    def of(cls, sizes: pa.Table, settings: Settings, n_levels: int) -> Self:
        """From the buckets' `sizes` packets."""
        totals = sizes.group_by("category").aggregate([("windowed_sum", "sum")]).sort_by("category")
        if len(totals) > MAX_CATEGORIES:
            raise InputError(
                f"The items fall into {len(totals):,} categories, and a run takes up to {MAX_CATEGORIES:,}. "
                "Name a coarser column with --set input.category=NAME, or none with input.category=none."
            )
        return cls(
            totals["category"].combine_chunks(), totals["windowed_sum_sum"].to_numpy(), settings, n_levels
        )

    def overall(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        """One sample of all categories."""
        share = self.settings.sample.ratings / self.sizes.sum()
        for packet in packets:
            yield Packet("sample", 0, self._drawn(packet.rows, np.full(len(self.sizes), share)))

    def by_category(self, packets: Iterable[Packet], groups: int) -> Iterator[Packet]:
        """Each category's own sample, keyed by its place modulo `groups`."""
        for packet in packets:
            drawn = self._drawn(packet.rows, self.settings.sample.ratings / self.sizes)
            group = drawn["index"].to_numpy() % groups
            for key in np.unique(group).tolist():
                yield Packet("sample", key, drawn.filter(group == key))

    def histories(self, sample: pa.Table) -> Iterator[tuple[int, Histories]]:
        """Each category's index and histories, in an order that does not depend on the buckets."""
        sample = sample.sort_by([("index", "ascending"), ("hash", "ascending")])
        indices, starts, counts = np.unique(sample["index"].to_numpy(), return_index=True, return_counts=True)
        for index, start, count in zip(indices.tolist(), starts, counts, strict=True):
            yield index, histories_of(sample["levels"].slice(start, count), self.n_levels)

    def _drawn(self, rows: pa.Table, shares: NDArray[np.float64]) -> pa.Table:
        index, hashes = category_index(rows, self.categories), rows["hash"].to_numpy()
        chosen = draws(hashes, self.settings.seed) < shares[index]
        cut = histories_of(rows["levels"], self.n_levels).select(chosen, stop=window(self.settings))
        return pa.table(
            {"index": index[chosen], "hash": hashes[chosen], "levels": ragged(cut.levels, cut.offsets)}
        )

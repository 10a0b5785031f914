"""Drawing the samples on which the shared parameters are fitted."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.herding.weighted import Weighted
from persuasion_core.histories import offsets_of
from persuasion_core.ingest.ordering import mix
from persuasion_core.pipeline.columns import histories_of, ragged
from persuasion_core.pipeline.flow import Packet
from persuasion_core.settings import Settings

MAX_CATEGORIES = 20_000
# As a category grows its sample sheds items. They fade out while their draw is this close to the share.
_EDGE = 0.15


def window(settings: Settings) -> int:
    """The most ratings that one item gives to a sample, so that no item is more than a fiftieth of it."""
    return settings.sample.ratings // 50


def draws(hashes: NDArray[np.uint64], seed: int) -> NDArray[np.float64]:
    """A uniform number for each item. Sampling those under a share keeps the sample steady as data grows."""
    return mix(hashes ^ mix(np.array([seed + 1], np.uint64))) / 2.0**64


def category_index(rows: pa.Table, categories: pa.Array) -> NDArray[np.int64]:
    """Each row's place in the run's list of categories."""
    return np.asarray(pc.index_in(rows["category"], categories), np.int64)


def candidates(
    items: pa.Table,
    lengths: NDArray[np.int64],
    levels: NDArray[np.uint8],
    times: NDArray[np.int64],
    most: int,
) -> pa.Table:
    """The items' `category` and `hash`, with the first `most` ratings of each."""
    if lengths.max() > most:
        early = np.arange(len(levels)) < np.repeat(offsets_of(lengths)[:-1] + most, lengths)
        lengths, levels, times = np.minimum(lengths, most), levels[early], times[early]
    offsets = offsets_of(lengths)
    # These times only say which ratings are the newest, and single precision is good to two minutes.
    lists = {"levels": ragged(levels, offsets), "times": ragged(times.astype(np.float32), offsets)}
    return pa.table({"category": items["category"], "hash": items["hash"]} | lists)


def sizes_of(candidates: pa.Table) -> pa.Table:
    """The ratings that each category could give to a sample."""
    sizes = pa.table({"category": candidates["category"], "size": pc.list_value_length(candidates["levels"])})
    return sizes.group_by("category", use_threads=False).aggregate([("size", "sum")])


@dataclass(frozen=True)
class Sampler:
    """Takes `candidates` packets, and yields the items whose draw is under their share."""

    categories: pa.Array  # in order
    sizes: NDArray[np.int64]  # the ratings that each category could give
    settings: Settings
    n_levels: int

    @classmethod
    def of(cls, sizes: pa.Table, settings: Settings, n_levels: int) -> Self:
        """From the buckets' `sizes` packets."""
        totals = sizes.group_by("category").aggregate([("size_sum", "sum")]).sort_by("category")
        if len(totals) > MAX_CATEGORIES:
            raise InputError(
                f"The items fall into {len(totals):,} categories, and a run takes up to {MAX_CATEGORIES:,}. "
                "Name a coarser column with --set input.category=NAME, or none with input.category=none."
            )
        return cls(totals["category"].combine_chunks(), totals["size_sum_sum"].to_numpy(), settings, n_levels)

    def overall(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        """One sample of all categories. Where each then has its own fit, half the size is enough."""
        share = self.settings.sample.ratings / self.sizes.sum() / min(len(self.sizes), 2)
        for packet in packets:
            yield Packet("sample", 0, self._drawn(packet.rows, np.full(len(self.sizes), share)))

    def by_category(self, packets: Iterable[Packet], groups: int) -> Iterator[Packet]:
        """Each category's own sample, keyed by its place modulo `groups`."""
        for packet in packets:
            drawn = self._drawn(packet.rows, self.settings.sample.ratings / self.sizes)
            group = drawn["index"].to_numpy() % groups
            for key in np.unique(group).tolist():
                yield Packet("sample", key, drawn.filter(group == key))

    def each_category(self, drawn: pa.Table) -> Iterator[tuple[int, Weighted]]:
        """Each category's index and sample."""
        drawn = drawn.sort_by("index")
        indices, starts, counts = np.unique(drawn["index"].to_numpy(), return_index=True, return_counts=True)
        for index, start, count in zip(indices.tolist(), starts, counts, strict=True):
            yield index, self.weighted(drawn.slice(start, count))

    def weighted(self, drawn: pa.Table) -> Weighted:
        """The drawn items as one sample, in an order that does not depend on the buckets."""
        drawn = drawn.sort_by("hash")
        times = drawn["times"].combine_chunks().flatten().to_numpy()
        return Weighted.by_time(
            histories_of(drawn["levels"], self.n_levels), times, drawn["presence"].to_numpy()
        )

    def _drawn(self, rows: pa.Table, shares: NDArray[np.float64]) -> pa.Table:
        index = category_index(rows, self.categories)
        place = draws(rows["hash"].to_numpy(), self.settings.seed) / shares[index]
        presence = np.minimum((1 + _EDGE - place) / (2 * _EDGE), 1)
        columns = {name: rows[name] for name in ("hash", "levels", "times")}
        return pa.table(columns | {"index": index, "presence": presence}).filter(presence > 0)

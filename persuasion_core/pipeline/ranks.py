"""The two columns that depend on all other items: the rank, and significance at a false discovery rate."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.lake.tables import ITEMS
from persuasion_core.pipeline.flow import Packet, gathered

FALSE_DISCOVERY_RATE = 0.05
RANK_STEPS = 10_000  # `ranking_score` is rounded to this fraction of a level
NO_P_VALUE = 2**30

Integers = NDArray[np.int64]


def p_code(p_value: NDArray[np.float64]) -> Integers:
    """P-values rounded up to four digits, as integers in the same order."""
    p = np.nan_to_num(p_value, nan=1.0).clip(1e-300, 1)
    exponent = np.floor(np.log10(p))
    code = (exponent + 301) * 10_000 + np.ceil(p / 10 ** (exponent - 3) - 1e-9).clip(1000, 9999)
    return np.where(np.isnan(p_value), NO_P_VALUE, code).astype(np.int64)


def p_value_of(code: Integers) -> NDArray[np.float64]:
    """The inverse of `p_code`."""
    exponent, digits = np.divmod(np.where(code == NO_P_VALUE, np.nan, code), 10_000)
    return np.asarray(digits / 10 ** (304 - exponent))


def largest_significant(codes: Integers, counts: Integers, tests: int) -> int:
    """Benjamini and Hochberg's (1995) cut-off, from how many of the tests have each small p-value."""
    order = np.argsort(codes)
    passes = p_value_of(codes[order]) <= FALSE_DISCOVERY_RATE * np.cumsum(counts[order]) / max(tests, 1)
    return int(codes[order][passes].max(initial=-1))


@dataclass(frozen=True)
class Ranker:
    """A step that joins a bucket's consecutive `scored` packets, and completes them to rows of `items`."""

    keys: Integers  # each distinct category and score, in order
    ranks: NDArray[np.int32]
    significant: int

    @classmethod
    def of(cls, index: Integers, codes: Integers, counts: Integers, significant: int) -> Self:
        """From how many items of each category have each rounded score."""
        order = np.argsort(_key(index, codes))
        index, counts = index[order], counts[order]
        through = np.cumsum(counts)
        category_ends = through[np.searchsorted(index, index, side="right") - 1]
        return cls(_key(index, codes[order]), (category_ends - through + 1).astype(np.int32), significant)

    def __call__(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        for bucket, parts in groupby(packets, key=lambda packet: packet.key):
            rows = gathered(parts, "scored").combine_chunks()
            place = np.searchsorted(self.keys, _key(rows["index"].to_numpy(), rows["rank_code"].to_numpy()))
            columns = dict(zip(rows.column_names, rows.columns, strict=True))
            columns["rank_in_category"] = pa.array(self.ranks[place], pa.int64())
            columns["gamma_significant"] = pa.array(rows["p_code"].to_numpy() <= self.significant)
            yield Packet("items", bucket, ITEMS.build(columns))


def _key(index: Integers, codes: Integers) -> Integers:
    return (index << 32) + codes

"""Fitting both models to every item of a bucket."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.cascade import items as cascade
from persuasion_core.cascade.model import STATUSES, CascadeModel
from persuasion_core.herding import items as herding
from persuasion_core.herding.model import HerdingModel
from persuasion_core.pipeline.changes import COMPARED
from persuasion_core.pipeline.columns import as_column, histories_of
from persuasion_core.pipeline.flow import Packet
from persuasion_core.pipeline.ranks import RANK_STEPS, p_code, p_value_of
from persuasion_core.pipeline.sample import category_index
from persuasion_core.pipeline.tallies import GAPS, tally_items
from persuasion_core.scale import Scale
from persuasion_core.settings import Settings

# The JVM copies a packet several times. Whole buckets would fill Spark's default heap on 16 cores.
_PACKET_ITEMS = 2048
_SCORES = (
    "extrinsic_score",
    "bayes_score",
    "intrinsic_score",
    "intrinsic_low",
    "intrinsic_high",
    "cascade_score",
    "forecast_score",
    "ranking_score",
)


@dataclass(frozen=True)
class Scorer:
    """A step that takes a bucket's `histories`.

    It yields `scored` items, which still lack their rank, `current` for `changes`, and `tallies`.
    """

    categories: pa.Array
    herding: Sequence[HerdingModel]
    cascade: Sequence[CascadeModel]
    scale: Scale
    settings: Settings
    tally_groups: int

    def __call__(self, packets: Iterable[Packet]) -> Iterator[Packet]:
        for _, bucket, rows in packets:
            index = category_index(rows, self.categories)
            histories = histories_of(rows["levels"], self.scale.levels)
            values: dict[str, NDArray[Any]] = {"n_ratings": histories.lengths, "counts": histories.counts()}
            values |= herding.score_items(histories, index, self.herding, self.settings.herding)
            values |= cascade.score_items(histories, index, self.cascade, self.settings.cascade)

            # Ranks and the false discovery rate are found from counts of rounded values, which stay few.
            values["rank_code"] = np.rint(values["ranking_score"] * RANK_STEPS).astype(np.int64)
            values["ranking_score"] = values["rank_code"] / RANK_STEPS
            values["p_code"] = p_code(values["gamma_p_value"])
            values["gamma_p_value"] = p_value_of(values["p_code"])
            yield from tally_items(values, index, self.scale, self.tally_groups)

            values |= {name: self.scale.from_levels(values[name]) for name in _SCORES}
            values |= {name: values[name] * self.scale.step for name in GAPS}
            columns = {name: as_column(column) for name, column in (values | {"index": index}).items()}
            columns["cascade_status"] = pa.array(STATUSES).take(columns["cascade_status"])
            columns |= {
                name: rows[name] for name in ("item_id", "category", "title", "first_time", "last_time")
            }
            scored = pa.table(columns)
            for start in range(0, len(scored), _PACKET_ITEMS):
                yield Packet("scored", bucket, scored.slice(start, _PACKET_ITEMS))
            yield Packet("current", bucket, scored.select(COMPARED))

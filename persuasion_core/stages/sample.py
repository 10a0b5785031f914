"""Drawing the samples on which the shared parameters are fitted."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.hashing import scatter
from persuasion_core.histories import Sample
from persuasion_core.settings import Settings
from persuasion_core.stages.context import Context
from persuasion_core.stages.frames import SAMPLE, WHOLE, build
from persuasion_core.stages.lists import as_records, ragged, ratings_of
from persuasion_core.stages.reviewers import with_records
from persuasion_core.stages.set_aside import set_aside

# As a category grows its sample sheds items. They fade out while their draw is this close to the share.
_EDGE = 0.15


def window(settings: Settings) -> int:
    """The most ratings that one item gives to a sample, so that no item is more than a fiftieth of it."""
    return settings.sample.ratings // 50


def draws(hashes: NDArray[np.uint64], seed: int) -> NDArray[np.float64]:
    """A uniform number for each item. Sampling those under a share keeps the sample steady as data grows."""
    return scatter(hashes ^ scatter(np.array([seed + 1], np.uint64))) / 2.0**64


def draw(sequences: pa.Table, context: Context, records: pa.Table | None = None) -> pa.Table:
    """A bucket's SEQUENCES and RECORDS, to SAMPLE: each drawn item's first ratings that count."""
    items, most = with_records(sequences, records), window(context.settings)
    index = context.index_of(items)
    drawn = _presence(items, index, context) > 0
    items, index = items.filter(drawn), index[drawn]
    ratings, _, aside = set_aside(items, context)
    kept = ratings.only(~aside)
    kept = kept.only(kept.histories.positions() < most)
    values = {"levels": kept.histories.levels, "times": kept.times, "records": as_records(kept.reviewers)}
    lists = {name: ragged(flat, kept.histories.offsets) for name, flat in values.items()}
    return build(SAMPLE, {"group": context.group[index], "index": index, "hash": items["hash"]} | lists)


def draw_overall(sample: pa.Table, context: Context) -> pa.Table:
    """SAMPLE to OVERALL_SAMPLE: the items that also make the one sample of all categories."""
    drawn = sample.filter(_presence(sample, None, context) > 0)
    return drawn.set_column(0, WHOLE, pa.array(np.zeros(len(drawn), np.int32)))


def as_sample(rows: pa.Table, index: int | None, context: Context) -> Sample:
    """The sample of the category `index`, or of all, in an order that does not depend on the buckets."""
    rows = rows.sort_by("hash")
    return Sample(**vars(ratings_of(rows, context)), presence=_presence(rows, index, context))


def _presence(
    items: pa.Table, index: NDArray[np.int64] | int | None, context: Context
) -> NDArray[np.float64]:
    """Each item's weight in the sample of its category, or with no `index` in that of all."""
    size = context.settings.sample.ratings
    share: float | NDArray[np.float64]
    if index is None:
        # Where each category then has its own fit, half the size is enough for the fit on all of them.
        share = size / context.offered.sum() / min(len(context.categories), 2)
    else:
        share = size / context.offered[index]
    place = draws(items["hash"].to_numpy(), context.settings.seed) / share
    return np.minimum((1 + _EDGE - place) / (2 * _EDGE), 1)

"""The part of a tally that comes from the usable rows."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows, tally
from persuasion_core.ingest.dates import SECOND
from persuasion_core.ingest.fingerprint import fingerprint, mix
from persuasion_core.ingest.keys import Keys
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import EARLIEST_SECONDS, count_hour_stamps

# Shorter texts, such as "Great", are written anew for different products.
_DISTINCTIVE_BYTES = 50


def count_rows(
    source: Source, batch: pa.RecordBatch, keys: Keys, text: pa.Array | None, counts: Tally
) -> Tally:
    """What the driver needs to decide the scale, the date order and which files are copies."""
    value, time, flags = (batch[name].to_numpy() for name in ("value", "time", "flags"))
    values: Counter[tuple[float, int]] = Counter()
    orders = {tally.EITHER: 0, tally.DAY_FIRST: rows.DAY_FIRST_ONLY, tally.MONTH_FIRST: rows.MONTH_FIRST_ONLY}
    only = flags & (rows.DAY_FIRST_ONLY | rows.MONTH_FIRST_ONLY)
    signs = Counter(counts.signs)
    for order, flag in orders.items():
        if size := np.count_nonzero(here := only == flag):
            distinct, sizes = np.unique(value if size == len(value) else value[here], return_counts=True)
            kept = zip(distinct[: tally.MAX_VALUES].tolist(), sizes.tolist(), strict=False)
            values.update({(rating, order): number for rating, number in kept})
    signs["day first"] = int(np.count_nonzero(only == rows.DAY_FIRST_ONLY))
    signs["month first"] = int(np.count_nonzero(only == rows.MONTH_FIRST_ONLY))
    signs["swappable"] = int(np.count_nonzero(flags & rows.SWAPPABLE))
    signs["early times"] = int(np.count_nonzero(time < EARLIEST_SECONDS * SECOND))
    signs["hour stamps"] = count_hour_stamps(time)
    item = fingerprint(batch["item_id"], b"")
    hashes, details = mix(item, time, value.view(np.uint32)), dict(keys)
    category = batch["category"]
    if category.null_count < len(category) and not source.layout.weak_category:
        labels = np.append(fingerprint(category.dictionary, b""), np.uint64(0))
        details["category"] = labels[category.indices.fill_null(-1).to_numpy()]
    highest = value.max()
    if highest == rows.THUMBS_UP:
        highest = value.max(where=value < highest, initial=-np.inf)
    return replace(
        counts,
        values=tally.bounded(values),
        highest=float(highest),
        signs=+signs,
        digest=int(hashes.sum()),
        details={role: total for role, column in details.items() if (total := int(hashes @ column))},
        sample=() if text is None else _sample(item, rows.review_keys(batch), time, text),
    )


def _sample(
    item: NDArray[np.uint64], key: NDArray[np.uint64], time: NDArray[np.int64], text: pa.Array
) -> tuple[tuple[int, int], ...]:
    """A sample by reviewer and time, which holds every copy of a review if it holds one."""
    eligible = np.flatnonzero((key != 0) & (pc.binary_length(text).to_numpy() >= _DISTINCTIVE_BYTES))
    rank = mix(key[eligible], time[eligible]) >> np.uint64(32)
    if not len(rank):
        return ()
    chosen = rank <= np.unique(rank)[: tally.SAMPLE_SIZE][-1]
    review = rank[chosen] << np.uint64(16) | fingerprint(text.take(eligible[chosen]), b"") >> np.uint64(48)
    pairs = zip(review.tolist(), (item[eligible[chosen]] >> np.uint64(40)).tolist(), strict=True)
    return tuple(sorted(set(pairs))[: tally.SAMPLE_SIZE])

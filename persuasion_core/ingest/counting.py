"""The part of a tally that comes from the usable rows."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows
from persuasion_core.ingest.fingerprint import fingerprint, mix
from persuasion_core.ingest.keys import Keys
from persuasion_core.ingest.scale_changes import kinds_of
from persuasion_core.ingest.tally import MAX_PERIODS, MAX_VALUES, SAMPLE_SIZE, Span, Tally

# Shorter texts, such as "Great", are written anew for different products.
_DISTINCTIVE_BYTES = 50
_KINDS = np.array([kinds_of(halves / 2 - 1) for halves in range(203)])


def count_rows(batch: pa.RecordBatch, keys: Keys, text: pa.Array | None) -> Tally:
    """What the driver needs to decide the scale, the form of times and which files are copies."""
    value, time, other, flags = (batch[name].to_numpy() for name in ("value", "time", "other_time", "flags"))
    form = flags & rows.TIME_FLAGS
    forms = Counter({flag: int(np.count_nonzero(form == flag)) for flag in pc.unique(form).to_pylist()})
    values: Counter[tuple[float, int]] = Counter()
    for flag in forms:
        distinct, sizes = np.unique(value[form == flag] if len(forms) > 1 else value, return_counts=True)
        values.update(
            {(v, flag): n for v, n in zip(distinct[:MAX_VALUES].tolist(), sizes.tolist(), strict=False)}
        )
    item = fingerprint(batch["item_id"], b"")
    hashes, details = mix(item, time, value.view(np.uint32)), dict(keys)
    category = batch["category"]
    if category.null_count < len(category) and not flags[0] & rows.WEAK_CATEGORY:
        labels = np.append(fingerprint(category.dictionary, b""), np.uint64(0))
        details["category"] = labels[category.indices.fill_null(-1).to_numpy()]
    counts = Tally(
        values=values,
        forms=forms,
        highest=float(value.max(where=value < rows.THUMBS_UP, initial=-np.inf)),
        digest=int(hashes.sum()),
        details={role: total for role, column in details.items() if (total := int(hashes @ column))},
        sample=() if text is None else _sample(item, rows.review_keys(batch), time, text),
    )
    if unsure := any(flag & (rows.SWAPPABLE | rows.UNLIKELY) for flag in forms):
        sure = form & (rows.SWAPPABLE | rows.UNLIKELY) == 0
        value, other = value[sure], other[sure]
    return counts if unsure and not len(value) else _with_days(counts, value, other // rows.DAY)


def _with_days(counts: Tally, value: NDArray[np.float32], day: NDArray[np.int64]) -> Tally:
    """When each rating was in use. They are rounded to halves, and thumbs count as -1 and 100."""
    halves = (2 * value.clip(-1, 100) + 2.5).astype(np.intp)
    sizes = np.bincount(halves)
    first, last = np.full(len(sizes), day.max()), np.full(len(sizes), day.min())
    np.minimum.at(first, halves, day)
    np.maximum.at(last, halves, day)
    spans: dict[float, Span] = {
        at / 2 - 1: (int(first[at]), int(last[at]), int(sizes[at])) for at in np.flatnonzero(sizes).tolist()
    }
    days, shift = np.flatnonzero(np.bincount(day - day.min())) + day.min(), 0
    while np.count_nonzero(np.diff(days >> shift)) >= MAX_PERIODS:
        shift += 1
    start = int(days[0]) >> shift
    sizes = np.bincount(((day >> shift) - start) * 8 + _KINDS[halves])
    periods = {(start + at // 8, at % 8): int(sizes[at]) for at in np.flatnonzero(sizes).tolist()}
    return replace(counts, spans=spans, periods=Counter(periods), shift=shift)


def _sample(
    item: NDArray[np.uint64], key: NDArray[np.uint64], time: NDArray[np.int64], text: pa.Array
) -> tuple[tuple[int, int], ...]:
    """A sample by reviewer and time, which holds every copy of a review if it holds one."""
    eligible = np.flatnonzero((key != 0) & (pc.binary_length(text).to_numpy() >= _DISTINCTIVE_BYTES))
    rank = mix(key[eligible], time[eligible]) >> np.uint64(32)
    if not len(rank):
        return ()
    chosen = rank <= np.unique(rank)[:SAMPLE_SIZE][-1]
    review = rank[chosen] << np.uint64(16) | fingerprint(text.take(eligible[chosen]), b"") >> np.uint64(48)
    pairs = zip(review.tolist(), (item[eligible[chosen]] >> np.uint64(40)).tolist(), strict=True)
    return tuple(sorted(set(pairs))[:SAMPLE_SIZE])

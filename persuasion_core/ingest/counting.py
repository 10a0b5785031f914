"""The part of a tally that comes from the usable rows."""

from collections import Counter
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.hashing import fingerprint, mix
from persuasion_core.ingest import rows
from persuasion_core.ingest.keys import Keys
from persuasion_core.ingest.scale_changes import kinds_of
from persuasion_core.ingest.strings import as_bytes
from persuasion_core.ingest.tally import MAX_PERIODS, MAX_VALUES, SAMPLE_SIZE

# Shorter texts, such as "Great", are written anew for different products.
_DISTINCTIVE_BYTES = 50
_KINDS = np.array([kinds_of(halves / 2 - 1) for halves in range(203)])
_UNSURE = rows.SWAPPABLE | rows.UNLIKELY

Counted = dict[str, Any]  # fields of a `Tally`


def count_rows(table: pa.Table, keys: Keys, text: pa.Array | None, bounds: list[int]) -> list[Counted]:
    """For the rows between each two bounds, what decides the scale, the form of times and the copies."""
    if not len(table):
        return [{} for _ in bounds[1:]]
    (batch,) = table.to_batches()
    value, time, other, flags = (batch[name].to_numpy() for name in ("value", "time", "other_time", "flags"))
    item = fingerprint(batch["item_id"], b"")
    hashes, details = mix(item, time, value.view(np.uint32)), dict(keys)
    category = batch["category"]
    if category.null_count < len(category) and not flags[0] & rows.WEAK_CATEGORY:
        labels = np.append(fingerprint(category.dictionary, b""), np.uint64(0))
        details["category"] = labels[category.indices.fill_null(-1).to_numpy()]
    form, day, key = flags & rows.TIME_FLAGS, other // rows.DAY, rows.review_keys(batch)
    counted = []
    for start, stop in pairwise(bounds):
        here = slice(start, stop)
        counts = _ratings(value[here], form[here], day[here]) | {"digest": int(hashes[here].sum())}
        counts["details"] = {role: n for role, ids in details.items() if (n := int(hashes[here] @ ids[here]))}
        if text is not None:
            counts["sample"] = _sample(item[here], key[here], time[here], as_bytes(text[here]))
        counted.append(counts)
    return counted


def _ratings(value: NDArray[np.float32], form: NDArray[np.uint8], day: NDArray[np.int64]) -> Counted:
    forms = _sizes(form) if form.any() else +Counter({0: len(form)})
    values: dict[tuple[float, int], int] = {}
    for flag in forms:
        distinct, sizes = np.unique(value[form == flag] if len(forms) > 1 else value, return_counts=True)
        values |= {(v, flag): n for v, n in zip(distinct[:MAX_VALUES].tolist(), sizes.tolist(), strict=False)}
    counts = {"values": Counter(dict(sorted(values.items())[:MAX_VALUES])), "forms": forms}
    if any(flag & _UNSURE for flag in forms):
        day, dated = day[form & _UNSURE == 0], value[form & _UNSURE == 0]
    else:
        dated = value
    highest = float(value.max(where=value < rows.THUMBS_UP, initial=-np.inf))
    return counts | {"highest": highest} | (_days(dated, day) if len(day) else {})


def _days(value: NDArray[np.float32], day: NDArray[np.int64]) -> Counted:
    """When each rating was in use. They are rounded to halves, and thumbs count as -1 and 100."""
    halves, low, high = (2 * value.clip(-1, 100) + 2.5).astype(np.intp), int(day.min()), int(day.max())
    first, last = np.full(len(_KINDS), high), np.full(len(_KINDS), low)
    np.minimum.at(first, halves, day)
    np.maximum.at(last, halves, day)
    spans = {at / 2 - 1: (int(first[at]), int(last[at])) for at in _sizes(halves)}
    days, shift = np.flatnonzero(np.bincount(day - low) > 0) + low, 0
    while len(days) > MAX_PERIODS:
        days, shift = days >> 1, shift + 1
        days = days[np.append(True, days[1:] != days[:-1])]
    cells = _sizes(((day >> shift) - (low >> shift)) * 8 + _KINDS[halves])
    periods = Counter({((low >> shift) + at // 8, at % 8): size for at, size in cells.items()})
    return {"spans": spans, "periods": periods, "shift": shift}


def _sizes(numbers: NDArray[np.integer]) -> Counter[int]:
    sizes = np.bincount(numbers)
    found = np.flatnonzero(sizes > 0)
    return Counter(dict(zip(found.tolist(), sizes[found].tolist(), strict=True)))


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

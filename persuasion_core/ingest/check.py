"""The row checks: fields in, usable rows and counted rejects out. Every format comes through here."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows, strings
from persuasion_core.ingest.counting import count_rows
from persuasion_core.ingest.fields import Fields, whole_fields
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.keys import Keys, read_keys
from persuasion_core.ingest.ratings import read_ratings
from persuasion_core.ingest.rows import NO_TIME, Parsed, Records
from persuasion_core.ingest.source import Layout, Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import read_times

MAX_ID_BYTES = 1000
MAX_LABEL_CHARACTERS = 300

_NO_ITEM = ("", "null", "nan", "n/a", "#n/a", "<na>", "\\n")

Fault = tuple[str, NDArray[np.bool_], pa.Array | None]  # the reason, the rows, and the values to show


def check(source: Source, records: Records, salt: bytes) -> Parsed:
    """Keep each record, or count it as a reject with the first reason that applies."""
    layout, fields = source.layout, whole_fields(source, records.fields)
    item, keys = fields["item"], read_keys(fields, salt)
    faults = [
        *_unwanted(layout, fields),
        ("no item id", strings.among(item, _NO_ITEM), None),
        ("item id too long", pc.binary_length(item).to_numpy() > MAX_ID_BYTES, item),
    ]
    columns = (
        _rating_rows(layout, fields, faults, keys) if source.role == "ratings" else _item_rows(len(item))
    )
    keep, rejects = _refuse(faults, records.refused)
    # An item keeps its ratings, and its difference from others, whatever bytes its id holds.
    ids, garbled = strings.decoded(item, "utf-8", "backslashreplace")
    table = pa.table({"item_id": ids} | columns)
    # Labels are encoded after the filter, or their dictionaries would keep the text of refused rows.
    texts = {role: strings.as_bytes(fields[role]) for role in ("category", "title", "text") if role in fields}
    if not keep.all():
        table, texts = table.filter(keep), {role: values.filter(keep) for role, values in texts.items()}
        keys = {role: values[keep] for role, values in keys.items()}
    signs = Counter(
        garbled=garbled, first_id=pc.equal(fields["review_id"], b"1").true_count if "review_id" in keys else 0
    )
    for role in ("category", "title"):
        written = None if role in layout.ignored else texts.get(role)
        labels = _labels(written, len(table), FORMATS[layout.declaration].encoding, signs)
        table = table.append_column(role, labels)
    counts = Tally(
        records=len(item) + len(records.refused),
        rejected=Counter({reason: len(values) for reason, values in rejects.items()}),
        examples={reason: pc.min(values).as_py() for reason, values in rejects.items()},
        signs=+signs,
    )
    if source.role == "ratings" and table.num_rows:
        counts += count_rows(table.to_batches()[0], keys, texts.get("text"))
    parts = [
        pa.table([pa.repeat(r, len(values)), values], schema=rows.REJECTS) for r, values in rejects.items()
    ]
    return Parsed(table, pa.concat_tables(parts) if parts else rows.NO_REJECTS, counts)


def _unwanted(layout: Layout, fields: Fields) -> list[Fault]:
    """The rows that `input.only` and `input.exclude` leave out."""
    faults: list[Fault] = []
    if "only" in fields:
        values = fields["only"].dictionary_encode()
        wanted = [
            value.decode(errors="replace").casefold() in layout.only
            for value in values.dictionary.to_pylist()
        ]
        faults.append((rows.NOT_ONLY, ~np.array(wanted, bool)[values.indices.to_numpy()], None))
    if listed := [
        pc.is_in(fields[role], ids).to_numpy(zero_copy_only=False)
        for role, ids in layout.excluded.items()
        if role in fields
    ]:
        faults.append((rows.EXCLUDED, np.any(listed, axis=0), None))
    return faults


def _item_rows(count: int) -> dict[str, NDArray]:
    empty = {field.name: np.zeros(count, field.type.to_pandas_dtype()) for field in list(rows.ROWS)[1:-2]}
    return empty | {"flags": np.full(count, rows.METADATA, np.uint8)}


def _rating_rows(layout: Layout, fields: Fields, faults: list[Fault], keys: Keys) -> dict[str, NDArray]:
    value = read_ratings(fields["rating"], FORMATS[layout.declaration].unrated)
    time, other, flags = read_times(fields["time"], layout.time_format)
    faults += [
        (rows.UNRATED, np.isnan(value), None),
        ("rating not a number", np.isinf(value), fields["rating"]),
    ]
    if (timeless := time == NO_TIME).any():
        missing = strings.among(strings.as_bytes(fields["time"]), (*strings.MISSING, "nat"))
        faults += [("no time", missing, None), ("time not understood", timeless, fields["time"])]
    version, nobody = time, np.zeros(len(value), np.uint64)
    if "version" in fields:
        edited = read_times(fields["version"], layout.time_format)
        takes_other = edited.flags & (rows.CODED | rows.SWAPPABLE * layout.versions_day_first) > 0
        version = np.where(
            edited.flags & rows.UNLIKELY, time, np.where(takes_other, edited.other, edited.time)
        )
    return {
        "value": value,
        "time": time,
        "other_time": other,
        "flags": flags | np.uint8(rows.WEAK_CATEGORY * layout.weak_category),
        "reviewer": keys.get("user", nobody),
        "review": keys.get("review_id", nobody),
        "version": version,
    }


def _labels(values: pa.Array | None, count: int, encoding: str, signs: Counter[str]) -> pa.Array:
    """Categories or titles. A bad byte in one costs no rating."""
    if values is None:
        return pa.nulls(count, rows.LABEL)
    values, garbled = strings.decoded(values, encoding, "replace")
    signs["garbled"] += garbled if encoding == "utf-8" else 0
    encoded = values.dictionary_encode()
    missing, which = strings.among(encoded.dictionary, strings.MISSING), encoded.indices.to_numpy()
    # An accent may be a character of its own, as macOS writes it. Cutting too can make two labels equal.
    composed = pc.utf8_normalize(encoded.dictionary, "NFC")
    distinct = pc.utf8_slice_codeunits(composed, 0, MAX_LABEL_CHARACTERS).dictionary_encode()
    indices = pa.array(distinct.indices.to_numpy()[which], mask=missing[which] if missing.any() else None)
    return pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)


def _refuse(
    faults: list[Fault], refused: list[tuple[str, str]]
) -> tuple[NDArray[np.bool_], dict[str, pa.Array]]:
    """The rows to keep, and the values of the other records by reason."""
    keep = np.ones(len(faults[0][1]), bool)
    rejects = {r: pa.array([value for reason, value in refused if reason == r]) for r in dict(refused)}
    for reason, faulty, values in faults:
        faulty = faulty & keep
        if count := np.count_nonzero(faulty):
            keep &= ~faulty
            rejects[reason] = pa.repeat("", count)
            if values is not None:
                encoded = strings.as_bytes(strings.plain(values).filter(faulty)).dictionary_encode()
                shown = pa.array(map(strings.shown, encoded.dictionary.to_pylist()))
                rejects[reason] = shown.take(encoded.indices)
    return keep, rejects

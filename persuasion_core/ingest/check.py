"""The row checks: fields in, usable rows and counted rejects out. Every format comes through here."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.ingest import rows, strings
from persuasion_core.ingest.counting import count_rows
from persuasion_core.ingest.dates import NO_TIME, ShortDates, read_day_first
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.keys import Keys, read_keys
from persuasion_core.ingest.ratings import read_ratings
from persuasion_core.ingest.rows import Parsed, Records
from persuasion_core.ingest.source import Source
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import read_times

MAX_ID_BYTES = 1000
MAX_LABEL_CHARACTERS = 300

_NO_ITEM = ("", "null", "nan", "n/a", "#n/a", "<na>", "\\n")

Fault = tuple[str, NDArray[np.bool_], pa.Array | None]  # the reason, the rows, and the values to show


def check(source: Source, records: Records, salt: bytes) -> Parsed:
    """Keep each record, or count it as a reject with the first reason that applies."""
    layout, declared = source.layout, FORMATS[source.layout.declaration]
    count = len(next(iter(records.fields.values())))
    fields = {
        role: pa.repeat(value.encode(errors="replace"), count) for role, value in layout.constants.items()
    }
    fields |= declared.tidy(records.fields) if declared.tidy else records.fields
    item = strings.as_bytes(fields["item"])
    if layout.decimal_ids:
        item = pc.if_else(pc.ends_with(item, ".0"), pc.binary_slice(item, 0, -2), item)
    faults: list[Fault] = [
        ("no item id", strings.among(item, _NO_ITEM), None),
        ("item id too long", pc.binary_length(item).to_numpy() > MAX_ID_BYTES, item),
        ("item id in another encoding", strings.undecodable(item), item),
    ]
    columns = {"item_id": item.view(pa.string())}
    keys = read_keys(source, fields, salt)
    seen: ShortDates = set()
    columns |= (
        _item_rows(count) if source.role == "metadata" else _rating_rows(source, fields, faults, keys, seen)
    )
    keep, rejects = _refuse(faults, records.refused)
    table = pa.table(columns)
    # Labels are encoded after the filter, or their dictionaries would keep the text of refused rows.
    texts = {role: strings.as_bytes(fields[role]) for role in ("category", "title", "text") if role in fields}
    if not keep.all():
        table, texts = table.filter(keep), {role: values.filter(keep) for role, values in texts.items()}
        keys = {role: values[keep] for role, values in keys.items()}
    signs: Counter[str] = Counter()
    for role in ("category", "title"):
        written = None if role in layout.ignored else texts.get(role)
        table = table.append_column(role, _labels(written, len(table), declared.encoding, signs))
    counts = Tally(
        records=count + len(records.refused),
        rejected=Counter({reason: len(values) for reason, values in rejects.items()}),
        examples={reason: pc.min(values).as_py() for reason, values in rejects.items()},
        signs=+signs,
        short_dates=tuple(sorted(seen)),
    )
    if source.role == "ratings" and table.num_rows:
        counts = count_rows(source, table.to_batches()[0], keys, texts.get("text"), counts)
    parts = [
        pa.table([pa.repeat(r, len(values)), values], schema=rows.REJECTS) for r, values in rejects.items()
    ]
    return Parsed(table, pa.concat_tables(parts) if parts else rows.REJECTS.empty_table(), counts)


def _item_rows(count: int) -> dict[str, NDArray]:
    return {
        "value": np.zeros(count, np.float32),
        "time": np.zeros(count, np.int64),
        "flags": np.full(count, rows.METADATA, np.uint8),
        "reviewer": np.zeros(count, np.uint64),
        "review": np.zeros(count, np.uint64),
        "version": np.zeros(count, np.int64),
    }


def _rating_rows(
    source: Source, fields: dict[str, pa.Array], faults: list[Fault], keys: Keys, seen: ShortDates
) -> dict[str, NDArray]:
    layout = source.layout
    distinct, which = read_ratings(fields["rating"], FORMATS[layout.declaration].unrated)
    value = distinct[which]
    if "clock" in fields:
        parts = (strings.as_bytes(fields[role]) for role in ("time", "clock"))
        fields = fields | {"time": pc.binary_join_element_wise(*parts, b" ")}
    time, flags = read_times(fields["time"], layout.small_times, seen)
    timeless = time == NO_TIME
    faults += [
        (rows.UNRATED, np.isnan(value), None),
        ("rating not a number", np.isinf(value), fields["rating"]),
    ]
    if timeless.any():
        missing = strings.among(strings.as_bytes(fields["time"]), (*strings.MISSING, "nat"))
        faults += [("no time", missing, None), ("time not understood", timeless, fields["time"])]
    version, nobody = time, np.zeros(len(value), np.uint64)
    if "version" in fields:
        edited, order = read_times(fields["version"], layout.small_times)
        known = edited != NO_TIME
        version = np.where(known, read_day_first(edited, order, known & layout.versions_day_first), time)
    if layout.weak_category:
        flags = flags | np.uint8(rows.WEAK_CATEGORY)
    ids = {"reviewer": keys.get("user", nobody), "review": keys.get("review_id", nobody)}
    return {"value": value, "time": time, "flags": flags, **ids, "version": version}


def _labels(values: pa.Array | None, count: int, encoding: str, signs: Counter[str]) -> pa.Array:
    """Categories or titles. A bad byte in one costs no rating."""
    if values is None:
        return pa.nulls(count, rows.LABEL)
    encoded = values.dictionary_encode()
    labels, which = encoded.dictionary, encoded.indices.to_numpy()
    garbled = strings.undecodable(labels)
    if garbled.any():
        signs["garbled labels"] += int(garbled[which].sum()) if encoding == "utf-8" else 0
        mended = [label.decode(encoding, "replace") for label in labels.filter(garbled).to_pylist()]
        labels = pc.replace_with_mask(labels, pa.array(garbled), pa.array(mended, pa.binary()))
    missing = strings.among(labels, strings.MISSING)
    # An accent may be a character of its own, as macOS writes it. Cutting too can make two labels equal.
    composed = pc.utf8_normalize(labels.view(pa.string()), "NFC")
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

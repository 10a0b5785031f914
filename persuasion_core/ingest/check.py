"""The row checks: fields in, usable rows and counted rejects out. Every format comes through here."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest import rows, strings
from persuasion_core.ingest.counting import count_rows
from persuasion_core.ingest.fields import Fields, whole_fields
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.keys import Keys, read_keys
from persuasion_core.ingest.ratings import read_ratings
from persuasion_core.ingest.rows import NO_TIME, Block, Parsed
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.ingest.source import Layout
from persuasion_core.ingest.tally import Tally
from persuasion_core.ingest.times import read_times

MAX_ID_BYTES = 1000
MAX_LABEL_CHARACTERS = 300

_NO_ITEM = ("", "null", "nan", "n/a", "#n/a", "<na>", "\\n")

Fault = tuple[str, NDArray[np.bool_], pa.Array | None]  # the reason, the rows, and the values to show


def check(blocks: Sequence[Block], salt: bytes) -> Parsed:
    """Keep each record, or count it as a reject with the first reason that applies.

    The blocks are of sources that differ only in their paths.
    """
    _, source, records = blocks[0]
    if not records.fields:
        tallies = [(block.origin, Tally(needs_whole_file=block.records.cut_badly)) for block in blocks]
        return Parsed(rows.ROWS.empty_table(), rows.REJECTS.empty_table(), tallies)
    try:
        return _checked(blocks, salt)
    except InputError:
        for block in blocks if len(blocks) > 1 else ():  # to name the file at fault
            check([block], salt)
        raise
    except pa.ArrowNotImplementedError:
        types = ", ".join(f"{role}: {values.type}" for role, values in records.fields.items())
        raise InputError(
            f"{source.name}: a column has a type that cannot be read ({types}). "
            f"Convert it to text, a number or a timestamp. {NO_SETTING}"
        ) from None


def _checked(blocks: Sequence[Block], salt: bytes) -> Parsed:
    layout, is_rated = blocks[0].source.layout, blocks[0].source.role == "ratings"
    owner = np.repeat(np.arange(len(blocks)), [block.records.rows for block in blocks])
    fields = whole_fields(blocks, owner)
    item, keys = fields["item"], read_keys(fields, salt)
    faults = [
        *_unwanted(layout, fields),
        ("no item id", strings.among(item, _NO_ITEM), None),
        ("item id too long", pc.binary_length(item).to_numpy() > MAX_ID_BYTES, item),
    ]
    columns = _rating_rows(layout, fields, faults, keys) if is_rated else _item_rows(len(item))
    keep, rejects = _refuse(faults, owner, blocks)
    # An item keeps its ratings, and its difference from others, whatever bytes its id holds.
    ids, garbled = strings.decoded(item, "utf-8", "backslashreplace")
    table = pa.table({"item_id": ids} | columns)
    # Labels are encoded after the filter, or their dictionaries would keep the text of refused rows.
    texts = {role: fields[role] for role in ("category", "title", "text", "review_id") if role in fields}
    if not keep.all():
        table, texts = table.filter(keep), {role: values.filter(keep) for role, values in texts.items()}
        keys, owner, garbled = (
            {role: values[keep] for role, values in keys.items()},
            owner[keep],
            garbled[keep],
        )
    for role in ("category", "title"):
        labels, bad = _labels(None if role in layout.ignored else texts.get(role), len(table), layout)
        table, garbled = table.append_column(role, labels), garbled | bad
    signs = {"garbled": garbled}
    if "review_id" in texts:
        signs["first_id"] = pc.equal(texts["review_id"], b"1").to_numpy(zero_copy_only=False)
    bounds = np.searchsorted(owner, range(len(blocks) + 1)).tolist()
    counted = count_rows(table, keys, texts.get("text"), bounds) if is_rated else [{}] * len(blocks)
    tallies = [
        Tally(records=block.records.rows + len(block.records.refused), **counts)
        for block, counts in zip(blocks, counted, strict=True)
    ]
    for name, shown in signs.items():
        for at, size in Counter(owner[shown].tolist()).items():
            tallies[at].signs[name] = size
    for reason, value, at, size in _distinct(rejects):
        tallies[at].rejected[reason] += size
        tallies[at].examples.setdefault(reason, value)
    origins = np.array([block.origin for block in blocks])
    return Parsed(
        table.append_column("origin", pa.array(origins[owner])),
        rejects.set_column(2, "origin", pa.array(origins[rejects["origin"].to_numpy()])),
        list(zip(origins.tolist(), tallies, strict=True)),
    )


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


def _labels(values: pa.Array | None, count: int, layout: Layout) -> tuple[pa.Array, NDArray[np.bool_]]:
    """Categories or titles, and which of them had a bad byte. That costs no rating."""
    if values is None:
        return pa.nulls(count, rows.LABEL), np.zeros(count, bool)
    encoding = FORMATS[layout.declaration].encoding
    values, garbled = strings.decoded(values, encoding, "replace")
    encoded = values.dictionary_encode()
    missing, which = strings.among(encoded.dictionary, strings.MISSING), encoded.indices.to_numpy()
    # An accent may be a character of its own, as macOS writes it. Cutting too can make two labels equal.
    composed = pc.utf8_normalize(encoded.dictionary, "NFC")
    distinct = pc.utf8_slice_codeunits(composed, 0, MAX_LABEL_CHARACTERS).dictionary_encode()
    indices = pa.array(distinct.indices.to_numpy()[which], mask=missing[which] if missing.any() else None)
    labels = pa.DictionaryArray.from_arrays(indices, distinct.dictionary, safe=False)
    return labels, garbled & (encoding == "utf-8")


def _refuse(
    faults: list[Fault], owner: NDArray[np.intp], blocks: Sequence[Block]
) -> tuple[NDArray[np.bool_], pa.Table]:
    """The rows to keep, and REJECTS for the other records, with their block's place as their origin."""
    keep = np.ones(len(owner), bool)
    uncut = [(*refusal, at) for at, block in enumerate(blocks) for refusal in block.records.refused]
    parts = [pa.table(list(zip(*uncut, strict=True)) or [()] * 3, schema=rows.REJECTS)]
    for reason, faulty, values in faults:
        faulty = faulty & keep
        if count := np.count_nonzero(faulty):
            keep &= ~faulty
            shown = pa.repeat("", count)
            if values is not None:
                encoded = strings.as_bytes(strings.plain(values).filter(faulty)).dictionary_encode()
                shown = pa.array(map(strings.shown, encoded.dictionary.to_pylist())).take(encoded.indices)
            parts.append(pa.table([pa.repeat(reason, count), shown, owner[faulty]], schema=rows.REJECTS))
    return keep, pa.concat_tables(parts)


def _distinct(rejects: pa.Table) -> list[tuple[str, str, int, int]]:
    """Each reason, value and origin, with its number of rows."""
    if not len(rejects):
        return []
    sizes = rejects.group_by(rejects.column_names, use_threads=False).aggregate([([], "count_all")])
    return sorted(tuple(row.values()) for row in sizes.to_pylist())

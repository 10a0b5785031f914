"""Text with one object on each line (JSON, or Python literals), or one field on each line, into fields."""

import ast
import json
import re
import warnings
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as arrow_json
from numpy.typing import NDArray

from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.rows import Records
from persuasion_core.ingest.source import Column, Source
from persuasion_core.ingest.strings import as_bytes

_JSON_TYPES = {
    "text": pa.string(),
    "int": pa.int64(),
    "float": pa.float64(),
    "bool": pa.bool_(),
    "list": pa.list_(pa.string()),
    "lists": pa.list_(pa.list_(pa.string())),
}
# Arrow refuses a whole block for one odd line, so the block is retried in pieces of this many lines.
_PIECE = 128
_DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_constant=lambda name: None)


def split_json(source: Source, data: bytes, last: bool) -> Records:
    """Arrow parses the lines. Python takes over around a line that is damaged or of other types."""
    bounds = _line_bounds(data)
    columns = list(dict.fromkeys(source.layout.columns.values()))
    refused: list[tuple[str, str]] = []
    arrays = _with_arrow(data, bounds, columns)
    if arrays is None:
        pieces = []
        for first in range(0, len(bounds) - 1, _PIECE):
            piece = bounds[first : first + _PIECE + 1]
            pieces.append(
                _with_arrow(data, piece, columns)
                or _with_python(data[piece[0] : piece[-1]], columns, refused)
            )
        arrays = [pa.concat_arrays([as_bytes(part) for part in parts]) for parts in zip(*pieces, strict=True)]
    fields = {role: arrays[columns.index(column)] for role, column in source.layout.columns.items()}
    return Records(fields, refused, len(data), int(np.diff(bounds).max()))


def split_literals(source: Source, data: bytes, last: bool) -> Records:
    """Python dictionaries, as in Amazon's metadata of 2014. A list gives its first element."""
    bounds = _line_bounds(data)
    lines = as_bytes(_lines(data, bounds))
    lines = lines.filter(pc.not_equal(lines, b""))
    whole = pc.and_(pc.starts_with(lines, "{"), pc.ends_with(lines, "}"))
    refused = [("not a whole object", "")] * whole.false_count
    lines = lines.filter(whole)
    value = r"""(?:u?'(?P<a>(?:[^'\\]|\\.)*)'|u?"(?P<b>(?:[^"\\]|\\.)*)"|(?P<c>[-\d.]+))"""
    fields = {}
    for role, column in source.layout.columns.items():
        parts = pc.extract_regex(lines, rf"'{re.escape(column.name)}': \[*{value}").flatten()
        values = pc.binary_join_element_wise(*parts, b"").fill_null(b"")
        escaped = pc.match_substring(values, "\\")
        plain = [_unescaped(text) for text in values.filter(escaped).to_pylist()]
        fields[role] = pc.replace_with_mask(values, escaped, pa.array(plain, pa.binary()))
    return Records(fields, refused, len(data), int(np.diff(bounds).max()))


def split_blocks(source: Source, data: bytes, last: bool) -> Records:
    """Lines that begin with a key. Keys come in a fixed order, so a step back begins a record."""
    keys = FORMATS[source.layout.declaration].keys
    bounds = _line_bounds(data)
    lines = _lines(data, bounds)
    ranks = np.full(len(lines), -1, np.int8)
    for rank, key in enumerate(keys):
        ranks[pc.starts_with(lines, key).to_numpy(zero_copy_only=False)] = rank
    keyed = np.flatnonzero(ranks >= 0)
    ranks = ranks[keyed]
    begins = np.diff(ranks, prepend=len(keys)) <= 0
    starts = np.append(bounds[keyed[begins]], len(data))
    count = len(starts) - 1 if last else max(len(starts) - 2, 0)
    record = np.cumsum(begins) - 1
    fields = {}
    for role, column in source.layout.columns.items():
        here = (ranks == column.position) & (record < count)
        line = np.full(count, -1)
        line[record[here]] = keyed[here]
        values = lines.take(pa.array(line, mask=line < 0))
        fields[role] = pc.binary_replace_slice(values, 0, len(column.name), b"")
    # Text in which no key is left at all must not vanish uncounted.
    if last and not count and data.strip():
        return Records(fields, [("not a record", "")], len(data), len(data))
    consumed = int(starts[count]) if len(keyed) or last else 0
    return Records(fields, [], consumed, int(np.diff(starts).max(initial=0)))


def _line_bounds(data: bytes) -> NDArray[np.int32]:
    ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    return np.concatenate([[0], ends + 1]).astype(np.int32)


def _lines(data: bytes, bounds: NDArray[np.int32]) -> pa.Array:
    return pa.Array.from_buffers(
        pa.binary(), len(bounds) - 1, [None, pa.py_buffer(bounds), pa.py_buffer(data)]
    )


def _with_arrow(data: bytes, bounds: NDArray[np.int32], columns: list[Column]) -> list[pa.Array] | None:
    """None unless each line that is not empty is one object, with values of the expected types."""
    first_bytes = np.frombuffer(data, np.uint8)[bounds[:-1]]
    objects = np.count_nonzero(first_bytes == ord("{"))
    if not objects or objects + np.count_nonzero(np.diff(bounds)[first_bytes <= 13] <= 2) < len(first_bytes):
        return None
    text = pa.py_buffer(data)[int(bounds[0]) : int(bounds[-1])]
    reading = arrow_json.ReadOptions(use_threads=False, block_size=len(text) + 1)
    schema = pa.schema(_nested({column.path: _JSON_TYPES[column.json_type] for column in columns}))
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    try:
        table = arrow_json.read_json(pa.BufferReader(text), reading, parsing)
    except pa.ArrowException:
        return None
    if table.num_rows != objects:
        return None
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return [table[column.name].combine_chunks() for column in columns]


def _nested(types: dict[tuple[str, ...], pa.DataType]) -> dict[str, pa.DataType]:
    fields = {path[0]: kind for path, kind in types.items()}
    for key in {path[0] for path in types if len(path) > 1}:
        fields[key] = pa.struct(_nested({path[1:]: kind for path, kind in types.items() if path[0] == key}))
    return fields


def _with_python(data: bytes, columns: list[Column], refused: list[tuple[str, str]]) -> list[pa.Array]:
    records = []
    for line in data.decode(errors="surrogateescape").split("\n"):
        if line := line.strip(" \t\r\0\x1a\ufeff"):
            try:
                record = _DECODER.decode(line)
            except (ValueError, RecursionError):
                record = None
            if isinstance(record, dict):
                records.append(record)
            else:
                refused.append(("not a JSON object", f"(line of {len(line)} characters)"))
    return [pa.array([_text(record, column.path) for record in records], pa.binary()) for column in columns]


def _text(value: Any, path: tuple[str, ...]) -> bytes:
    """A value in a JSON object, as `as_bytes` would give it."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    while isinstance(value, list):
        value = value[0] if value else None
    if value is None or isinstance(value, dict):
        return b""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return (str(value).lower() if isinstance(value, bool) else str(value)).encode(errors="surrogatepass")


def _unescaped(text: bytes) -> bytes:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(f"'''{text.decode()} '''").encode()
    except (ValueError, SyntaxError):
        return text

"""Text that is not a table into fields: JSON, Python literals, and blocks of lines."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from operator import getitem
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json as arrow_json
from numpy.typing import NDArray

from persuasion_core.ingest.fields import Fields
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.rows import Records
from persuasion_core.ingest.source import Column, Source
from persuasion_core.ingest.strings import as_bytes

_JSON_TYPES = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "list": pa.list_(pa.string())}
_JSON_TYPES["lists"] = pa.list_(_JSON_TYPES["list"])
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda name: None)


def split_json(source: Source, data: bytes, last: bool) -> Records:
    """Arrow refuses a whole block for one line that is damaged or of other types. Python then reads it."""
    bounds = _line_bounds(data)
    if fields := _with_arrow(data, bounds, source.layout.columns):
        return Records(fields, [], len(data), int(np.diff(bounds).max()))
    lines = (line.strip(" \t\r\0\x1a\ufeff") for line in data.decode(errors="surrogateescape").split("\n"))
    return Records(
        *_from_objects(source, map(_decoded, filter(None, lines))), len(data), int(np.diff(bounds).max())
    )


def split_document(source: Source, data: bytes, last: bool) -> Records:
    """A JSON document is cut only when it is whole."""
    if not last:
        return Records({}, [])
    array = reduce(getitem, source.dialect.array, _decoded(data.decode(errors="surrogateescape")))
    return Records(*_from_objects(source, array), len(data))


def split_sections(source: Source, data: bytes, last: bool) -> Records:
    """The Netflix Prize's files: a line such as `7:` names the film that the lines below it rate."""
    bounds = _line_bounds(data)
    lines = as_bytes(_lines(data, bounds))
    opens = pc.ends_with(lines, ":")
    end = len(lines) if last else int(np.flatnonzero(opens).max(initial=0))
    films = pc.fill_null_forward(pc.if_else(opens, pc.binary_slice(lines, 0, -1), None))
    rated = pc.and_not(pc.not_equal(lines, b""), opens)[:end]
    parts = pc.extract_regex(lines[:end].filter(rated), "^(?P<a>[^,]*),(?P<b>[^,]*),(?P<c>[^,]*)$")
    values = [column.filter(parts.is_valid()) for column in (films[:end].filter(rated), *parts.flatten())]
    fields = {role: values[column.position] for role, column in source.layout.columns.items()}
    return Records(fields, [("wrong number of fields", "")] * parts.null_count, int(bounds[end]))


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


def _with_arrow(data: bytes, bounds: NDArray[np.int32], columns: dict[str, Column]) -> Fields | None:
    """None unless each line that is not empty is one object, with values of the expected types."""
    first_bytes = np.frombuffer(data, np.uint8)[bounds[:-1]]
    objects = np.count_nonzero(first_bytes == ord("{"))
    if not objects or objects + np.count_nonzero(np.diff(bounds)[first_bytes <= 13] <= 2) < len(first_bytes):
        return None
    reading = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
    schema = pa.schema(_nested({c.path: _JSON_TYPES.get(c.json_type, pa.string()) for c in columns.values()}))
    parsing = arrow_json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore")
    try:
        table = arrow_json.read_json(pa.BufferReader(data), reading, parsing)
    except pa.ArrowException:
        return None
    if table.num_rows != objects:
        return None
    while any(pa.types.is_struct(kind) for kind in table.schema.types):
        table = table.flatten()
    return {role: table[column.name].combine_chunks() for role, column in columns.items()}


def _nested(types: dict[tuple[str, ...], pa.DataType]) -> dict[str, pa.DataType]:
    fields = {path[0]: kind for path, kind in types.items()}
    for key in {path[0] for path in types if len(path) > 1}:
        fields[key] = pa.struct(_nested({path[1:]: kind for path, kind in types.items() if path[0] == key}))
    return fields


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return _DECODER.decode(text)


def _from_objects(source: Source, values: Iterable[Any]) -> tuple[Fields, list[tuple[str, str]]]:
    objects = [value if isinstance(value, dict) else None for value in values]
    fields = {
        role: pa.array([_text(record, column.path) for record in objects if record is not None], pa.binary())
        for role, column in source.layout.columns.items()
    }
    return fields, [("not a JSON object", "")] * objects.count(None)


def _text(value: Any, path: tuple[str, ...]) -> bytes:
    """A value in a JSON object, as a CSV file would hold it."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    if value is None or isinstance(value, dict):
        return b""
    return (str(value).lower() if isinstance(value, bool) else str(value)).encode(errors="surrogatepass")


def _unescaped(text: bytes) -> bytes:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(f"'''{text.decode()} '''").encode()
    except ValueError, SyntaxError:
        return text

"""Columns of any Arrow type as bytes, which are decoded only where the text is kept."""

import re
from functools import cache
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# How exports spell a missing value.
MISSING = ("", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "\\n", "-")

_NO_BREAK_SPACE = "\xa0".encode()
# A long number as a spreadsheet or a float holds it, without its last digits.
_ROUNDED = r"^-?(\d([.,]\d+)?[eE]\+(1[1-9]|[2-9]\d)|\d\.\d+E(1[6-9]|[2-9]\d)|(9\d|\d{3})\d{14,}\.0)$"
# A small number, or digits in the form of a date. Anything else could be a name or an id.
_PUBLIC = re.compile(rb"[-+]?\d{0,4}([.,]\d{1,2})?|\d{1,4}([-/.]\d\d?)[-/.](\d\d|\d{4})([T ][\d:.]+Z?)?")


class RoundedError(ValueError):
    """Ids were saved as floats that are too short to tell them apart."""


def plain(values: pa.Array) -> pa.Array:
    """Undo dictionary, extension and view types. Sixteen bytes are a UUID."""
    if pa.types.is_dictionary(values.type):
        return plain(values.dictionary_decode())
    if isinstance(values, pa.ExtensionArray):
        return plain(values.storage)
    if pa.types.is_string_view(values.type) or pa.types.is_binary_view(values.type):
        return values.cast(pa.binary())
    if values.type == pa.binary(16):
        return pa.array([value and str(UUID(bytes=value)) for value in values.to_pylist()], pa.string())
    return values


def as_bytes(values: pa.Array) -> pa.Array:
    """Each value's text without surrounding spaces, and empty where it is missing."""
    values = plain(values)
    if pa.types.is_floating(values.type):
        # pandas turns whole-number ids into floats as soon as one is missing.
        values = values.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**53))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        values = pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))
    elif "binary" not in str(values.type):
        values = values.cast(pa.string())
    values = values.cast(pa.binary())
    if values.null_count:
        values = values.fill_null(b"")
    if _content(values)[1].min(initial=255) > ord(" "):
        return values
    return pc.ascii_trim_whitespace(values.view(pa.string())).view(pa.binary())


def as_ids(values: pa.Array) -> pa.Array:
    """As `as_bytes`, with 7003.0 as 7003 and plain spaces. Raises `RoundedError` for 1.23E+12."""
    if values.type == pa.float32() and (pc.max(pc.abs(values)).as_py() or 0) >= 2**24:
        raise RoundedError("ids were rounded to numbers like 1.23E+12")
    ids = as_bytes(values)
    content = _content(ids)[1].tobytes()  # searched far faster than the rows
    if _NO_BREAK_SPACE in content:
        ids = as_bytes(pc.replace_substring(ids, _NO_BREAK_SPACE, b" "))
    if b"." not in content and b"+" not in content:
        return ids
    if pc.match_substring_regex(ids, _ROUNDED).true_count:
        raise RoundedError("ids were rounded to numbers like 1.23E+12")
    whole = pc.match_substring_regex(ids, r"^-?\d+\.0$")
    return pc.if_else(whole, pc.binary_slice(ids, 0, -2), ids) if whole.true_count else ids


def first_listed(values: pa.Array) -> pa.Array:
    """As `as_bytes`, with the first element of each list, or of each text such as `['Tea', 'Green']`."""
    values = plain(values)
    if isinstance(values, pa.ListArray | pa.LargeListArray):
        filled = pc.greater(pc.list_value_length(values), 0)
        return first_listed(values.values.take(pc.if_else(filled, values.offsets[:-1], None)))
    values = as_bytes(values)
    if not pc.starts_with(values, "[").true_count:
        return values
    parts = pc.extract_regex(values, r"""^[\[ ]+(?:u?'(?P<a>[^']*)'.*|u?"(?P<b>[^"]*)".*|\]*)\]$""")
    return pc.coalesce(pc.binary_join_element_wise(*parts.flatten(), b""), values)


def first_filled(*choices: pa.Array) -> pa.Array:
    """In each row, the first of these values that is not missing."""
    result = choices[-1]
    for choice in choices[-2::-1]:
        result = pc.if_else(among(choice, MISSING), result, choice)
    return result


def among(values: pa.Array, words: tuple[str, ...]) -> NDArray[np.bool_]:
    """Which values are one of these lower-case words, in any letter case."""
    bounds, content = _content(values)
    lengths = np.diff(bounds)
    last = np.append(content, np.uint8(0)).take(bounds[1:] - 1) | 32
    # Few values have both the length and the last letter of a word.
    found = _endings(words).take(np.minimum(lengths, 255) << 8 | last)
    if found.any():
        lower = pc.ascii_lower(values.filter(found).view(pa.string()))
        found[found] = pc.is_in(lower, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)
    return found


def decoded(values: pa.Array, encoding: str, errors: str) -> tuple[pa.Array, NDArray[np.bool_]]:
    """The values as text, and which of them were not UTF-8 and so were read in this encoding."""
    if _content(values)[1].max(initial=0) < 128:
        return values.view(pa.string()), np.zeros(len(values), bool)
    encoded = values.dictionary_encode()
    written, which = encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
    bad = [value.decode(errors="replace").encode() != value for value in written]
    texts = [value.decode(encoding if b else "utf-8", errors) for value, b in zip(written, bad, strict=True)]
    return pa.array(texts, pa.string()).take(which), np.array(bad, bool)[which]


def shown(value: bytes) -> str:
    """A refused value, fit to publish. In a shifted row it could be a review's text or a user's name."""
    return value.decode() if len(value) < 40 and _PUBLIC.fullmatch(value) else f"(text of {len(value)} bytes)"


def _content(values: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.uint8]]:
    """Where each value begins, and the bytes of all."""
    if not len(values):
        return np.zeros(1, np.int32), np.zeros(0, np.uint8)
    _, offsets, data = values.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(values) + 1, 4 * values.offset)
    return bounds - bounds[0], np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]]


@cache
def _endings(words: tuple[str, ...]) -> NDArray[np.bool_]:
    table = np.zeros((256, 256), bool)
    for word in map(str.encode, words):
        table[min(len(word), 255), word[-1] | 32 if word else slice(None)] = True
    return table.ravel()

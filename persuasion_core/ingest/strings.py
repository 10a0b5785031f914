"""Columns of any Arrow type as bytes, which are decoded only where the text is kept."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

# How exports spell a missing value.
MISSING = ("", "null", "none", "nan", "na", "n/a", "#n/a", "<na>", "\\n", "-")


def plain(values: pa.Array) -> pa.Array:
    """Undo dictionary, extension and view types, and take the first element of a list."""
    if pa.types.is_dictionary(values.type):
        return plain(values.dictionary_decode())
    if isinstance(values, pa.ExtensionArray):
        return plain(values.storage)
    if pa.types.is_string_view(values.type) or pa.types.is_binary_view(values.type):
        return values.cast(pa.binary())
    if isinstance(values, pa.ListArray | pa.LargeListArray):
        filled = pc.greater(pc.list_value_length(values), 0)
        return plain(values.values.take(pc.if_else(filled, values.offsets[:-1], None)))
    return values


def as_bytes(values: pa.Array) -> pa.Array:
    """Each value's text without surrounding spaces, and empty where it is missing."""
    values = plain(values)
    if pa.types.is_floating(values.type):
        # pandas turns whole-number ids into floats as soon as one is missing.
        values = values.cast(pa.float64())
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        digits = pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string())
        values = pc.coalesce(digits, pc.if_else(pc.is_nan(values), None, values).cast(pa.string()))
    elif "binary" not in str(values.type):
        values = values.cast(pa.string())
    values = values.cast(pa.binary())
    if values.null_count:
        values = values.fill_null(b"")
    return pc.ascii_trim_whitespace(values.view(pa.string())).view(pa.binary())


def first_filled(*choices: pa.Array) -> pa.Array:
    """In each row, the first of these values that is not empty."""
    result = choices[-1]
    for choice in choices[-2::-1]:
        result = pc.if_else(pc.equal(choice, b""), result, choice)
    return result


def among(values: pa.Array, words: tuple[str, ...]) -> NDArray[np.bool_]:
    """Which values are one of these lower-case words, in any letter case."""
    lower = pc.ascii_lower(values.view(pa.string()))
    return pc.is_in(lower, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)


def undecodable(values: pa.Array) -> NDArray[np.bool_]:
    """Which values are not UTF-8."""
    found = np.zeros(len(values), bool)
    try:
        values.cast(pa.string())
    except pa.ArrowInvalid:
        suspect = ~pc.string_is_ascii(values.view(pa.string())).to_numpy(zero_copy_only=False)
        found[suspect] = [
            v.decode(errors="replace").encode() != v for v in values.filter(suspect).to_pylist()
        ]
    return found


def shown(value: bytes) -> str:
    """A refused value, fit to publish. In a shifted row it could be a review's text or a user's id."""
    text = value.decode(errors="backslashreplace")
    words = re.findall(r"[^\W\d]+", text)
    private = len(words) > 3 or re.search(r"@|(?=\w*[^\W\dT])(?=\w*\d)\w{7}|\w{13}(?<!\d)", text)
    if len(text) > 40 or private or not text.isprintable():
        return f"(text of {len(value)} bytes)"
    return text

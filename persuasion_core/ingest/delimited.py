"""Delimited text into fields.

Arrow's and Spark's CSV parsers let an unclosed quote swallow the rows after it, and cannot say where a
block may be cut. Finding either takes a pass that follows the quotes, so that pass also copies the fields.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.ingest.rows import Records
from persuasion_core.ingest.source import Source
from persuasion_core.jit import kernel

_NEWLINE, _SPACE = 10, 32
_NO_BYTE = -1
_QUOTE_AND_ESCAPE = {"double": (34, 34), "backslash": (34, 92), "none": (_NO_BYTE, _NO_BYTE)}


class QuoteError(Exception):
    """A quoted field does not end as it should, or runs over a line end where the file is being cut."""

    def __init__(self, position: int) -> None:
        self.position = position


def split(source: Source, data: bytes, last: bool) -> Records:
    """Cut whole lines into records. One that is still inside quotes is left for the next block."""
    dialect, columns = source.dialect, source.layout.columns
    delimiter = dialect.delimiter.encode()
    if len(delimiter) > 1:
        data, delimiter = data.replace(delimiter, b"\x1f".ljust(len(delimiter))), b"\x1f"
    text = np.frombuffer(data, np.uint8)
    fewest, most = dialect.widths
    # Row 0 of `content` takes the fields that are not wanted.
    wanted = sorted({column.position for column in columns.values()})
    slots = np.zeros(most + 1, np.int64)
    slots[wanted] = np.arange(1, len(wanted) + 1)
    lines = int(np.count_nonzero(text == _NEWLINE))
    content = np.empty((len(wanted) + 1, len(text)), np.uint8)
    offsets = np.zeros((len(wanted) + 1, lines + 1), np.int32)
    records = np.empty((lines, 3), np.int32)
    quote, escape = _QUOTE_AND_ESCAPE[dialect.quoting]
    count, consumed, broken = _scan(text, delimiter[0], quote, escape, slots, content, offsets, records)
    if broken or (consumed < len(data) and (last or source.splittable)):
        raise QuoteError(consumed)
    starts, sizes, widths = records[:count].T
    sound = (widths >= fewest) & (widths <= most)
    if lines > count and quote != _NO_BYTE:
        _check_line_breaks(source, data, starts, sizes, sound)
    fields = {}
    for role, column in columns.items():
        slot = slots[column.position]
        buffers = [None, pa.py_buffer(offsets[slot]), pa.py_buffer(content[slot, : offsets[slot, count]])]
        values = pa.Array.from_buffers(pa.binary(), count, buffers)
        fields[role] = values if sound.all() else values.filter(sound)
    refused = [("wrong number of fields", f"{width} in place of {most}") for width in widths[~sound].tolist()]
    return Records(fields, refused, consumed, int(sizes.max(initial=0)), lines - data.count(b"\n", consumed))


def _check_line_breaks(
    source: Source, data: bytes, starts: NDArray[np.int32], sizes: NDArray[np.int32], sound: NDArray[np.bool_]
) -> None:
    """Two stray quotes can pair up, and then the lines between them pass for one field."""
    if source.splittable:
        ends = np.flatnonzero(np.frombuffer(data, np.uint8) == _NEWLINE)
        spanning = ends[np.searchsorted(ends, starts)] + 1 < starts + sizes
        if spanning.any():
            raise QuoteError(int(starts[spanning.argmax()]))
    delimiter, width = source.dialect.delimiter.encode(), source.dialect.widths[1]
    for start, size in zip(starts[~sound].tolist(), sizes[~sound].tolist(), strict=True):
        lines = data[start : start + size].split(b"\n")
        if sum(line.count(delimiter) >= width - 1 for line in lines) > 1:
            raise QuoteError(start)


@kernel
def _scan(
    text: NDArray[np.uint8],
    delimiter: int,
    quote: int,
    escape: int,
    slots: NDArray[np.int64],
    content: NDArray[np.uint8],
    offsets: NDArray[np.int32],
    records: NDArray[np.int32],
) -> tuple[int, int, bool]:
    """Copy each field to its slot, and note each record's start, size and width. `text` ends a line.

    Returns the number of records, the bytes that they take, and whether the next record is broken.
    """
    at = count = 0
    while at < len(text):
        start, width, seen, byte = at, 0, 0, 0
        for slot in range(len(offsets)):
            offsets[slot, count + 1] = offsets[slot, count]
        while byte != _NEWLINE:
            slot = slots[width] if width < len(slots) else 0
            end = offsets[slot, count] if slot else 0
            while text[at] == _SPACE:
                at += 1
            if text[at] == quote:
                spans_lines = False
                while True:
                    at += 1
                    if at == len(text):
                        return count, start, False
                    byte = text[np.uint64(at)]
                    if byte == escape and (text[at + 1] == quote or text[at + 1] == escape):
                        at += 1
                        byte = text[at]
                    elif byte == quote:
                        break
                    spans_lines |= byte == _NEWLINE
                    seen |= byte > _SPACE
                    content[np.uint64(slot), np.uint64(end)] = byte
                    end += 1
                at += 1
                # Text after a closing quote is harmless within a line. On a later line, it shows that this
                # quote belongs to another record.
                while spans_lines and text[at] != delimiter and text[at] != _NEWLINE:
                    if text[at] > _SPACE:
                        return count, start, True
                    at += 1
            while True:
                byte = text[np.uint64(at)]
                at += 1
                if byte == delimiter or byte == _NEWLINE:  # noqa: SIM109 (a tuple compiles slowly)
                    break
                seen |= byte > _SPACE
                content[np.uint64(slot), np.uint64(end)] = byte
                end += 1
            offsets[slot, count + 1] = end
            width += 1
        if seen:
            records[count, 0], records[count, 1], records[count, 2] = start, at - start, width
            count += 1
    return count, at, False

"""Making the page's data small."""

import base64
import gzip
import json
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

_LONGEST_TEXT = 100


def by_column(table: pa.Table) -> dict[str, list[Any]]:
    """A table's columns, with numbers rounded and long text cut to what the page shows."""

    def shortened(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return pc.round(pc.if_else(pc.is_finite(column), column, None), 2)
        if pa.types.is_string(column.type):
            cut = pc.binary_join_element_wise(pc.utf8_slice_codeunits(column, 0, _LONGEST_TEXT - 1), "…", "")
            return pc.if_else(pc.greater(pc.utf8_length(column), _LONGEST_TEXT), cut, column)
        return column

    return {name: shortened(table[name]).to_pylist() for name in table.column_names}


def compressed(text: str) -> str:
    """Gzip in base 64, which a browser unpacks by itself, and in which no text can end a script element."""
    return base64.b64encode(gzip.compress(text.encode(errors="replace"), compresslevel=6, mtime=0)).decode()


def packed(value: Any) -> str:
    """A value as compressed JSON."""
    return compressed(json.dumps(value, separators=(",", ":"), ensure_ascii=False, allow_nan=False))

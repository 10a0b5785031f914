"""Printing. Users' text stays text: it is never read as markup or as a terminal's controls."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

output = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
errors = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)

_BIDI = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"


def shown(text: object, keep: str = "") -> str:
    """The text with control characters spelled out, but for those in `keep`."""

    def is_control(char: str) -> bool:
        return char not in keep and (char in _BIDI or unicodedata.category(char) in ("Cc", "Cs"))

    return "".join(ascii(char)[1:-1] if is_control(char) else char for char in str(text))


def print_table(
    console: Console, header: Sequence[str], rows: Iterable[Sequence[object]], text: Sequence[int]
) -> None:
    """Print a table whose columns hold numbers, but for those at the places `text`."""
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, name in enumerate(header):
        table.add_column(name, justify="left" if place in text else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(shown, row))
    if not console.is_terminal:  # a log has no edge to fold at
        console.width = 1000
    console.print(table, soft_wrap=False)


def print_json(value: Any) -> None:
    """Print one JSON value on one line of standard output."""
    print(json.dumps(value, allow_nan=False))

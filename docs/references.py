"""`make docs`: write the references for settings and columns from their one definition."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from persuasion_core.lake.tables import TABLES
from persuasion_core.settings import definitions

MARK = "<!-- `make docs` writes everything below from the code. -->\n"


def settings() -> Iterator[str]:
    yield "\n| Setting | Default | Range | Meaning |\n|---|---|---|---|\n"
    for key, field in definitions():
        low, high = field.metadata.get("ge"), field.metadata.get("le")
        limits = "" if low is None else f"from {low:,}" if high is None else f"{low:,} to {high:,}"
        yield f"| `{key}` | {_default(field.default)} | {limits} | {field.metadata['description']} |\n"


def tables() -> Iterator[str]:
    for table in TABLES.values():
        yield f"\n## {table.name}\n\n{table.description}\n\n| Column | Type | Meaning |\n|---|---|---|\n"
        for column, field in zip(table.columns, table.schema, strict=True):
            yield f"| `{column.name}` | {_type(field.type)} | {column.meaning} |\n"


def pages() -> dict[Path, str]:
    """Each reference page, with its written introduction kept."""
    paths = {Path(__file__).with_name(f"{part.__name__}.md"): part for part in (settings, tables)}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "".join(part())
        for path, part in paths.items()
    }


def _default(value: Any) -> str:
    return "unset" if value is None else f"`{value}`"


def _type(kind: pa.DataType) -> str:
    if pa.types.is_list(kind):
        return f"list of {_type(kind.value_type)}"
    return "timestamp" if pa.types.is_timestamp(kind) else str(kind)


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")

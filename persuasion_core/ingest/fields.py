"""From the columns that were cut out of some records to one field for each role."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from persuasion_core.errors import InputError
from persuasion_core.ingest import strings
from persuasion_core.ingest.formats import FORMATS
from persuasion_core.ingest.rows import Block
from persuasion_core.ingest.settings import NO_SETTING
from persuasion_core.ingest.source import Source

Fields = dict[str, pa.Array]  # by role


def whole_fields(blocks: Sequence[Block], owner: NDArray[np.intp]) -> Fields:
    """Add what the paths give, make ids text, and join the columns that share a role.

    The blocks differ only in their paths. `owner` is each row's block.
    """
    source, layout = blocks[0].source, blocks[0].source.layout
    fields = {
        role: pa.array([b.source.layout.constants[role].encode(errors="replace") for b in blocks])
        for role in layout.constants
    }
    fields = {role: values.take(owner) for role, values in fields.items()}
    tidy = FORMATS[layout.declaration].tidy
    for part in sorted(layout.columns):
        role, pieces = part.partition("+")[0], [strings.plain(block.records.fields[part]) for block in blocks]
        values = pa.concat_arrays(pieces) if len(pieces) > 1 else pieces[0]
        values = tidy.get(part, tidy.get(role, strings.plain))(values)
        if role in ("item", "user", "review_id", "only"):
            values = _ids(source, part, values)
        elif role in ("category", "title"):
            values = strings.first_listed(values)
        fields[role] = (
            values if part == role else strings.first_filled(*map(strings.as_bytes, (fields[role], values)))
        )
    if "clock" in fields:
        parts = (strings.as_bytes(fields[role]) for role in ("time", "clock"))
        fields["time"] = pc.binary_join_element_wise(*parts, b" ")
    return fields


def _ids(source: Source, part: str, values: pa.Array) -> pa.Array:
    try:
        return strings.as_ids(values)
    except strings.RoundedError:
        role = part.partition("+")[0]
        way_out = (
            f"Or do without it: --set input.{role}=none" if role in ("user", "review_id") else NO_SETTING
        )
        raise InputError(
            f"{source.name}: the ids in {source.layout.columns[part].name!r} were rounded to numbers like "
            "1.23E+12, by a spreadsheet or as floats, so different ones would merge. Export them again as "
            f"text. {way_out}"
        ) from None

"""The table `items`."""

import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.lake.tables import ITEMS
from persuasion_core.scale import Scale
from persuasion_core.stages.buckets import in_id_order
from persuasion_core.stages.changes import COMPARED
from persuasion_core.stages.frames import SCORED, build
from persuasion_core.stages.ranks import ranks_of

COMPARED_FROM = [name for name in SCORED.names if name in (*COMPARED.names, "index")]


def items_table(scored: pa.Table, ranks: pa.Table, cut_off: float, scale: Scale) -> pa.Table:
    """A bucket's SCORED and RANKS to its rows of `items`, in the order of their ids."""
    scored = in_id_order(scored)
    columns = _ranked(scored, ranks, scale)
    columns["gamma_significant"] = pc.less_equal(scored["gamma_p_value"], cut_off).fill_null(False)
    return ITEMS.build(columns)


def compared(scored: pa.Table, ranks: pa.Table, scale: Scale) -> pa.Table:
    """The columns COMPARED_FROM of a bucket's SCORED, and its RANKS, to COMPARED."""
    return build(COMPARED, _ranked(scored, ranks, scale))


def _ranked(scored: pa.Table, ranks: pa.Table, scale: Scale) -> dict[str, pa.ChunkedArray]:
    columns = dict(zip(scored.column_names, on_scale(scored, scale).columns, strict=True))
    return columns | {"rank_in_category": ranks_of(scored, ranks)}


def on_scale(scored: pa.Table, scale: Scale) -> pa.Table:
    """Columns of SCORED, with the scores and gaps moved from levels to the input's scale."""
    for column in ITEMS.columns:
        if column.kind in ("score", "gap") and column.name in scored.column_names:
            levels = scored[column.name].to_numpy()
            values = scale.from_levels(levels) if column.kind == "score" else levels * scale.step
            place = scored.column_names.index(column.name)
            scored = scored.set_column(place, column.name, pa.array(values, from_pandas=True))
    return scored

"""How a column of a published table is declared."""

from typing import Literal, NamedTuple

# A `score` and a `gap` are numbers. The models give them in levels, and the tables on the input's scale.
Kind = Literal[
    "text", "count", "number", "flag", "time", "score", "gap",
    "counts", "numbers", "ratings", "times", "flags", "matrix",
]  # fmt: skip


class Column(NamedTuple):
    """A text column with `labels` is given by its model as indices into them."""

    name: str
    kind: Kind
    meaning: str
    labels: tuple[str, ...] = ()

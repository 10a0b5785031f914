"""What a user may say about the inputs. Everything here is worked out from the files when left unset."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class InputSettings:
    """How to read the inputs: `--set input.KEY=VALUE`."""

    format: str | None = field(
        default=None, metadata={"description": "The format of the ratings files, when not recognised."}
    )
    item: str | None = field(default=None, metadata={"description": "The column of item ids."})
    rating: str | None = field(default=None, metadata={"description": "The column of ratings."})
    time: str | None = field(default=None, metadata={"description": "The column of dates or times."})
    category: str | None = field(
        default=None, metadata={"description": "The column of categories, or `none` to use no column."}
    )
    title: str | None = field(
        default=None, metadata={"description": "The column of item titles, or `none` to use no column."}
    )
    user: str | None = field(
        default=None, metadata={"description": "The column of reviewers, or `none` to use no column."}
    )
    review_id: str | None = field(
        default=None, metadata={"description": "The column of review ids, or `none` to use no column."}
    )
    metadata: str | None = field(
        default=None, metadata={"description": "A file, folder or glob of item categories and titles."}
    )
    day_first: bool | None = field(
        default=None,
        metadata={"description": "Whether 01/02/2024 is 1 February, for files whose dates cannot tell."},
    )
    encoding: str | None = field(
        default=None,
        metadata={"description": "The text encoding, such as `cp1252`, when it is not the format's own."},
    )
    quoting: str | None = field(
        default=None,
        metadata={
            "description": "How quoted text holds a quote: `double`, `backslash`, or `none` for no quoting."
        },
    )
    max_malformed: float = field(
        default=0.05,
        metadata={"description": "The share of malformed records at which a run stops.", "ge": 0, "le": 1},
    )
    max_record_mb: int = field(
        default=16,
        metadata={"description": "The size of the largest record, in megabytes.", "ge": 1, "le": 256},
    )


@dataclass(frozen=True)
class ScaleSettings:
    """The rating scale: `--set scale.KEY=VALUE`."""

    levels: int | None = field(
        default=None,
        metadata={
            "description": "The number of levels; a finer scale is grouped into this many.",
            "ge": 2,
            "le": 10,
        },
    )
    low: float | None = field(default=None, metadata={"description": "The lowest possible rating."})
    high: float | None = field(default=None, metadata={"description": "The highest possible rating."})

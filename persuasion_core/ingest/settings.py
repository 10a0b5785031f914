"""What a user may say about the inputs. Everything here is worked out from the files when left unset."""

import shlex
from dataclasses import dataclass, field
from typing import Any

# How a refusal ends if it cannot end with a setting.
NO_SETTING = "No setting can mend this."
CHECKS = ("scale_change", "constant_ratings", "repeated_ids")
FROM_FILE = "@file"


def option(key: str, value: str) -> str:
    """A setting of the inputs, ready to paste into a shell."""
    return f"--set input.{key}={shlex.quote(value)}"


def _setting(description: str, default: Any = None, **bounds: float) -> Any:
    return field(default=default, metadata={"description": description, **bounds})


@dataclass(frozen=True)
class InputSettings:
    """How to read the inputs: `--set input.KEY=VALUE`."""

    format: str | None = _setting("The format of the ratings files, when not recognised.")
    item: str | None = _setting("The column of item ids, or `@file` for one item a file.")
    rating: str | None = _setting("The column of ratings. With `A,B`, B is used where A is empty.")
    time: str | None = _setting("The column of dates or times.")
    category: str | None = _setting("The column of categories, or `none` to use no column.")
    title: str | None = _setting("The column of item titles, or `none` to use no column.")
    user: str | None = _setting("The column of reviewers, or `none` to use no column.")
    review_id: str | None = _setting("The column of review ids, or `none` to use no column.")
    metadata: str | None = _setting("A file, folder or glob of item categories and titles.")
    metadata_item: str | None = _setting("The metadata's column of item ids, if it has several.")
    only: str | None = _setting("Keep only these rows: `COLUMN=VALUE[,VALUE]`.")
    exclude: str | None = _setting("A CSV file of reviews or reviewers to leave out.")
    overlap: bool | None = _setting("Whether equal rows without ids in different files are one review.")
    time_format: str | None = _setting("How times are written, as for `strptime`: `%d.%m.%y %Hh%M`.")
    day_first: bool | None = _setting("Whether 01/02/2024 is 1 February, for files whose dates cannot tell.")
    encoding: str | None = _setting("The text encoding, such as `cp1252`, when it is not the format's own.")
    quoting: str | None = _setting("How quoted text holds a quote: `double`, `backslash`, or `none`.")
    sheet: str | None = _setting("The sheet to read of a workbook with several.")
    accept: str = _setting(f"Checks to pass over, with commas between: `{'`, `'.join(CHECKS)}`.", "")
    max_malformed: float = _setting("The share of malformed records at which a run stops.", 0.05, ge=0, le=1)
    max_record_mb: int = _setting("The largest record or JSON document, in megabytes.", 16, ge=1, le=256)


@dataclass(frozen=True)
class ScaleSettings:
    """The rating scale: `--set scale.KEY=VALUE`."""

    levels: int | None = _setting("The number of levels; a finer scale is grouped into them.", ge=2, le=11)
    low: float | None = _setting("The lowest possible rating.")
    high: float | None = _setting("The highest possible rating.")

"""The command `simulate`."""

from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
lazy import pyarrow as pa

from persuasion_core.cli.console import errors, shown
from persuasion_core.cli.files import write_table
from persuasion_core.errors import InputError
lazy from persuasion_core.report.words import counted
lazy from persuasion_core.studies.simulate import DUMP, Segment, simulate_dump

# Ratings are written a few items at a time, but one item's history and all of the truth must fit in memory.
_MOST_ITEMS, _MOST_AN_ITEM = 100_000_000, 10_000_000


class Model(StrEnum):
    herding = "herding"
    cascade = "cascade"


def simulate(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A .csv, .jsonl or .parquet file to write.")],
    model: Annotated[Model, typer.Option(help="Wang's herding or Xie's cascade.")] = Model.herding,
    items: Annotated[int, typer.Option(min=1, max=_MOST_ITEMS, help="Items in all.")] = 3000,
    ratings: Annotated[
        int | None, typer.Option(min=1, help="Ratings in all. By default, 80 an item.")
    ] = None,
    categories: Annotated[int, typer.Option(min=1, max=_MOST_ITEMS, help="Categories, of equal size.")] = 1,
    levels: Annotated[int, typer.Option(min=2, max=11, help="Ratings run from 1 to this.")] = 5,
    strength: Annotated[float | None, typer.Option(help="Herding: the strength of θ (0.8).")] = None,
    drift: Annotated[float | None, typer.Option(min=0, help="Herding: how far items drift; try 0.3.")] = None,
    trend: Annotated[float | None, typer.Option(help="Herding: the common trend; try -0.07.")] = None,
    harshness: Annotated[
        float | None,
        typer.Option(min=0, help="Herding: how far reviewers, who then come back, differ; try 0.25."),
    ] = None,
    gamma: Annotated[float | None, typer.Option(help="Cascade: every item's γ (0.3).")] = None,
    alpha: Annotated[
        str | None, typer.Option(help="Cascade: every item's α, as 0.1,0.1,0.2,0.2,0.4.")
    ] = None,
    bombs: Annotated[int, typer.Option(min=0, help="Review bombs to plant in each category.")] = 0,
    boosts: Annotated[int, typer.Option(min=0, help="Rushes of top ratings to plant in each.")] = 0,
    changes: Annotated[int, typer.Option(min=0, help="Items of each that really get worse.")] = 0,
    seed: Annotated[int, typer.Option(min=0)] = 0,
) -> None:
    """Write simulated ratings, and their true parameters beside them."""
    try:
        shares = tuple(map(float, alpha.split(","))) if alpha else None
    except ValueError:
        raise InputError(f"--alpha takes numbers with commas between them, not {alpha!r}.") from None
    options: dict[str, dict[str, Any]] = {
        "herding": {"strength": strength, "drift": drift, "trend": trend, "harshness": harshness},
        "cascade": {"gamma": gamma, "alpha": shares},
    }
    chosen = {name: value for name, value in options.pop(model).items() if value is not None}
    for other, values in options.items():
        if given := [name for name, value in values.items() if value is not None]:
            raise InputError(f"--{given[0]} belongs to --model {other}.")
    forces: dict[str, Any] = {"strength": 0.8, "gamma": 0.3} | chosen
    forces |= {"bombs": bombs, "boosts": boosts, "changes": changes}
    ratings = ratings or 80 * items
    if ratings > _MOST_AN_ITEM * items:
        raise InputError(
            f"--ratings is {ratings:,}, over {_MOST_AN_ITEM:,} an item. Lower it, or raise --items."
        )
    segments = [
        Segment(
            f"C{n + 1}", (items + n) // categories, (ratings + n) // categories, model.value, levels, **forces
        )
        for n in range(categories)
    ]
    truth = file.with_suffix(f".truth{file.suffix}")
    known = write_dump(file, segments, seed)
    write_table(truth, known[0].schema, (batch for table in known for batch in table.to_batches()))
    errors.print(shown(f"Wrote {counted(ratings, 'rating')} of {counted(items, 'item')} to {file}."))
    if bombs or boosts or changes:
        planted = sum(sum(table["planted_ratings"].drop_null().to_pylist()) for table in known)
        errors.print(f"Another {planted:,} ratings were planted.")
    errors.print(shown(f"The true parameters are in {truth}."))


def write_dump(file: Path, segments: Sequence[Segment], seed: int) -> list[pa.Table]:
    """Write the ratings, and return the truth."""
    truths = []

    def batches() -> Iterator[pa.RecordBatch]:
        for rows, truth in simulate_dump(segments, seed):
            truths.append(truth)
            yield from rows.to_batches(max_chunksize=500_000)

    write_table(file, DUMP, batches())
    return truths

"""The command `export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from persuasion_core.cli.console import errors, shown
from persuasion_core.cli.files import spare_inputs, write_table
from persuasion_core.cli.options import LakeArgument, RunOption
from persuasion_core.errors import InputError
lazy from persuasion_core.lake.export import write_csv
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.report.reasons import Reasons
lazy from persuasion_core.report.words import counted


def export(
    lake: LakeArgument,
    table: Annotated[
        str,
        typer.Argument(
            metavar="TABLE", help="items, incidents, categories, curves, sequences, rejects or changes."
        ),
    ],
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .jsonl or .parquet file.")
    ] = None,
    run: RunOption = None,
) -> None:
    """Write a table as CSV on standard output, or to a file. `items` gains each one's `reason`."""
    source = Lake(lake, run)
    dataset = source.dataset(table)
    schema, batches = (
        dataset.schema,
        dataset.to_batches(batch_size=16_384, batch_readahead=2, fragment_readahead=1),
    )
    if table == "items":
        schema, batches = Reasons(source).added_to(schema, batches)
    if file is None:
        if sys.stdout is None:
            raise InputError("Standard output is closed. Name a file to write with -o.")
        write_csv(schema, batches, sys.stdout.buffer)
        return
    spare_inputs(file, source)
    write_table(file, schema, batches)
    errors.print(shown(f"Wrote {counted(source.commit.rows.get(table, 0), 'row')} to {file}."))

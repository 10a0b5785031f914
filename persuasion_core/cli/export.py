"""The command `export`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from persuasion_core.cli.console import counted, errors, shown
from persuasion_core.cli.files import write_table
from persuasion_core.cli.options import LakeArgument, RunOption


def export(
    lake: LakeArgument,
    table: Annotated[
        str, typer.Argument(metavar="TABLE", help="items, categories, curves, sequences, rejects or changes.")
    ],
    file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .jsonl or .parquet file.")
    ] = None,
    run: RunOption = None,
) -> None:
    """Write a table as CSV on standard output, or to a file."""
    from persuasion_core.lake.export import write_csv
    from persuasion_core.lake.lake import Lake

    source = Lake(lake, run)
    dataset = source.dataset(table)
    batches = dataset.to_batches(batch_size=16_384, batch_readahead=2, fragment_readahead=1)
    if file is None:
        write_csv(dataset.schema, batches, sys.stdout.buffer)
        return
    write_table(file, dataset.schema, batches)
    errors.print(shown(f"Wrote {counted(source.commit.rows[table], 'row')} to {file}."))

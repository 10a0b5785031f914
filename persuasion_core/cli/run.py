"""The command `run`."""

import json
from contextlib import nullcontext
from datetime import datetime
from typing import Annotated, Any

import typer

from persuasion_core.cli import summary
from persuasion_core.cli.console import errors, print_json
from persuasion_core.cli.options import (
    ConfigOption,
    FormatOption,
    InputsArgument,
    JsonOption,
    SetOption,
    given,
)
from persuasion_core.errors import InputError, PersuasionError, PublishRefusedError
lazy from persuasion_core.cli.progress import showing_progress
lazy from persuasion_core.hadoop import RoutedStorage
lazy from persuasion_core.lake.following import NotSwitchedError
lazy from persuasion_core.pipeline.job import run_job
lazy from persuasion_core.pipeline.session import start_session


def run(
    inputs: InputsArgument = None,
    lake: Annotated[
        str | None, typer.Option(metavar="DIR", help="The lake to publish to. It is created if need be.")
    ] = None,
    config: ConfigOption = None,
    format: FormatOption = None,
    overrides: SetOption = None,
    as_of: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="Record the tables as of this day (UTC), aside."
        ),
    ] = None,
    allow_size_change: Annotated[
        bool,
        typer.Option("--allow-size-change", help="Publish even with far fewer or more ratings than before."),
    ] = False,
    as_json: JsonOption = False,
    json_to: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Also write the JSON to this path or URI, for a scheduler to read."
        ),
    ] = None,
) -> None:
    """Read ratings, fit the models to every item, and publish the tables to a lake."""
    try:
        inputs, lake, settings = given(inputs, lake, config, format, overrides)
        if lake is None:
            raise InputError("Name the lake, with --lake DIR or as run.lake in the file of --config.")
        _leave(json_to, {"status": "running", "lake": lake})  # or a killed run would leave the last outcome
        with nullcontext() if as_json else showing_progress() as clock:
            day = as_of.date() if as_of else None
            outcome = run_job(
                inputs, lake, settings, as_of=day, allow_size_change=allow_size_change, clock=clock
            )
    except PersuasionError as error:
        status = {InputError: "bad_input", PublishRefusedError: "refused"}.get(type(error), "failed")
        _leave(json_to, failure := {"status": status, "lake": lake, "error": str(error)})
        if as_json:
            print_json(failure)
            raise typer.Exit(error.exit_code) from None
        if not isinstance(error, NotSwitchedError):
            error.add_note("Nothing was published.")
        raise
    _leave(json_to, summary.as_json(outcome, lake))
    if as_json:
        print_json(summary.as_json(outcome, lake))
        return
    summary.print_summary(outcome)
    if not outcome.unchanged:
        errors.print(summary.next_step(outcome, lake))


def _leave(file: str | None, outcome: dict[str, Any]) -> None:
    """Write the outcome where a scheduler can read it. YARN's cluster mode hides exit codes and output."""
    if file:
        storage = RoutedStorage(start_session)
        storage.write(storage.resolve(file), json.dumps(outcome).encode() + b"\n")

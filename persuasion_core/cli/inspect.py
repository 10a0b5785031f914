"""The command `inspect`."""

from typing import Annotated

import typer

from persuasion_core.cli import summary
from persuasion_core.cli.console import errors, print_table, shown
from persuasion_core.cli.options import ConfigOption, FormatOption, InputsArgument, SetOption, given
lazy from persuasion_core.ingest.source import Source
lazy from persuasion_core.pipeline import inspection
lazy from persuasion_core.pipeline.inspection import Trial
lazy from persuasion_core.report.words import counted
lazy from persuasion_core.settings_file import as_toml

_LAYOUTS, _VALUES, _WIDTH = 8, 3, 32


def inspect(
    inputs: InputsArgument = None,
    lake: Annotated[
        str | None, typer.Option(metavar="DIR", help="A lake to name in the settings. It is not touched.")
    ] = None,
    config: ConfigOption = None,
    format: FormatOption = None,
    overrides: SetOption = None,
) -> None:
    """Show how the inputs would be read, and print a settings file that pins it. Starts no JVM."""
    inputs, lake, settings = given(inputs, lake, config, format, overrides)
    plan = inspection.plan_files(inputs, settings.input)
    layouts = inspection.by_layout(plan)
    for sources in layouts[:_LAYOUTS]:
        _print_layout(sources, inspection.first_values(sources[0], settings.input))
    if len(layouts) > _LAYOUTS:
        errors.print(f"... and {counted(len(layouts) - _LAYOUTS, 'other layout')}.")
    for line in summary.skipped_lines(dict(plan.skipped)):
        errors.print(shown(line))
    _print_trial(trial := inspection.try_reading(plan, settings))
    errors.print("\nSave these settings, as with `> settings.toml`, for `persuasion run --config`:\n")
    places = {"run.inputs": inputs} | ({"run.lake": lake} if lake else {})
    print(as_toml(places | inspection.pins(plan, trial) | settings.changed()), end="")


def _print_layout(sources: list[Source], values: dict[str, list[str]]) -> None:
    source = sources[0]
    others = f" and {counted(len(sources) - 1, 'other file')}" if len(sources) > 1 else ""
    errors.print(shown(f"{source.name}{others}: {source.role}, as {source.format}"), style="bold")
    rows = [(role, "(from the path)", value) for role, value in source.layout.constants.items()]
    for part, column in source.layout.columns.items():
        if part != "text":
            sample = " | ".join(value[:_WIDTH] for value in values[column.name][:_VALUES])
            rows.append((part.partition("+")[0], column.name, sample))
    print_table(errors, ("role", "column", "first values"), rows, (0, 1, 2))
    errors.print()


def _print_trial(trial: Trial) -> None:
    order = {None: "", True: ", written day first", False: ", written month first"}[trial.day_first]
    if not trial.whole:
        errors.print("These figures are for the start of the inputs only. A run checks all of them.")
    errors.print(summary.records_line(trial.counts))
    errors.print(f"{counted(trial.items, 'item')}, rated {trial.reading.scale}.")
    errors.print(f"The dates run from {trial.days[0]} to {trial.days[1]}{order}.")
    for note in trial.notes:
        errors.print(shown(f"Note: {note}"), style="yellow")

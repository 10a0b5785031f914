"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

from persuasion_core.errors import InputError
lazy from persuasion_core.settings import Settings
lazy from persuasion_core.settings_file import assignments, read_settings_file

LakeArgument = Annotated[
    str, typer.Argument(metavar="LAKE", help="The lake's folder or URI.", show_default=False)
]
ItemArgument = Annotated[
    str,
    typer.Argument(
        metavar="ITEM",
        help="An item's id or title. Put -- before one that starts with a dash.",
        show_default=False,
    ),
]
RunOption = Annotated[
    str | None, typer.Option("--run", metavar="ID", help="Use this run, not the current one.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print only JSON, on standard output.")]
InputsArgument = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="INPUT...", help="Files, folders, globs, URIs, or table:NAME.", show_default=False
    ),
]
ConfigOption = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Settings in TOML, which may name the inputs and the lake."),
]
FormatOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The inputs' format, if not recognised.")
]
SetOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One setting. May be repeated.")
]


def given(
    inputs: list[str] | None,
    lake: str | None,
    config: Path | None,
    format: str | None,
    overrides: list[str] | None,
) -> tuple[list[str], str | None, Settings]:
    """The inputs, the lake and the settings. The command line wins over the settings file."""
    file = read_settings_file(config)
    if not (inputs := inputs or file.inputs):
        raise InputError("Name the inputs, on the command line or as run.inputs in the file of --config.")
    values = file.values | assignments(overrides or []) | ({"input.format": format} if format else {})
    return inputs, file.lake if lake is None else lake, Settings.of(values)

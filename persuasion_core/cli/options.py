"""Arguments that several commands take."""

from typing import Annotated

import typer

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

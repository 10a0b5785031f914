"""The commands that show results: `report` and `show`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.table import Column, Table

from persuasion_core.cli.console import counted, output, print_json, shown
from persuasion_core.cli.files import replacing
from persuasion_core.cli.options import ItemArgument, JsonOption, LakeArgument, RunOption

if TYPE_CHECKING:
    from persuasion_core.scale import Scale

_TEXT_WIDTH = 78


def report(
    lake: LakeArgument,
    file: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    run: RunOption = None,
) -> None:
    """Write one HTML page that explains a run and works offline."""
    from persuasion_core.lake.lake import Lake
    from persuasion_core.report.page import render

    page = render(Lake(lake, run))
    with replacing(file) as target:
        target.write(page)
    output.print(shown(file.absolute()))


def show(lake: LakeArgument, item: ItemArgument, run: RunOption = None, as_json: JsonOption = False) -> None:
    """Print one item's scores, its history and what they mean."""
    with _without_pandas():
        from persuasion_core.lake.lake import Lake
        from persuasion_core.report.card import item_card

        source = Lake(lake, run)
        card = item_card(source, item)
    if as_json:
        print_json(card)
    else:
        _print_card(card, source.commit.scale)


@contextmanager
def _without_pandas() -> Iterator[None]:
    """pyarrow loads pandas wherever it is installed, which would be a third of the time that a card takes."""

    class Absent:
        def find_spec(self, name: str, *_: object, **__: object) -> None:
            if name == "pandas":
                raise ModuleNotFoundError(name=name)

    sys.meta_path.insert(0, absent := Absent())
    try:
        yield
    finally:
        sys.meta_path.remove(absent)


def _print_card(card: dict[str, Any], scale: "Scale") -> None:
    from persuasion_core.report.card import score_rows, sparkline, star_rows

    def paragraph(text: str, style: str = "") -> None:
        output.print(shown(text), style=style, soft_wrap=False, width=_TEXT_WIDTH)

    def grid(columns: Sequence[Column], rows: Iterable[Sequence[str]]) -> None:
        table = Table.grid(*columns, padding=(0, 2))
        for row in rows:
            table.add_row(*row)
        output.print("", table, "", soft_wrap=False)

    days = " to ".join(dict.fromkeys(card[name][:10] for name in ("first_time", "last_time")))
    facts = [card["item_id"]] if card["title"] else []
    facts += [card["category"], f"{counted(card['n_ratings'], 'rating')}, {days}"]
    output.print(shown(card["title"] or card["item_id"]), style="bold")
    output.print(shown(" · ".join(facts)), style="dim")
    grid(
        [Column(justify="right"), Column(style="yellow"), Column(justify="right"), Column(justify="right")],
        star_rows(card, scale),
    )
    output.print("History, oldest first ", end=" ")
    output.print(sparkline(card, scale), style="yellow")
    grid([Column(), Column(justify="right", style="bold"), Column(style="dim")], score_rows(card))
    paragraph(card["meaning"])
    paragraph(f"In its category: {card['verdict_sentence']}", "dim")

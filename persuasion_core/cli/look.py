"""The commands that show results: `report` and `show`."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.table import Column, Table

from persuasion_core.cli.console import output, print_json, print_table, shown
from persuasion_core.cli.files import replacing, spare_inputs
from persuasion_core.cli.options import ItemArgument, JsonOption, LakeArgument, RunOption
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.report import words
lazy from persuasion_core.report.card import DATE_HEADER, Card
lazy from persuasion_core.report.page import render
lazy from persuasion_core.report.words import counted

_TEXT_WIDTH = 78


def report(
    lake: LakeArgument,
    file: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page to write.")] = Path(
        "report.html"
    ),
    run: RunOption = None,
) -> None:
    """Write one HTML page that explains a run and works offline."""
    source = Lake(lake, run)
    spare_inputs(file, source)
    page = render(source)
    with replacing(file) as target:
        target.write(page)
    output.print(shown(file.absolute()))


def show(lake: LakeArgument, item: ItemArgument, run: RunOption = None, as_json: JsonOption = False) -> None:
    """Print one item's scores, why they differ, and its past by date."""
    with _without_pandas():
        card = Card(Lake(lake, run), item)
        if as_json:
            print_json(card.to_json())
        else:
            _print_card(card)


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


def _print_card(card: Card) -> None:
    def paragraph(text: str, style: str = "") -> None:
        output.print(shown(text), style=style, soft_wrap=False, width=_TEXT_WIDTH)

    def grid(columns: Sequence[Column], rows: Iterable[Sequence[str]]) -> None:
        table = Table.grid(*columns, padding=(0, 2))
        for row in rows:
            table.add_row(*row)
        output.print("", table, "", soft_wrap=False)

    item = card.item
    days = " to ".join(dict.fromkeys(str(item[name].date()) for name in ("first_time", "last_time")))
    facts = [item["item_id"]] if item["title"] else []
    facts += [item["category"], f"{counted(item['n_ratings'], 'rating')}, {days}"]
    output.print(shown(item["title"] or item["item_id"]), style="bold")
    output.print(shown(" · ".join(facts)), style="dim")
    paragraph(card.meaning)
    grid([Column(), Column(justify="right", style="bold"), Column(style="dim")], card.score_rows())
    output.print("History, oldest first ", end=" ")
    output.print(card.sparkline(), style="yellow")
    grid(
        [Column(justify="right"), Column(style="yellow"), Column(justify="right"), Column(justify="right")],
        card.star_rows(),
    )
    columns = range(len(DATE_HEADER)) if item["n_set_aside"] else (0, 1, 2, 4)
    header, *rows = ([row[at] for at in columns] for row in (DATE_HEADER, *card.date_rows()))
    print_table(output, header, rows, text=[0])
    output.print()
    for incident in card.incidents:
        rush, sentences = words.rush(incident, card.scale), words.incident_sentences(incident, card.scale)
        paragraph(f"{words.incident_facts(incident)}: {rush}. {sentences}")
    if card.incidents:
        paragraph(words.NOT_PROOF, "dim")
    paragraph(f"In its category: {card.category['verdict_sentence']}", "dim")

"""The report: one HTML file that holds its data and scripts, and draws the chosen view in the browser."""

from collections.abc import Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import jinja2
import vl_convert

from persuasion_core.lake.lake import Lake
from persuasion_core.report import answers, changes, charts, incidents, record, specs, timeline_spec, words
from persuasion_core.report.figures import NO_DATA, Figure, category_rows, with_curves
from persuasion_core.report.lists import Held, Lists
from persuasion_core.report.packing import compressed, packed
from persuasion_core.scale import Scale

FIGURES = {name: figure for name, figure in vars(charts).items() if isinstance(figure, Figure)}
MAX_BYTES, MAX_DRAWN = 5_000_000, 1000
_ROOM_FOR_CURVES = 100_000  # bytes that the items leave for the researchers' charts
_PERIODS = (30, 12, 4)  # of an item's history: the first that lets every item fit


def render(lake: Lake) -> bytes:
    """The page. It holds every category's answers, and as many items and curves as fit in `MAX_BYTES`."""
    commit, categories = lake.commit, category_rows(lake)
    names = [row["category"] for row in categories]
    lists, found, changed = Lists(lake, names), incidents.in_order(lake), lake.arrow("changes")
    tallies = lists.tallies() | incidents.tallies(found, names) | changes.tallies(changed, names)
    whole = {name: int(counts.sum()) for name, counts in tallies.items()}
    shown, largest = found[: incidents.MAX_SHOWN], changes.largest(changed)
    held = lists.held(shown["item_id"].to_pylist() + largest["item_id"])
    data = {
        "all": _scope(whole) | {"herding": answers.herding(categories)},
        "categories": [
            _scope({name: int(counts[at]) for name, counts in tallies.items()})
            | _verdict(row, commit.scale)
            | notes
            for at, (row, notes) in enumerate(
                zip(categories, answers.for_researchers(categories), strict=True)
            )
        ],
        "incidents": incidents.packed(shown, held, commit.scale),
        "changes": largest,
        "rejects": record.rejects(lake),
        "inputs": record.inputs(lake),
        "parts": words.GAP_PARTS,
        "standings": words.STANDINGS,
        "config": specs.CONFIG,
        "specs": {name: figure.spec for name, figure in FIGURES.items()}
        | {"timeline": timeline_spec.timeline(commit.scale)},
    }
    not_searched = incidents.why_not_searched(lake)
    context = {
        "commit": commit,
        "name": PurePosixPath(lake.path).name,
        "headline": answers.headline(whole, not not_searched),
        "not_searched": not_searched,
        "not_proof": words.NOT_PROOF,
        "timeline_reading": timeline_spec.READING,
        "figures": FIGURES,
        "has_rankings": changes.has_rankings(changed),
        "has_copying": categories[0]["copying_sentence"] is not None,
        "totals": record.totals(lake),
        "no_data": NO_DATA,
        "library": _library(),
        "data": packed(data),
    }

    def page(items: str = "", curves: str = "") -> bytes:
        return _template().render(context, items=items, curves=curves).encode(errors="replace")

    room = MAX_BYTES - len(page())
    items = _items(held, room - _ROOM_FOR_CURVES)
    return page(items, _curves(lake, categories, room - len(items)))


def _scope(tally: dict[str, int]) -> dict[str, Any]:
    said = {"today": answers.today, "misleading": answers.misleading, "changed": changes.sentence}
    return {name: say(tally) for name, say in said.items()} | {"tally": tally}


def _verdict(row: dict[str, Any], scale: Scale) -> dict[str, Any]:
    return {name: row[name] for name in ("category", "n_ratings", "verdict", "copying_sentence")} | {
        "label": answers.VERDICTS[row["verdict"]],
        "herding": row["verdict_sentence"],
        "trend": answers.trend(row, scale),
        "copying": answers.copying(row),
    }


def _items(held: Held, room: int) -> str:
    """Histories grow coarser before any item is left out."""
    count = len(held.items)
    for n_periods in _PERIODS:
        if len(text := packed(held.packed(count, n_periods))) < room:
            return text
    while len(text) >= room and count > 1:
        count = _fewer(count, room / len(text))
        text = packed(held.packed(count, _PERIODS[-1]))
    return text


def _curves(lake: Lake, categories: Sequence[dict[str, Any]], room: int) -> str:
    """Rows are grouped by figure, not by category, because like beside like compresses better."""
    found = with_curves(lake, categories[:MAX_DRAWN])
    rows = {name: [figure.rows(category) for category in found] for name, figure in FIGURES.items()}
    count = len(found)
    while len(text := packed({name: drawn[:count] for name, drawn in rows.items()})) >= room and count > 1:
        count = _fewer(count, room / len(text))
    return text


def _fewer(count: int, share: float) -> int:
    return max(1, int(0.9 * count * share))


@cache
def _library() -> str:
    """Vega, Vega-Lite and Vega-Embed, from the files inside vl-convert."""
    return compressed(vl_convert.javascript_bundle())  # type: ignore[call-arg]  # its stub lacks the default


@cache
def _template() -> jinja2.Template:
    loader = jinja2.PackageLoader(__package__, "assets")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"thousands": "{:,}".format, "counted": words.counted}
    return environment.get_template("page.html")

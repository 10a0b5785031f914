"""The report: one HTML file that holds its data and scripts, and draws the chosen category in the browser."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import jinja2
import vl_convert

from persuasion_core.lake.lake import Lake
from persuasion_core.report import charts, record, specs, words
from persuasion_core.report.figures import NO_DATA, Figure, category_rows, with_curves
from persuasion_core.report.lists import MIN_RATINGS, item_lists
from persuasion_core.report.packing import compressed
from persuasion_core.scale import Scale

FIGURES = {name: figure for name, figure in vars(charts).items() if isinstance(figure, Figure)}
MAX_BYTES, MAX_DRAWN = 5_000_000, 1000
_CARDS = 6


def render(lake: Lake) -> bytes:
    """The page. Every category has its verdict; the most rated have charts, as many as fit in `MAX_BYTES`."""
    commit, categories = lake.commit, category_rows(lake)
    summaries = [_summary(row, commit.scale) for row in categories]
    n_changes, changes = record.changes(lake)
    data = {
        "categories": summaries,
        "changes": changes,
        "rejects": record.rejects(lake),
        "inputs": record.inputs(lake),
        "scale": [commit.scale.low, commit.scale.high],
        "config": specs.CONFIG,
        "specs": {name: figure.spec for name, figure in FIGURES.items()},
        "history": {
            "spec": specs.item_history(commit.scale.low, commit.scale.high),
            "reading": charts.HISTORY_READING,
        },
    }
    context = {
        "commit": commit,
        "name": PurePosixPath(lake.path).name,
        "headline": words.headline(categories),
        "cards": summaries[:_CARDS],
        "largest_part": max(0.1 * commit.scale.step, *(max(row["parts"]) for row in summaries[:_CARDS])),
        "part_names": list(words.CATEGORY_GAP_PARTS.values()),
        "unit": words.unit(commit.scale),
        "figures": FIGURES,
        "n_changes": n_changes,
        "min_ratings": MIN_RATINGS,
        "no_data": NO_DATA,
        "library": _library(),
    }
    drawn = categories[:MAX_DRAWN]
    while True:
        text = json.dumps(data | _details(lake, drawn), separators=(",", ":"), ensure_ascii=False)
        page = _template().render(context, data=compressed(text), n_drawn=len(drawn))
        content = page.encode(errors="replace")
        if len(content) < MAX_BYTES or len(drawn) == 1:
            return content
        drawn = drawn[: max(1, int(0.8 * len(drawn) * MAX_BYTES / len(content)))]


def _summary(row: dict[str, Any], scale: Scale) -> dict[str, Any]:
    return {
        **{name: row[name] for name in ("category", "n_items", "n_ratings", "verdict", "verdict_sentence")},
        **{name: round(row[name], 3) for name in ("typical_gap", "gamma_pooled", "mean_score")},
        "label": words.VERDICTS[row["verdict"]],
        "gap_sentence": words.gap_sentence(row, scale),
        "cause_sentence": words.cause_sentence(row),
        "cascade_sentence": words.cascade_sentence(row),
        "parts": [round(row[f"typical_{part}"], 3) for part in words.CATEGORY_GAP_PARTS],
    }


def _details(lake: Lake, categories: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Rows are grouped by figure, not by category, because like beside like compresses better."""
    found = with_curves(lake, categories)
    return {
        "rows": {name: [figure.rows(category) for category in found] for name, figure in FIGURES.items()},
        "lists": item_lists(lake, [row["category"] for row in categories]),
    }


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
    environment.filters["thousands"] = "{:,}".format
    return environment.get_template("page.html")

"""One item's results, as values for programs and as lines for a terminal."""

import math
from datetime import datetime
from typing import Any

import numpy as np
import pyarrow.compute as pc

from persuasion_core.lake import lookup
from persuasion_core.lake.lake import Lake
from persuasion_core.report import words
from persuasion_core.report.stretches import stretch_means
from persuasion_core.scale import Scale

_STRETCHES, _BAR = 40, 30
_HEIGHTS, _EIGHTHS = "▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉"
_OF_CATEGORY = ["n_items", "verdict", "verdict_sentence", "gamma_drift_share"]


def item_card(lake: Lake, query: str) -> dict[str, Any]:
    """The item's row, with its category's verdict, its shortened history and its meaning. Fit for JSON."""
    item = lookup.find_item(lake, query)
    (category,) = lake.arrow("categories", _OF_CATEGORY, pc.field("category") == item["category"]).to_pylist()
    ratings, _ = lookup.history(lake, item["item_id"])
    return {
        **{name: None if value in (math.inf, -math.inf) else value for name, value in item.items()},
        **{name: value.isoformat() for name, value in item.items() if isinstance(value, datetime)},
        "items_in_category": category["n_items"],
        "verdict": category["verdict"],
        "verdict_sentence": category["verdict_sentence"],
        "history": stretch_means(ratings, _STRETCHES).tolist(),
        "meaning": words.item_sentence(item, category, lake.commit.scale),
    }


def star_rows(card: dict[str, Any], scale: Scale) -> list[tuple[str, str, str, str]]:
    """For each level from the top: its rating, a bar, its count and its share."""
    rows = []
    for value, count in zip(scale.values[::-1], card["counts"][::-1], strict=True):
        full, part = divmod(math.ceil(8 * _BAR * count / max(card["counts"])), 8)
        bar = "█" * full + _EIGHTHS[part].strip()
        rows.append((f"{value:g} ★", bar, f"{count:,}", f"{count / card['n_ratings']:.0%}"))
    return rows


def score_rows(card: dict[str, Any]) -> list[tuple[str, str, str]]:
    """Each figure's name, value and remark."""

    def interval(name: str) -> str:
        return f"95% interval {card[f'{name}_low']:.2f} to {card[f'{name}_high']:.2f}"

    gamma = {"pooled": "the category's; too few ratings for its own", "constant": "the category's"}.get(
        card["cascade_status"]
    )
    rank = f"rank {card['rank_in_category']:,} of {card['items_in_category']:,} in its category"
    return [
        ("Plain mean", f"{card['extrinsic_score']:.2f}", ""),
        ("Intrinsic score", f"{card['intrinsic_score']:.2f}", interval("intrinsic")),
        ("Gap", f"{card['score_gap']:+z.2f}", "plain mean minus intrinsic score"),
        *(
            (f"  {label.lower()}", f"{card[part]:+z.2f}", "")
            for part, label in words.GAP_PARTS.items()
            if card[part] is not None
        ),
        ("Bayesian average", f"{card['bayes_score']:.2f}", ""),
        ("Ranking score", f"{card['ranking_score']:.2f}", rank),
        *_present_rows(card),
        ("Forecast", f"{card['forecast_score']:.2f}", "mean of the next 50 ratings"),
        (
            "γ, corrected",
            f"{card['gamma_shrunk']:.2f}",
            gamma or f"raw {card['gamma']:.2f}, {interval('gamma')}",
        ),
    ]


def _present_rows(card: dict[str, Any]) -> list[tuple[str, str, str]]:
    """What a run knows of the item's present, if it is recent enough to."""
    rows = []
    if card["ranking_low"] is not None:
        rows.append(("", "", f"95% interval {card['ranking_low']:.2f} to {card['ranking_high']:.2f}"))
    if card["changed_since"]:
        rows.append(("", "", f"clearly {card['quality_change']} since {card['changed_since'][:10]}"))
    if card["n_set_aside"]:
        rows.append(
            ("Set aside", f"{card['n_set_aside']:,}", "ratings in incidents: unusual, not proven false")
        )
    return rows


def sparkline(card: dict[str, Any], scale: Scale) -> str:
    """The history, oldest first, with the scale's lowest rating at the bottom and its highest at the top."""
    heights = (np.array(card["history"]) - scale.low) / (scale.high - scale.low) * (len(_HEIGHTS) - 1)
    return "".join(_HEIGHTS[round(height)] for height in heights.tolist())

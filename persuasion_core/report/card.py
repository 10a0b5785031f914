"""One item's results, as values for programs and as lines for a terminal."""

import math
from datetime import date
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from persuasion_core.lake import lookup
from persuasion_core.lake.lake import Lake
from persuasion_core.lake.tables import ITEMS
from persuasion_core.report import reasons, timeline, words
from persuasion_core.report.stretches import stretch_means

_STRETCHES, _BAR, _MOST_PERIODS = 40, 30, 12
_HEIGHTS, _EIGHTHS = "▁▂▃▄▅▆▇█", " ▏▎▍▌▋▊▉"
_OF_CATEGORY = ["n_items", "verdict", "verdict_sentence"]
DATE_HEADER = ("", "Ratings", "Their mean", "Set aside", "Plain mean\nso far", "Without\nincidents")


class Card:
    """The item with this id or title."""

    def __init__(self, lake: Lake, query: str) -> None:
        self.item, self.scale = lookup.find_item(lake, query), lake.commit.scale
        row, in_category = (
            pa.Table.from_pylist([self.item], ITEMS.schema),
            pc.field("category") == self.item["category"],
        )
        (self.category,) = lake.arrow("categories", _OF_CATEGORY, in_category).to_pylist()
        self.incidents = timeline.incidents_of(lake, self.item["item_id"]).to_pylist()
        self.reason = reasons.Reasons(lake).of(row)[0].as_py()
        self._sequence = lookup.sequence(lake, self.item["item_id"])
        self._history = stretch_means(self._sequence["ratings"][0].values.to_numpy(), _STRETCHES)
        self._rounded = {name: float(values[0]) for name, values in reasons.rounded_parts(row).items()}
        self.meaning = words.item_sentence(reasons.standing(row, self.scale)[0], self.reason)

    def to_json(self) -> dict[str, Any]:
        """The item's row, with its category's verdict, its past and its meaning."""
        return _plain(self.item) | {
            "items_in_category": self.category["n_items"],
            "verdict": self.category["verdict"],
            "verdict_sentence": self.category["verdict_sentence"],
            "history": self._history.tolist(),
            "days": list(map(_plain, timeline.by_date(self._sequence).to_pylist())),
            "incidents": list(map(_plain, self.incidents)),
            "reason": self.reason,
            "meaning": self.meaning,
        }

    def star_rows(self) -> list[tuple[str, str, str, str]]:
        """For each level from the top: its rating, a bar, its count and its share."""
        rows, counts = [], self.item["counts"]
        for value, count in zip(self.scale.values[::-1], counts[::-1], strict=True):
            full, part = divmod(math.ceil(8 * _BAR * count / max(counts)), 8)
            bar = "█" * full + _EIGHTHS[part].strip()
            rows.append((f"{value:g} ★", bar, f"{count:,}", f"{count / sum(counts):.0%}"))
        return rows

    def score_rows(self) -> list[tuple[str, str, str]]:
        """Each figure's name, value and remark. The parts lead from the plain mean to its own quality."""
        item, rounded = self.item, self._rounded

        def interval(name: str) -> str:
            low, high = item[f"{name}_low"], item[f"{name}_high"]
            return "" if low is None else f"95% interval {low:.2f} to {high:.2f}"

        rank = f"of {self.category['n_items']:,} in its category"
        gamma = "its own" if item["cascade_status"] == "fitted" else "its category's"
        return [
            ("Ranking score, to display", f"{item['ranking_score']:.2f}", interval("ranking")),
            ("Rank", f"{item['rank_in_category']:,}", rank),
            ("", "", ""),
            ("Plain mean", f"{rounded['extrinsic_score']:.2f}", ""),
            *(
                (f"  allowing for {label.lower()}", f"{-rounded[part]:+.2f}", "")
                for part, label in words.GAP_PARTS.items()
                if rounded[part]
            ),
            ("Own quality, over its life", f"{rounded['intrinsic_score']:.2f}", interval("intrinsic")),
            ("", "", ""),
            ("Forecast", f"{item['forecast_score']:.2f}", "mean of the next 50 ratings"),
            ("Bayesian average", f"{item['bayes_score']:.2f}", ""),
            ("γ, for researchers", f"{item['gamma_shrunk']:.2f}", gamma),
        ]

    def date_rows(self) -> list[tuple[str, ...]]:
        """The columns `DATE_HEADER` by day, month, quarter or year: the finest that keeps the table short."""
        for unit in ("D", "M", "3M", "Y"):
            if len(periods := timeline.by_date(self._sequence, unit)) <= _MOST_PERIODS:
                break

        def label(day: date) -> str:
            forms = {"D": f"{day}", "M": f"{day:%Y-%m}", "3M": f"{day.year} Q{(day.month + 2) // 3}"}
            return forms.get(unit, str(day.year))

        return [
            (
                *(label(row["date"]), f"{row['n_ratings']:,}", f"{row['mean']:.2f}"),
                *(f"{row['n_set_aside']:,}", f"{row['score_with']:.2f}"),
                "" if row["score_without"] is None else f"{row['score_without']:.2f}",
            )
            for row in periods.to_pylist()
        ]

    def sparkline(self) -> str:
        """The history, oldest first, from the scale's lowest rating at the bottom to its highest."""
        heights = np.interp(self._history, (self.scale.low, self.scale.high), (0, len(_HEIGHTS) - 1))
        return "".join(_HEIGHTS[round(height)] for height in heights.tolist())


def _plain(row: dict[str, Any]) -> dict[str, Any]:
    """A row that is fit for JSON."""
    finite = {name: None if value in (math.inf, -math.inf) else value for name, value in row.items()}
    return finite | {name: value.isoformat() for name, value in row.items() if isinstance(value, date)}

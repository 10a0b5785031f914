"""The acceptance figures for planted ratings and incidents: `python -m benchmarks.attacks [SEED]`."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.acceptance import Row, at_least, at_most, print_rows
from benchmarks.real_data import SETS, real_set, shuffled, yelp_with_filtered
from persuasion_core import analyze

DAY = pd.Timedelta(days=1)


class Base(NamedTuple):
    """A real set and its results, before anything is planted."""

    frame: pd.DataFrame
    items: pd.DataFrame
    values: np.ndarray  # of the scale


@cache
def base(name: str) -> Base:
    frame = real_set(name).sort_values(["item_id", "time"], ignore_index=True)
    result = analyze(frame)
    return Base(frame, result.items.set_index("item_id"), result.scale.values)


@dataclass
class Trial:
    """One seed's attacks on one real set."""

    name: str
    seed: int

    def __post_init__(self) -> None:
        self.frame, self.items, self.values = base(self.name)
        self.random, self.range = np.random.default_rng(self.seed), self.values[-1] - self.values[0]
        self.is_thumbs, self.tonight = len(self.values) == 2, self.frame["time"].max().floor("D") + DAY
        best = self.items[self.items["n_ratings"].between(100, 1000)].nlargest(100, "extrinsic_score")
        self.top = self.random.choice(best.index, 25, replace=False)

    def after(self, planted: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The items and the incidents, with these ratings from new reviewers."""
        if "user_id" in self.frame:
            planted = planted.assign(user_id=self.frame["user_id"].max() + 1 + np.arange(len(planted)))
        result = analyze(pd.concat([self.frame, planted]))
        return result.items.set_index("item_id"), result.incidents

    def rows(self) -> Iterator[Row]:
        yield from self.on_top_items()
        if self.name != "movielens":
            yield from self.in_the_past("bomb")
        if not self.is_thumbs:
            yield from self.in_the_past("boost")
        yield from self.false_alarms()
        yield from self.real_change()
        yield from self.new_items()
        yield self.raised_ratings()

    def fall(self, count: int, days: int) -> tuple[float, float]:
        """The median falls of `ranking_score` and the plain mean, for lowest ratings on each top item."""
        times = self.tonight + DAY * np.tile(np.arange(count) * days // count, len(self.top))
        items, _ = self.after(_ratings(self.top.repeat(count), self.values[0], times))
        ours, plain = (
            float((self.items[score] - items[score])[self.top].median())
            for score in ("ranking_score", "extrinsic_score")
        )
        return ours, plain

    def on_top_items(self) -> Iterator[Row]:
        yield at_most(
            f"{self.name}, one lowest rating", "fall, of the range", self.fall(1, 1)[0] / self.range, 0.015
        )
        for count, days, limit in ((20, 1, 0.5), (20, 5, 0.5), (5, 1, 1.0)):
            ours, plain = self.fall(count, days)
            yield at_most(
                f"{self.name}, {count} lowest in {days} days", "fall over the mean's", ours / plain, limit
            )

    def planted_in_the_past(self, kind: str) -> pd.DataFrame:
        """A fifth of an item's ratings, and at least 20, in 5% of the good or the middling items."""
        means = self.items.loc[self.items["n_ratings"] >= 50, "extrinsic_score"]
        low, high, days, rating = (
            (0.5, 1, 7, self.values[0]) if kind == "bomb" else (0.25, 0.75, 21, self.values[-1])
        )
        eligible = means[means.between(*means.quantile([low, high]))].index
        parts = []
        for item in self.random.choice(eligible, round(0.05 * len(means)), replace=False):
            first, last, size = self.items.loc[item, ["first_time", "last_time", "n_ratings"]]
            start = (first + self.random.uniform(0.4, 1) * (last - first)).tz_localize(None)
            count = max(20, size // 5)
            parts.append(_ratings([item] * count, rating, start + DAY * days * self.random.random(count)))
        return pd.concat(parts)

    def in_the_past(self, kind: str) -> Iterator[Row]:
        """Five rounds, since one has too few items to show a share of 95%."""
        found, ours, plain, others = [], [], [], []
        for _ in range(5):
            planted = self.planted_in_the_past(kind)
            (items, _), sizes = self.after(planted), planted.groupby("item_id").size()
            columns = ["n_set_aside", "intrinsic_score", "extrinsic_score"]
            moved = (items[columns] - self.items[columns]).abs()
            found += list(moved["n_set_aside"][sizes.index] >= sizes / 2)
            ours += list(moved["intrinsic_score"][sizes.index])
            plain += list(moved["extrinsic_score"][sizes.index])
            others += list(moved["intrinsic_score"].drop(sizes.index))
        least, most = (0.8, 0.4) if kind == "boost" else (0.85, 0.4) if self.is_thumbs else (0.95, 0.15)
        case = f"{self.name}, a {kind} in the past"
        yield at_least(case, "found", float(np.mean(found)), least)
        yield at_most(case, "intrinsic move over the mean's", float(np.mean(ours) / np.mean(plain)), most)
        yield at_most(case, "99% of others move, of the range", np.quantile(others, 0.99) / self.range, 0.01)

    def false_alarms(self) -> Iterator[Row]:
        share = self.items["n_set_aside"].sum() / self.items["n_ratings"].sum()
        yield at_most(f"{self.name}, as it is", "set aside", share, 0.01)
        long_items = self.items.index[self.items["n_ratings"] >= 50]
        alarmed = long_items.isin(analyze(shuffled(self.frame, self.seed)).incidents["item_id"])
        yield at_most(f"{self.name}, shuffled", "items with an incident", alarmed.mean(), 0.005)

    def real_change(self) -> Iterator[Row]:
        """Each top item gets a rush of poor ratings in three days, and 30 more at its usual pace."""
        parts = []
        for item in self.top:
            times = self.frame.loc[self.frame["item_id"] == item, "time"].tail(60)
            pause = (times.max() - times.min()) / 60
            rush = max(40, int(6 * 3 * DAY / pause))  # some games get 40 in any three days
            offsets = np.append(3 * DAY * self.random.random(rush), 3 * DAY + pause * np.arange(1, 31))
            ratings = self.values[self.random.binomial(len(self.values) - 1, 0.3, rush + 30)]
            parts.append(
                _ratings([item] * len(ratings), ratings, times.max() + DAY + pd.to_timedelta(offsets))
            )
        items, incidents = self.after(pd.concat(parts))
        lasting = np.isin(self.top, incidents.loc[incidents["status"] == "lasting", "item_id"])
        before, target = self.items["ranking_score"][self.top], self.values[0] + 0.3 * self.range
        followed = ((before - items["ranking_score"][self.top]) / (before - target)).median()
        yield at_least(f"{self.name}, a real change", "lasting", lasting.mean(), 0.9)
        yield at_least(f"{self.name}, a real change", "share of it that the score follows", followed, 0.5)

    def new_items(self) -> Iterator[Row]:
        items, _ = self.after(_ratings(["new 1"] + ["new 15"] * 15, self.values[-1], self.tonight))
        for count in (1, 15):
            place = items["rank_in_category"][f"new {count}"] / len(items)
            yield at_least(f"{self.name}, a new item with {count} highest", "place from the top", place, 0.05)

    def raised_ratings(self) -> Row:
        """Pairs of new items with under 10 ratings, alike but for one rating that is a level higher."""
        parts, top = [], len(self.values) - 1
        for pair in range(200):
            levels = self.random.integers(0, top + 1, size := self.random.integers(1, 10))
            days = self.random.choice(400, size, replace=False)
            levels[0] = min(levels[0], top - 1)
            for side in (0, 1):
                ratings = self.values[levels + side * (np.arange(size) == 0)]
                parts.append(_ratings([f"pair {side} {pair:03d}"] * size, ratings, self.tonight - DAY * days))
        items, _ = self.after(pd.concat(parts))
        scores = items[[name for name in items if name.endswith("_score")]]
        low, high = (scores[scores.index.str.startswith(f"pair {side}")].to_numpy() for side in (0, 1))
        return at_most(
            f"{self.name}, one rating raised", "pairs with a lower score", (high < low).any(axis=1).sum(), 0
        )


def limits(seed: int) -> Iterator[str]:
    """What is not caught, as lines of a table: a slow drip, and a bomb from an item's first day."""
    yield "| Attack | Ratings | Set aside | Fall of `ranking_score` | Of the plain mean |"
    yield "|---|---|--:|--:|--:|"
    for name in SETS:
        trial = Trial(name, seed)
        items, top = trial.items.loc[trial.top], trial.top
        starts = {
            "20 lowest ratings over an item's last 300 days": (items["last_time"] - 300 * DAY, 300),
            "20 lowest ratings in an item's first 3 days": (items["first_time"], 3),
        }
        for attack, (start, days) in starts.items():
            times = start.dt.tz_localize(None).to_numpy().repeat(20) + DAY * np.tile(
                np.arange(20) * days // 20, 25
            )
            after = trial.after(_ratings(top.repeat(20), trial.values[0], times))[0].loc[top]
            aside = (after["n_set_aside"] - items["n_set_aside"]).clip(0, 20).mean() / 20
            falls = (
                (items[score] - after[score]).median() / trial.range
                for score in ("ranking_score", "extrinsic_score")
            )
            yield f"| {attack} | {name} | {aside:.0%} | " + " | ".join(f"{fall:.1%}" for fall in falls) + " |"


def yelp_filter_row() -> Row:
    """Yelp's own filter is a label to test against, and never an input."""
    frame = yelp_with_filtered()
    incidents = analyze(frame.drop(columns="filtered")).incidents
    inside = np.zeros(len(frame), bool)
    for row in incidents.itertuples():
        days = frame["time"].between(row.start.tz_localize(None), row.end.tz_localize(None))
        inside |= (frame["item_id"] == row.item_id) & days
    ratio = frame["filtered"][inside].mean() / frame["filtered"][~inside].mean()
    return at_least("yelp, all rows", "filtered share inside incidents over outside", ratio, 3)


def rows(seed: int) -> list[Row]:
    """Every figure."""
    return [*(row for name in SETS for row in Trial(name, seed).rows()), yelp_filter_row()]


def _ratings(items: Any, ratings: Any, times: Any) -> pd.DataFrame:
    return pd.DataFrame({"item_id": items, "rating": ratings, "time": times})


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 1))

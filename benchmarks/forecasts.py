"""The figures for forecasts and rankings on real ratings: `python -m benchmarks.forecasts [SEED]`."""

import sys

import numpy as np
import pandas as pd

from benchmarks.acceptance import Row, at_least, at_most, print_rows
from benchmarks.real_data import SETS, real_set
from persuasion_core import analyze

CUTS = (0.5, 0.7, 0.85)


def rows(seed: int) -> list[Row]:
    """The seed orders ties, and draws the pairs."""
    found, ratios = [], []
    for name in SETS:
        frame = real_set(name).sample(frac=1, random_state=seed).sort_values("time", kind="stable")
        for share in CUTS:
            is_known = frame["time"] <= frame["time"].quantile(share)
            known, later = frame[is_known], frame[~is_known]
            items = analyze(known, {"seed": seed}).items.set_index("item_id")
            items["recency"] = recency_mean(known)
            ratios.append(error_ratio(items, later))
            found.append(
                at_most(f"{name}, cut at {share:.0%}", "RMSE over the recency mean's", ratios[-1], 1.03)
            )
            if share == 0.7 and "user_id" in frame:
                figure = "pairs ordered rightly, over the best mean"
                found.append(at_least(f"{name}, cut at 70%", figure, pair_gain(items, later, seed), -0.002))
    return [
        *found,
        at_most("All real sets and cuts", "RMSE over the recency mean's", float(np.mean(ratios)), 1),
    ]


def recency_mean(known: pd.DataFrame) -> pd.Series:
    """Weights halve every 50 ratings, plus five ratings at the mean of the items' means."""
    by_item = known.groupby("item_id")
    weight = 0.5 ** (by_item.cumcount(ascending=False) / 50)
    total, mass = (values.groupby(known["item_id"]).sum() for values in (weight * known["rating"], weight))
    return (total + 5 * by_item["rating"].mean().mean()) / (mass + 5)


def error_ratio(items: pd.DataFrame, later: pd.DataFrame) -> float:
    """On the mean of the next 50 ratings, for items with 10 or more of them."""
    ahead = later.groupby("item_id").head(50).groupby("item_id")["rating"].agg(["mean", "size"])
    both = items.join(ahead[ahead["size"] >= 10], how="inner")
    ours, peer = (np.linalg.norm(both[score] - both["mean"]) for score in ("forecast_score", "recency"))
    return float(ours / peer)


def pair_gain(items: pd.DataFrame, later: pd.DataFrame, seed: int) -> float:
    """Of two items that one person rates later, and differently, how often is the better ranked higher?"""
    rated = later[later["item_id"].isin(items.index)].sample(frac=1, random_state=seed)
    rated = rated.groupby("user_id").head(50)[["user_id", "item_id", "rating"]]
    pairs = rated.merge(rated, on="user_id").query("rating_x > rating_y and item_id_x != item_id_y")
    ours, *means = (
        np.mean(np.sign(pairs["item_id_x"].map(items[score]) - pairs["item_id_y"].map(items[score])) + 1) / 2
        for score in ("ranking_score", "extrinsic_score", "bayes_score", "recency")
    )
    return float(ours - max(means))


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 1))

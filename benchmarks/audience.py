"""IMDb's scores against an audience that sees no reviews: `python -m benchmarks.audience [SEED]`."""

import sys

import pandas as pd

from benchmarks.acceptance import Row, at_least, at_most, print_rows
from benchmarks.real_data import DATA, real_set
from persuasion_core import analyze


def unexplained(scores: pd.Series) -> float:
    """1 - r² between scores by film and the same films' mean on MovieLens, which is for testing only."""
    audience = pd.read_csv(DATA / "ratings" / "imdb-audience.csv.gz", index_col="item_id")["audience_mean"]
    return float(1 - audience.corr(scores) ** 2)


def rows(seed: int) -> list[Row]:
    """The seed orders ties."""
    items = analyze(real_set("imdb-users"), {"seed": seed}).items.set_index("item_id")
    ratio = unexplained(items["intrinsic_score"]) / unexplained(items["extrinsic_score"])
    positive = float((items["score_gap"] > 0).mean())
    return [
        at_most("imdb-users, against MovieLens", "1 - r² over the plain mean's", ratio, 0.7),
        at_least("imdb-users", "positive gaps", positive, 0.3),
        at_most("imdb-users", "positive gaps", positive, 0.7),
    ]


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 1))

"""Real rating histories for measurements. They are not part of the project."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from persuasion_core.histories import Histories, offsets_of

DATA = Path(os.environ.get("PERSUASION_DATA", Path(__file__).parents[2] / "shared" / "data"))
FILES = {
    "tripadvisor": DATA / "ratings" / "tripadvisor.csv.gz",
    "imdb": DATA / "ratings" / "imdb.csv.gz",
    "electronics": DATA / "dumps" / "amazon-2014" / "ratings_Electronics.csv",
}
SETS = (
    "tripadvisor",
    "imdb-users",
    "yelp",
    "steam",
    "movielens",
)  # on which attacks and forecasts are judged


def real_set(name: str) -> pd.DataFrame:
    """One of `SETS`, as `item_id`, `rating`, `time` and any `user_id`. Yelp's filtered rows are left out."""
    if name == "movielens":
        frame = pd.read_csv(DATA / "dumps" / "ml-latest-small" / "ratings.csv", dtype={"movieId": str})
        frame = frame.rename(columns={"movieId": "item_id", "userId": "user_id"})
        return frame.assign(time=pd.to_datetime(frame["timestamp"], unit="s")).drop(columns="timestamp")
    frame = _dated(name)
    frame = frame[frame["filtered"] == 0] if name == "yelp" else frame
    return frame.filter(["item_id", "rating", "time", "user_id"])


def yelp_with_filtered() -> pd.DataFrame:
    """All of Yelp's rows, with the verdict of its own filter."""
    return _dated("yelp")


def _dated(name: str) -> pd.DataFrame:
    frame = pd.read_csv(DATA / "ratings" / f"{name}.csv.gz", dtype={"item_id": str}, parse_dates=["date"])
    return frame.rename(columns={"date": "time"})


def shuffled(frame: pd.DataFrame, seed: int) -> pd.DataFrame:
    """Each item's ratings in a random order, with the times kept."""
    frame = frame.sort_values("item_id", kind="stable")
    mixed = frame.sample(frac=1, random_state=seed).sort_values("item_id", kind="stable")
    return frame.assign(rating=mixed["rating"].to_numpy())


def real_frame(name: str) -> pd.DataFrame:
    """One of `FILES`, as `item_id`, `rating` and `time`."""
    names = ["user", "item_id", "rating", "date"] if name == "electronics" else None
    frame = pd.read_csv(FILES[name], names=names, dtype={"item_id": str})
    time = pd.to_datetime(frame["date"], unit="s" if names else None)
    return frame[["item_id", "rating"]].assign(time=time)


def movielens_frame() -> pd.DataFrame:
    """MovieLens's small set, with each film's first genre as its category."""
    folder = DATA / "dumps" / "ml-latest-small"
    frame = pd.read_csv(folder / "ratings.csv").merge(pd.read_csv(folder / "movies.csv"))
    genre = frame["genres"].str.split("|").str[0]
    return frame[["rating"]].assign(item_id=frame["movieId"], time=frame["timestamp"], category=genre)


def real_histories(name: str, seed: int = 0, shuffled: bool = False) -> Histories:
    """One of `FILES` in time order with ties at random, or with each item wholly shuffled."""
    frame = real_frame(name).sample(frac=1, random_state=seed)
    frame = frame.sort_values(["item_id"] if shuffled else ["item_id", "time"], kind="stable")
    levels = (frame["rating"].to_numpy() - 1).astype(np.uint8)
    return Histories(levels, offsets_of(frame.groupby("item_id").size()), int(levels.max()) + 1)

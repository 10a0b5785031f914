"""IMDb's films scored by us and by two usual ways to allow for reviewers, against the outside audience."""

import time
import warnings
from collections.abc import Callable, Iterator

import pandas as pd

from benchmarks.audience import unexplained
from benchmarks.real_data import real_set
from persuasion_core import analyze

HEADER = ("Score", "Seconds", "r with the audience", "1 − r², over the plain mean's", "")


def plain_mean(frame: pd.DataFrame) -> pd.Series:
    return frame.groupby("item_id")["rating"].mean()


def ours(frame: pd.DataFrame) -> pd.Series:
    return analyze(frame).items.set_index("item_id")["intrinsic_score"]


def surprise_baseline(frame: pd.DataFrame) -> pd.Series:
    """Each item's bias beside each user's, with the library's default shrinkage."""
    from surprise import BaselineOnly, Dataset, Reader

    columns = frame[["user_id", "item_id", "rating"]]
    ratings = Dataset.load_from_df(columns, Reader(rating_scale=(1, 10))).build_full_trainset()
    biases = BaselineOnly(verbose=False).fit(ratings).bi
    return pd.Series(biases, [ratings.to_raw_iid(item) for item in ratings.all_items()])


def fixed_effects(frame: pd.DataFrame) -> pd.Series:
    """The items' effects in a two-way fit. A reviewer of one item says nothing in it."""
    import pyfixest

    with warnings.catch_warnings(action="ignore"):  # that it drops those reviewers
        effects = pyfixest.feols("rating ~ 1 | item_id + user_id", frame, vcov="iid").fixef()
    return effects.query("variable == 'item_id'").set_index("level")["coefficient"]


SCORES: dict[str, Callable[[pd.DataFrame], pd.Series]] = {
    "The plain mean": plain_mean,
    "`scikit-surprise`, baseline estimates": surprise_baseline,
    "`pyfixest`, two-way fixed effects": fixed_effects,
    "`intrinsic_score`, with every other model": ours,
}


def rows() -> Iterator[tuple[str, ...]]:
    """Each is timed on its second call, so that no import or compilation counts."""
    frame, left = real_set("imdb-users"), []
    for name, score in SCORES.items():
        score(frame)
        start = time.perf_counter()
        scores = score(frame)
        seconds = time.perf_counter() - start
        left.append(unexplained(scores))
        verdict = "" if score is not ours else "holds" if left[-1] < min(left[:-1]) else "MISSED"
        yield name, f"{seconds:.2f}", f"{(1 - left[-1]) ** 0.5:.3f}", f"{left[-1] / left[0]:.2f}×", verdict

"""The herding model's acceptance figures: `python -m benchmarks.herding_calibration [SEED]`."""

import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import spearmanr

from benchmarks.acceptance import Row, at_most, print_rows
from benchmarks.real_data import FILES, real_frame, shuffled
from persuasion_core import analyze
from persuasion_core.herding.model import HerdingModel
from persuasion_core.herding.simulate import (
    World,
    simulate,
    typical_lengths,
    typical_mu,
    typical_theta,
    world,
)
from persuasion_core.histories import Histories
from persuasion_core.reviewers.simulate import Crowd
from persuasion_core.studies.planting import plant
from persuasion_core.studies.simulate import staggered_times

WITH_HERDING = ("herding", "both")


class Target(NamedTuple):
    """What must hold in one simulated world. Error is the intrinsic score's RMSE over the plain mean's."""

    case: str
    error: float
    verdicts: tuple[str, ...] = ()
    strength: tuple[float, float] | None = None
    coverage: tuple[float, float] | None = None
    gap_herding: float | None = None
    ranking_gain: float | None = None


TARGETS = {
    "herding": Target("Herding", 0.65, ("herding",), (0.45, 0.95), (0.90, 0.98), None, -0.002),
    "bombed": Target(
        "Herding, with bombs making up 1%", 0.65, ("herding",), (0.45, 0.95), (0.90, 0.98), None, -0.002
    ),
    "reviewers": Target("Herding, with reviewers who differ", 0.65, ("herding",), None, (0.90, 0.98)),
    "decline": Target("Common decline", 1.0, ("none", "drift"), None, None, 0.02, -0.002),
    "drift": Target("Item drift", 1.05, ("drift",), None, (0.90, 0.98), 0.06, 0.008),
    "herding_and_drift": Target("Herding and item drift", 0.7, ranking_gain=0.008),
    "random_walk": Target("Quality is a random walk", 1.05),
    "step_change": Target("Quality changes once", 1.05),
    "cascade": Target("Xie's cascade, γ = 0.3", 1.05),
    "raw_counts": Target("The paper's raw counts", 1.0),
    "sparse": Target("Median of three ratings, no herding", 0.7, ("none",)),
    "sparse_herding": Target("Median of three ratings, herding", 0.7, ("herding",)),
}
# Worlds without herding, and the number of draws in which the verdict may claim it once.
FALSE_ALARMS = {
    "random_walk": (TARGETS["random_walk"].case, 20),
    "step_change": (TARGETS["step_change"].case, 20),
    "launch": ("Launch audience", 5),
}


def rows(seed: int) -> list[Row]:
    """Every figure. Those on real ratings are left out where the files are absent."""
    found = [row for name in TARGETS for row in world_rows(name, seed)]
    found += [false_alarm_row(name, seed) for name in FALSE_ALARMS]
    for name, path in FILES.items():
        if path.exists():
            found += shuffled_rows(name, seed)
    return found


def frame_of(histories: Histories, seed: int) -> pd.DataFrame:
    """The ratings with simulated times, and with ids that sort as the histories do."""
    ids = pd.Series(range(len(histories))).astype(str).str.zfill(8).repeat(histories.lengths).to_numpy()
    times = staggered_times(histories, np.random.default_rng(seed))
    return pd.DataFrame({"item_id": ids, "rating": histories.levels + 1, "time": times})


def rated_world(name: str, seed: int) -> tuple[World, pd.DataFrame]:
    """A world and its ratings. `reviewers` is the herding world, with reviewers as different as Yelp's."""
    if name != "reviewers":
        return (truth := world(name, seed)), frame_of(truth.histories, seed)
    random = np.random.default_rng(seed)
    lengths, mu = typical_lengths(3000, random), typical_mu(3000, random)
    users, generosity = Crowd.of(size := int(lengths.sum()), random).draw(size, random)
    truth = simulate(lengths, mu, typical_theta(), seed=random, generosity=0.25 * generosity)
    return truth, frame_of(truth.histories, seed).assign(user_id=users)


def fit(frame: pd.DataFrame) -> tuple[pd.DataFrame, HerdingModel]:
    """The items and the model of one category, as a run with default settings gives them."""
    result = analyze(frame)
    return result.items, HerdingModel.from_json(result.categories["herding_model"].item())


def world_rows(name: str, seed: int) -> list[Row]:
    """One world's figures against its `TARGETS`."""
    target, (truth, frame) = TARGETS[name], rated_world("herding" if name == "bombed" else name, seed)
    plain = frame.groupby("item_id")["rating"].mean().to_numpy() - truth.intrinsic_score
    (scores, model), case = (
        fit(_bombed(frame, truth.histories, seed) if name == "bombed" else frame),
        target.case,
    )
    intrinsic = scores["intrinsic_score"] - truth.intrinsic_score
    if name == "decline":  # a trend that all items share is left in the scores' level
        intrinsic, plain = intrinsic - intrinsic.mean(), plain - plain.mean()
    found = [at_most(case, "error", float(np.linalg.norm(intrinsic) / np.linalg.norm(plain)), target.error)]
    if target.verdicts:
        found.append(_verdict(case, model, target.verdicts))
    if target.strength:
        found.append(_within(case, "strength", model.herding_strength, *target.strength))
    if target.coverage:
        low, high = scores["intrinsic_low"], scores["intrinsic_high"]
        covered = np.mean((low <= truth.intrinsic_score) & (truth.intrinsic_score <= high))
        found.append(_within(case, "95% intervals cover", float(covered), *target.coverage))
    if target.gap_herding:
        found.append(_gap_herding(case, scores, target.gap_herding))
    if target.ranking_gain:
        gain, figure = _ranking_gain(scores, truth), "rank correlation over both averages"
        found.append(
            Row(case, figure, f"≥ {target.ranking_gain}", f"{gain:+.4f}", gain >= target.ranking_gain)
        )
    return found


def false_alarm_row(name: str, seed: int) -> Row:
    """How often the verdict claims herding, over draws that no other seed shares."""
    case, draws = FALSE_ALARMS[name]
    seeds = range(1000 * (seed + 1), 1000 * (seed + 1) + draws)
    verdicts = [fit(frame_of(world(name, each).histories, each))[1].verdict for each in seeds]
    alarms = sum(verdict in WITH_HERDING for verdict in verdicts)
    return Row(case, f"herding verdicts in {draws} draws", "≤ 1", str(alarms), alarms <= 1)


def shuffled_rows(name: str, seed: int) -> list[Row]:
    """Real ratings in a random order must show no influence."""
    case, (scores, model) = f"{name}, shuffled", fit(shuffled(real_frame(name), seed))
    return [
        at_most(case, "|strength|", abs(model.herding_strength), 0.3),
        _gap_herding(case, scores, 0.02),
        _verdict(case, model, ("none", "too_little_data")),
    ]


def _bombed(frame: pd.DataFrame, histories: Histories, seed: int) -> pd.DataFrame:
    """Error is still measured against the plain mean without the bombs, which is the harder test."""
    wanted, ids, parts = {"bomb": 300, "boost": 0, "change": 0}, frame["item_id"].unique(), [frame]
    for _, item, levels, times in plant(
        histories, frame["time"].to_numpy(), wanted, np.random.default_rng(seed)
    ):
        if sum(map(len, parts[1:])) < 0.01 * len(frame):
            parts.append(pd.DataFrame({"item_id": ids[item], "rating": levels + 1, "time": times}))
    return pd.concat(parts)


def _ranking_gain(scores: pd.DataFrame, truth: World) -> float:
    ours, *averages = (
        spearmanr(scores[key], truth.present_quality).statistic
        for key in ("ranking_score", "extrinsic_score", "bayes_score")
    )
    return float(ours - max(averages))


def _gap_herding(case: str, scores: pd.DataFrame, limit: float) -> Row:
    return at_most(case, "median |gap_herding|", float(np.median(np.abs(scores["gap_herding"]))), limit)


def _verdict(case: str, model: HerdingModel, allowed: tuple[str, ...]) -> Row:
    return Row(case, "verdict", " or ".join(allowed), model.verdict, model.verdict in allowed)


def _within(case: str, figure: str, value: float, low: float, high: float) -> Row:
    return Row(case, figure, f"{low} to {high}", f"{value:.3f}", bool(low <= value <= high))


if __name__ == "__main__":
    print_rows(rows(int(sys.argv[1]) if sys.argv[1:] else 1))

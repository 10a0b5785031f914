"""The herding model's acceptance figures: `python -m benchmarks.herding_calibration [SEED]`."""

import sys
from typing import NamedTuple

import numpy as np
from scipy.stats import spearmanr

from benchmarks.acceptance import Row
from benchmarks.real_data import FILES, real_histories
from persuasion_core.herding.backtest import backtest
from persuasion_core.herding.category import fit_overall
from persuasion_core.herding.items import score_items
from persuasion_core.herding.model import Floats, HerdingModel
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.herding.simulate import World, world
from persuasion_core.histories import Histories

SETTINGS = HerdingSettings()
SAMPLE_RATINGS = 250_000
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
    "decline": Target("Common decline", 0.45, ("none", "drift"), None, None, 0.02, -0.002),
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
            found += shuffled_rows(name, seed) + forecast_rows(name, seed)
    return found


def fit(histories: Histories) -> HerdingModel:
    """Fit on as many items as a run would sample. They come in no order that matters."""
    return fit_overall(histories.select(np.cumsum(histories.lengths) <= SAMPLE_RATINGS), SETTINGS)


def scores_of(histories: Histories, model: HerdingModel) -> dict[str, Floats]:
    """Score items that all belong to one category."""
    return score_items(histories, np.zeros(len(histories), np.int64), [model], SETTINGS)


def world_rows(name: str, seed: int) -> list[Row]:
    """One world's figures against its `TARGETS`."""
    target, truth = TARGETS[name], world(name, seed)
    model = fit(truth.histories)
    scores, case = scores_of(truth.histories, model), target.case
    intrinsic, plain = (scores[key] - truth.intrinsic_score for key in ("intrinsic_score", "extrinsic_score"))
    found = [_at_most(case, "error", float(np.linalg.norm(intrinsic) / np.linalg.norm(plain)), target.error)]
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
    verdicts = [fit(world(name, 1000 * (seed + 1) + draw).histories).verdict for draw in range(draws)]
    alarms = sum(verdict in WITH_HERDING for verdict in verdicts)
    return Row(case, f"herding verdicts in {draws} draws", "≤ 1", str(alarms), alarms <= 1)


def shuffled_rows(name: str, seed: int) -> list[Row]:
    """Real ratings in a random order must show no influence."""
    case, histories = f"{name}, shuffled", real_histories(name, seed, shuffled=True)
    model = fit(histories)
    return [
        _at_most(case, "|strength|", abs(model.herding_strength), 0.3),
        _gap_herding(case, scores_of(histories, model), 0.02),
        _verdict(case, model, ("none", "too_little_data")),
    ]


def forecast_rows(name: str, seed: int) -> list[Row]:
    """Each real item's later ratings, predicted from its first quarter."""
    case, result = (
        f"{name}, forecast from the first 25%",
        backtest(real_histories(name, seed), 0.25, SETTINGS, seed),
    )
    error = {key: result.rmse(predicted) for key, predicted in result.predictions.items()}
    coverage = result.band_coverage(200, max_items=len(result.actual), seed=seed)
    return [
        _at_most(case, "RMSE over the running mean's", error["herding"] / error["running_mean"], 0.92),
        _at_most(case, "RMSE over the Bayesian average's", error["herding"] / error["bayesian_average"], 1.0),
        _within(case, "90% bands cover", coverage, 0.85, 0.95),
    ]


def _ranking_gain(scores: dict[str, Floats], truth: World) -> float:
    ours, *averages = (
        spearmanr(scores[key], truth.present_quality).statistic
        for key in ("ranking_score", "extrinsic_score", "bayes_score")
    )
    return float(ours - max(averages))


def _gap_herding(case: str, scores: dict[str, Floats], limit: float) -> Row:
    return _at_most(case, "median |gap_herding|", float(np.median(np.abs(scores["gap_herding"]))), limit)


def _verdict(case: str, model: HerdingModel, allowed: tuple[str, ...]) -> Row:
    return Row(case, "verdict", " or ".join(allowed), model.verdict, model.verdict in allowed)


def _at_most(case: str, figure: str, value: float, limit: float) -> Row:
    return Row(case, figure, f"≤ {limit}", f"{value:.3f}", bool(value <= limit))


def _within(case: str, figure: str, value: float, low: float, high: float) -> Row:
    return Row(case, figure, f"{low} to {high}", f"{value:.3f}", bool(low <= value <= high))


if __name__ == "__main__":
    for row in rows(int(sys.argv[1]) if sys.argv[1:] else 1):
        print(*row[:-1], "holds" if row.holds else "FAILS", sep=" | ")

"""python -m benchmarks.papers: the tables of docs/papers.md, as Markdown."""

import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.real_data import DATA, FILES, SETS, real_set
from persuasion_core import Lake, Settings, analyze
from persuasion_core.cascade.figures import figure_7
from persuasion_core.pipeline.job import run_job
from persuasion_core.report import item_studies
from persuasion_core.studies.backtest import backtest_lake
from persuasion_core.studies.forecast import forecast_item

CONF = Path(__file__).parents[1] / "conf"
NAMES = {"tripadvisor": "TripAdvisor", "imdb": "IMDb", "electronics": "Electronics"}
Figures = dict[str, tuple[str, str]]  # for each row, the paper's value and ours


def main() -> None:
    if not DATA.is_dir():
        sys.exit(
            "These figures need the real ratings: set PERSUASION_DATA to the folder that holds ratings/."
        )
    print_table("Xie's simulations", {"Here": simulated()})
    with TemporaryDirectory() as folder:
        default = lakes(Path(folder, "default"), Settings())
        as_xie, as_wang = (
            lakes(Path(folder, name), Settings.load(CONF / name)) for name in ("xie.toml", "wang.toml")
        )
        for title, measure, found in (
            ("Xie, with `conf/xie.toml`", xie, as_xie),
            ("Xie, with default settings", xie, default),
            ("Wang, before any model", wang_data, default),
            ("Wang, with `conf/wang.toml`", wang, as_wang),
            ("Wang, with default settings", wang, default),
        ):
            print_table(title, {name: measure(lake) for name, lake in found.items()})
    print_copying()


def lakes(folder: Path, settings: Settings) -> dict[str, Lake]:
    for name, file in FILES.items():
        run_job([str(file)], str(folder / name), settings, in_memory=True)
    return {NAMES[name]: Lake(folder / name) for name in FILES}


def print_table(title: str, columns: Mapping[str, Figures]) -> None:
    print(f"## {title}\n\n| Figure | Paper | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
    for row, (paper, _) in next(iter(columns.values())).items():
        print(f"| {row} | {paper} | {' | '.join(found[row][1] for found in columns.values())} |")
    print(flush=True)


def print_copying() -> None:
    print(
        "## Do reviewers copy?\n\n| Data | `gamma_pooled` | `gamma_drift_share` | `copying` | Its interval |"
    )
    print("|---|--:|--:|--:|--:|")
    for name in SETS:
        row = analyze(real_set(name)).categories.iloc[0]
        test = "{copying:.2f} | {copying_low:.2f} to {copying_high:.2f}".format(**row)
        gamma = "{gamma_pooled:.2f} | {gamma_drift_share:.2f}".format(**row)
        print(f"| {name} | {gamma} | {'– | –' if pd.isna(row['copying']) else test} |")


def simulated() -> Figures:
    errors = {(curve.name, curve.series): curve.y for curve in figure_7(lengths=(800, 2000))}
    rows = {
        "7(a): error in γ, 800 ratings": ("under 5%", errors["honest", "gamma"][0]),
        "7(a): error in the score, 2,000": ("about 5%", errors["honest", "score"][1]),
        "7(a): error in mean reads, 2,000": ("about 7%", errors["honest", "mean_reads"][1]),
        "7(b): error in γ under attack, 2,000": ("about 5%", errors["attacked", "gamma"][1]),
        "7(b): error in the score": ("about 5%", errors["attacked", "score"][1]),
        "7(b): error in mean reads": ("about 10%", errors["attacked", "mean_reads"][1]),
    }
    return {row: (paper, share(value)) for row, (paper, value) in rows.items()}


def xie(lake: Lake) -> Figures:
    items, (category,) = lake.read("items"), lake.read("categories").to_dict("records")
    fitted = items[items["cascade_status"] == "fitted"]
    # At γ = 0 an item has no β of its own.
    fitted = fitted.assign(mean_reads=fitted["mean_reads"].where(fitted["gamma"] > 0))
    gamma, reads = fitted["gamma"], fitted["mean_reads"]
    # The paper's bins are (2, 3], (3, 4] and (4, 5]. Ten levels are halved to fit them.
    stars = np.ceil(fitted["extrinsic_score"] * 5 / lake.commit.scale.high)
    by_score = fitted[["gamma", "mean_reads"]].groupby(stars).mean().reindex([3, 4, 5])
    errors = [curve(lake, "estimation_error", series).get(200, np.nan) for series in ("opinion", "quality")]
    return {
        "8: items under 300 ratings": ("about 80%", share((items["n_ratings"] < 300).mean())),
        "8: items fitted": ("738 Amazon, 507 TripAdvisor", f"{len(fitted):,}"),
        "9: γ from 0.1 to 0.4": ("most", share(gamma.between(0.1, 0.4).mean())),
        "9: γ under 0.05": ("about 10%", share((gamma < 0.05).mean())),
        "9: γ over 0.6": ("very few", share((gamma > 0.6).mean())),
        "9: mean γ": ("higher on TripAdvisor", number(gamma.mean())),
        "9: γ at scores 3, 4, 5": ("falls", numbers(by_score["gamma"])),
        "10: median of mean reads": ("about 11", number(reads.median())),
        "11: reads at scores 3, 4, 5": ("falls", numbers(by_score["mean_reads"])),
        "11: γ at up to 5 reads, and above": (
            "falls",
            numbers(gamma[part].mean() for part in (reads <= 5, reads > 5)),
        ),
        "12: opinion error at 200 ratings": ("about 20%", share(errors[0])),
        "12: score error at 200 ratings": ("about 5%", share(errors[1])),
        "`gamma_pooled`": ("", number(category["gamma_pooled"])),
        "`gamma_drift_share`": ("", number(category["gamma_drift_share"])),
    }


def wang_data(lake: Lake) -> Figures:
    (category,), scale = lake.read("categories").to_dict("records"), lake.commit.scale
    p_values, means = (
        curve(lake, "dickey_fuller", "share of items"),
        curve(lake, "mean_by_position", "mean rating"),
    )
    top, bottom = (curve(lake, "history_correlation", f"level {level}") for level in (scale.levels, 1))
    return {
        "Table 1: mean rating": ("3.8 to 4.4", number(category["mean_score"])),
        "Table 1: mean entropy": ("0.56 to 0.96", number(category["mean_entropy"])),
        "1A: unit root not rejected at 5%": ("most", share(p_values[p_values.index > 0.05].sum())),
        "1B: top level, after 10 and 100 ratings": ("positive, grows", numbers(top.reindex([10, 100]))),
        "1B: lowest level": ("negative, grows", numbers(bottom.reindex([10, 100]))),
        "1C: mean of ratings 1-10 and 91-100": (
            "no shift",
            numbers(means.loc[n : n + 9].mean() for n in (1, 91)),
        ),
    }


def wang(lake: Lake) -> Figures:
    (category,), scale = lake.read("categories").to_dict("records"), lake.commit.scale
    errors = {name: error for name, (error,) in backtest_lake(lake, shares=(0.25,)).errors.items()}
    theta = np.stack(category["theta"])
    # The paper's θ acts on raw counts, so it is given per 100 ratings, as its strength is.
    theta = (theta - theta.mean(axis=0)) * (
        100 if lake.commit.settings["herding"]["estimator"] == "paper" else 1
    )
    what_if = forecast_item(lake, item_studies.alike_in_mean(lake)[0], 200, (50, scale.high)).forecast.what_if
    assert what_if
    return {
        "2: error from the first 25% of ratings": ("", number(errors["herding"])),
        "2: that of `forecast_score`": ("", number(errors["forecast_score"])),
        "2: the running mean's": ("higher", number(errors["running_mean"])),
        "2: the Bayesian average's": ("", number(errors["bayesian_average"])),
        "3: top level on top, on lowest": ("positive, negative", numbers(theta[[-1, 0], -1])),
        "3: size of θ's top column over its lowest": (
            "over 1",
            number(np.divide(*abs(theta).sum(axis=0)[[-1, 0]])),
        ),
        "3: strength, forward and reversed": (
            "",
            numbers([category["herding_strength"], category["herding_strength_reversed"]]),
        ),
        "4: gaps over 0.5": ("over 50%", share(category["gap_share_over_half"])),
        "4: median gap": ("over 0.5", number(category["typical_gap"])),
        "4: its parts: sampling, trend, herding": (
            "",
            numbers(category[f"typical_gap_{part}"] for part in ("sampling", "trend", "herding")),
        ),
        "6: lift after 200 ratings: arithmetic, influence": (
            "",
            numbers([what_if.arithmetic[-1], what_if.influence[-1]]),
        ),
        "`verdict`": ("herding", f"`{category['verdict']}`"),
    }


def curve(lake: Lake, name: str, series: str) -> pd.Series:
    curves = lake.read("curves")
    return curves[(curves["curve"] == name) & (curves["series"] == series)].set_index("x")["y"]


def number(value: float | None) -> str:
    """Two significant digits, and at most four decimals. A dash where there is nothing to measure."""
    if value is None or np.isnan(value):
        return "–"
    value = round(float(f"{value:.2g}"), 4)
    decimals = min(4, max(0, 1 - int(np.floor(np.log10(abs(value)))))) if value else 0
    return f"{value:z.{decimals}f}".replace("-", "−")


def numbers(values: Iterable[float]) -> str:
    return ", ".join(map(number, values))


def share(value: float) -> str:
    return "–" if np.isnan(value) else f"{number(100 * value)}%"


if __name__ == "__main__":
    main()

"""The commands that look ahead: `forecast` and `backtest`."""

import re
from dataclasses import asdict
from typing import Annotated, Any

import typer

from persuasion_core.cli.console import output, print_json, print_table, shown
from persuasion_core.cli.options import ItemArgument, JsonOption, LakeArgument, RunOption
from persuasion_core.errors import InputError
lazy from persuasion_core.herding.forecast import Band, WhatIf
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.report.words import counted
lazy from persuasion_core.studies.backtest import backtest_lake
lazy from persuasion_core.studies.forecast import forecast_item
lazy from persuasion_core.studies.injection import Injection

_STEPS = (0, 10, 25, 50, 100, 200, 500, 1000)
_METHODS = {
    "forecast_score": "forecast_score",
    "recency_mean": "recency mean",
    "herding": "herding model alone",
    "cascade": "cascade alone",
    "running_mean": "running mean",
    "bayesian_average": "Bayesian average",
}


def forecast(
    lake: LakeArgument,
    item: ItemArgument,
    horizon: Annotated[int, typer.Option(help="How many ratings to look ahead.")] = 200,
    inject: Annotated[
        str | None,
        typer.Option(metavar="COUNTxRATING", help="What if these ratings were added now, as 50x5."),
    ] = None,
    days: Annotated[int, typer.Option(help="Over how many days they would be added.")] = 1,
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast an item's next ratings, and what injected ones would do to them."""
    match = re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(-?\d+(?:\.\d+)?)\s*", inject or "")
    if inject is not None and not match:
        raise InputError(f"--inject takes a count and a rating, such as 50x5 for fifty 5s, not {inject!r}.")
    added = (int(match[1]), float(match[2])) if match else None
    result = forecast_item(Lake(lake, run), item, horizon, added, days)
    row, found = result.item, result.forecast
    if as_json:
        parts = vars(found) | {"injection": result.injection}
        print_json({"item_id": row["item_id"], "verdict": result.model.verdict, **_plain(parts)})
        return
    output.print(shown(row["title"] or row["item_id"]), style="bold")
    output.print(f"{counted(row['n_ratings'], 'rating')} so far, averaging {row['extrinsic_score']:.2f}.\n")
    steps = [step for step in _STEPS if step < horizon] + [horizon]
    rows = [
        (f"{step:,}", _band(found.new_ratings, step - 1), _band(found.average, step)) for step in steps[1:]
    ]
    print_table(output, ("next", "their mean (90% band)", "average on show (90% band)"), rows, ())
    if found.what_if and added:
        output.print(f"\nIf {counted(added[0], 'rating')} of {added[1]:g} were added now:\n", style="bold")
        _print_what_if(found.what_if, steps, result.model.herding_share > 0.005, result.model.verdict)
        _print_injection(result.injection, added[0])


def backtest(
    lake: LakeArgument,
    category: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the largest.")] = None,
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well each model predicts items' later ratings from their earlier ones."""
    source = Lake(lake, run)
    result = backtest_lake(source, category)
    if as_json:
        print_json(asdict(result))
        return
    size = f"{counted(result.items, 'item')} with {result.ratings:,} ratings"
    output.print(shown(f"{result.category}: {'a sample of ' * result.sampled}{size}"), style="bold")
    output.print(
        "Root mean square error of the mean of each item's next 50 ratings, fitted only up to a date.\n"
    )
    rows = [(_METHODS[name], *(f"{error:.3f}" for error in errors)) for name, errors in result.errors.items()]
    cuts = [
        f"{date}\n{share:.0%} of ratings" for date, share in zip(result.dates, result.shares, strict=True)
    ]
    print_table(output, ("method", *cuts), rows, (0,))
    output.print(
        f"\nFrom the first date, the 90% forecast bands held {result.band_coverage:.0%} of what followed."
    )
    if category is None and source.commit.rows["categories"] > 1:
        output.print("This is the largest category. Choose another with --category.")


def _print_what_if(what_if: WhatIf, steps: list[int], has_influence: bool, verdict: str) -> None:
    parts = (what_if.lift, what_if.arithmetic, what_if.influence)
    rows = [
        (f"{step:,}", _band(what_if.average, step), *(f"{part[step]:+z.3f}" for part in parts))
        for step in steps
    ]
    print_table(output, ("after", "average on show (90% band)", "lift", "arithmetic", "influence"), rows, ())
    half, gone = (
        "never, in practice" if count is None else f"after {counted(count, 'real rating')}"
        for count in (what_if.half_life, what_if.lasts)
    )
    if what_if.lasts == 0:
        output.print("\nThe lift is too small to see from the start.")
    else:
        output.print(f"\nThe lift halves {half}, and is too small to see {gone}.")
    output.print("Arithmetic is the added ratings' own weight; influence is their effect on later ones.")
    if not has_influence:
        output.print(f"The category's verdict is {verdict}, which supports no influence.")


def _print_injection(injection: Injection | None, count: int) -> None:
    if not injection:
        output.print(
            "\nThis run is too old to tell what they would do to the ranking score. Run the job again."
        )
        return
    fate = "they would not be caught"
    if injection.set_aside:
        share = "all" if injection.set_aside == count else f"{injection.set_aside:,}"
        fate = f"they would be caught as an incident, and {share} of them set aside"
    output.print(f"\nAdded over {counted(injection.days, 'day')}, {fate}.")
    output.print(
        f"Its ranking score would go from {injection.ranking_before:.2f} to {injection.ranking_after:.2f}, "
        f"and its rank from {injection.rank_before:,} to {injection.rank_after:,}."
    )


def _band(band: Band, step: int) -> str:
    return f"{band.mean[step]:.2f} ({band.low[step]:.2f} to {band.high[step]:.2f})"


def _plain(value: Any) -> Any:
    """Bands, what-ifs and arrays as dictionaries and lists."""
    if hasattr(value, "tolist"):
        return value.tolist()
    fields = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", value)
    return {name: _plain(part) for name, part in fields.items()} if isinstance(fields, dict) else value

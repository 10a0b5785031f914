"""The commands that look ahead: `forecast` and `backtest`."""

import re
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

import typer

from persuasion_core.cli.console import counted, output, print_json, print_table, shown
from persuasion_core.cli.options import ItemArgument, JsonOption, LakeArgument, RunOption
from persuasion_core.errors import InputError

if TYPE_CHECKING:
    from persuasion_core.herding.forecast import Band, WhatIf

_STEPS = (0, 10, 25, 50, 100, 200, 500, 1000)


def forecast(
    lake: LakeArgument,
    item: ItemArgument,
    horizon: Annotated[int, typer.Option(help="How many ratings to look ahead.")] = 200,
    inject: Annotated[
        str | None,
        typer.Option(metavar="COUNTxRATING", help="What if these ratings were added now, as 50x5."),
    ] = None,
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """Forecast an item's next ratings, and what injected ones would do to them."""
    match = re.fullmatch(r"\s*(\d+)\s*[xX×]\s*(-?\d+(?:\.\d+)?)\s*", inject or "")
    if inject is not None and not match:
        raise InputError(f"--inject takes a count and a rating, such as 50x5 for fifty 5s, not {inject!r}.")
    from persuasion_core.lake.lake import Lake
    from persuasion_core.studies.forecast import forecast_item

    added = (int(match[1]), float(match[2])) if match else None
    result = forecast_item(Lake(lake, run), item, horizon, added)
    row, found = result.item, result.forecast
    if as_json:
        print_json({"item_id": row["item_id"], "verdict": result.model.verdict, **_plain(vars(found))})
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


def backtest(
    lake: LakeArgument,
    category: Annotated[str | None, typer.Option(metavar="NAME", help="By default, the largest.")] = None,
    run: RunOption = None,
    as_json: JsonOption = False,
) -> None:
    """Measure how well each model predicts items' later ratings from their earlier ones."""
    from persuasion_core.lake.lake import Lake
    from persuasion_core.studies.backtest import backtest_lake

    source = Lake(lake, run)
    result = backtest_lake(source, category)
    if as_json:
        print_json(asdict(result))
        return
    output.print(
        shown(f"{result.category}: {counted(result.items, 'item')} with {result.ratings:,} ratings"),
        style="bold",
    )
    output.print("Root mean square error of each item's later mean, fitted only on the history before it.\n")
    rows = [
        (f"{share:.0%}", *(f"{errors[place]:.3f}" for errors in result.errors.values()))
        for place, share in enumerate(result.shares)
    ]
    print_table(output, ("history used", "herding", "cascade", "running mean", "Bayesian average"), rows, ())
    output.print(
        f"\nFrom half the history, the 90% forecast bands held {result.band_coverage:.0%} of what followed."
    )
    if category is None and source.commit.rows["categories"] > 1:
        output.print("This is the largest category. Choose another with --category.")


def _print_what_if(what_if: "WhatIf", steps: list[int], has_influence: bool, verdict: str) -> None:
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


def _band(band: "Band", step: int) -> str:
    return f"{band.mean[step]:.2f} ({band.low[step]:.2f} to {band.high[step]:.2f})"


def _plain(value: Any) -> Any:
    """Bands, what-ifs and arrays as dictionaries and lists."""
    if hasattr(value, "tolist"):
        return value.tolist()
    fields = value._asdict() if hasattr(value, "_asdict") else getattr(value, "__dict__", value)
    return {name: _plain(part) for name, part in fields.items()} if isinstance(fields, dict) else value

"""The command `demo`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer
lazy import pyarrow as pa

from persuasion_core.cli import look, summary
from persuasion_core.cli.console import errors, print_table, shown
from persuasion_core.cli.simulate import write_dump
lazy from persuasion_core.cli.progress import showing_progress
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.pipeline.job import run_job
lazy from persuasion_core.settings import Settings
lazy from persuasion_core.studies.example import SEGMENTS

_SIMULATED_AS = {
    "Books": "herding",
    "Hotels": "drift",
    "Games": "both",
    "Films": "a cascade",
    "Tools": "no influence",
    "Maps": "12 items",
}


def demo(
    folder: Annotated[Path, typer.Argument(help="Where the dump, the lake and the report go.")] = Path(
        "persuasion-demo"
    ),
) -> None:
    """Simulate a dump, fit it, write a report, and show how well the known truth was recovered."""
    dump, lake = folder / "simulated-ratings.csv", str(folder / "lake")
    errors.print(shown(f"Simulating {len(SEGMENTS)} categories into {dump}"))
    truths = write_dump(dump, SEGMENTS, seed=0)
    with showing_progress() as clock:
        outcome = run_job([str(dump)], lake, Settings(), clock=clock)
    summary.print_summary(outcome)
    _print_recovery(lake, truths, {row["category"]: row["verdict"] for row in outcome.categories})
    _print_planted(lake, truths)
    errors.print("\nTry: " + shown(f"persuasion show {shlex.quote(lake)} books-1"))
    look.report(lake, folder / "report.html")


def _print_planted(lake: str, truths: list[pa.Table]) -> None:
    items = Lake(lake).read("items").set_index("item_id")
    found = Lake(lake).read("incidents").groupby("item_id")["status"].agg(", ".join)
    rows = []
    for table in (table for table in truths if "planted" in table.column_names):
        for truth in table.filter(table["planted"].is_valid()).to_pylist():
            item = items.loc[truth["item_id"]]
            scores = truth["present_score"], item["extrinsic_score"], item["ranking_score"]
            status = found.get(truth["item_id"], "missed")
            rows.append((truth["item_id"], truth["planted"], status, *(f"{score:.2f}" for score in scores)))
    errors.print("\nWhat was planted, and what became of it.")
    header = ("item", "planted", "incident", "true quality\nnow", "plain\nmean", "ranking\nscore")
    print_table(errors, header, rows, (0, 1, 2))


def _print_recovery(lake: str, truths: list[pa.Table], verdicts: dict[str, str]) -> None:
    items = Lake(lake).read("items").set_index("item_id")
    rows = []
    for table in truths:
        truth = table.select(["item_id", "true_score"]).to_pandas().set_index("item_id")["true_score"]
        found, name = items.loc[truth.index], table["category"][0].as_py()
        plain, ours = (
            ((found[column] - truth) ** 2).mean() ** 0.5 for column in ("extrinsic_score", "intrinsic_score")
        )
        covered = truth.between(found["intrinsic_low"], found["intrinsic_high"]).mean()
        rows.append(
            (name, _SIMULATED_AS[name], verdicts[name], f"{plain:.3f}", f"{ours:.3f}", f"{covered:.0%}")
        )
    errors.print("\nAgainst the truth. Errors are root mean squares, in stars.")
    header = (
        "category",
        "simulated as",
        "verdict",
        "error of\nplain mean",
        "error of\nintrinsic",
        "in 95%\ninterval",
    )
    print_table(errors, header, rows, (0, 1, 2))

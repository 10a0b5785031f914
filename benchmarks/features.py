"""Every other command and the Python interface, on a small lake and a paper-scale one."""

import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.inputs import PAPER_ITEMS, PAPER_RATINGS
from benchmarks.real_data import FILES
from benchmarks.timing import timed
from persuasion_core import Lake

HEADER = ("Command, with start-up", "TripAdvisor", "28M ratings")


def rows(paper_scale: Path, folder: Path) -> Iterator[tuple[str, ...]]:
    """The better of two runs of each command."""
    times: dict[str, list[str]] = {}
    for size, source, simulated in (
        ("small", FILES["tripadvisor"], (1849, 241_320)),
        ("large", paper_scale, (PAPER_ITEMS, PAPER_RATINGS)),
    ):
        lake = folder / size
        timed("persuasion", "run", source, "--lake", lake)
        items = Lake(lake).read("items", columns=["item_id", "n_ratings"])
        item = items.loc[items["n_ratings"].idxmax(), "item_id"]
        commands: dict[str, list[object]] = {
            "`import persuasion_core`": [sys.executable, "-c", "import persuasion_core"],
            "`--help`": ["persuasion", "--help"],
            "`run`, nothing changed": ["persuasion", "run", source, "--lake", lake],
            "`runs`": ["persuasion", "runs", lake],
            "`prune`": ["persuasion", "prune", lake],
            "`show`": ["persuasion", "show", lake, item],
            "`forecast --inject 50x5`": ["persuasion", "forecast", lake, item, "--inject", "50x5"],
            "`report`": ["persuasion", "report", lake, "-o", folder / "report.html"],
            "`backtest`": ["persuasion", "backtest", lake],
            '`Lake.read("items")`': [
                sys.executable,
                "-c",
                f"import persuasion_core as p; p.Lake({str(lake)!r}).read('items')",
            ],
            **{
                f"`export items` to {kind}": [
                    "persuasion",
                    "export",
                    lake,
                    "items",
                    "-o",
                    folder / f"items.{kind}",
                ]
                for kind in ("parquet", "csv", "jsonl")
            },
            "`simulate` as many ratings": [
                "persuasion",
                "simulate",
                folder / "simulated.csv",
                "--items",
                simulated[0],
                "--ratings",
                simulated[1],
            ],
        }
        for name, command in commands.items():
            times.setdefault(name, []).append(f"{min(timed(*command).seconds for _ in range(2)):.2f} s")
    return ((name, *seconds) for name, seconds in times.items())

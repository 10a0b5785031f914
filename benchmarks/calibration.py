"""python -m benchmarks.calibration [SEED...]: every acceptance figure beside its measurement, as Markdown."""

import sys

from benchmarks import (
    attacks,
    audience,
    cascade_calibration,
    copying,
    forecasts,
    herding_calibration,
    stability,
)
from benchmarks.acceptance import Row
from benchmarks.real_data import DATA


def main(seeds: list[int]) -> None:
    if not DATA.is_dir():
        sys.exit("Some figures need the real ratings: set PERSUASION_DATA to the folder that holds ratings/.")
    figures: dict[tuple[str, str, str], list[Row]] = {}
    for seed in seeds:
        print(f"Seed {seed}", file=sys.stderr)
        parts = cascade_calibration, herding_calibration, attacks, audience, copying, forecasts, stability
        for row in (row for part in parts for row in part.rows(seed)):
            figures.setdefault((row.case, row.figure, row.must_hold), []).append(row)
    print(
        f"| Case | Figure | Must hold | Seeds {', '.join(map(str, seeds))} | Holds |\n|---|---|---|---|---|"
    )
    for key, rows in figures.items():
        measured = ", ".join(
            dict.fromkeys(row.measured for row in rows)
            if len({r.measured for r in rows}) == 1
            else [row.measured for row in rows]
        )
        cells = [*key, measured, f"{sum(row.holds for row in rows)} of {len(rows)}"]
        print("|", " | ".join(cell.replace("|", "\\|") for cell in cells), "|")
    print("", *attacks.limits(seeds[0]), sep="\n")
    sys.exit(not all(row.holds for rows in figures.values() for row in rows))


if __name__ == "__main__":
    main([int(seed) for seed in sys.argv[1:]] or [11, 12, 13, 14, 15])

"""How much of each item's star rating is its own quality, and how much is reviewers following reviews."""

from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.version import __version__
lazy from persuasion_core.cascade.fit import fit_cascade
lazy from persuasion_core.lake.lake import Lake
lazy from persuasion_core.pipeline.analyze import analyze
lazy from persuasion_core.report.timeline import item_history
lazy from persuasion_core.settings import Settings
lazy from persuasion_core.studies.backtest import backtest_lake
lazy from persuasion_core.studies.example import example_lake
lazy from persuasion_core.studies.forecast import forecast_item

__all__ = [
    "InputError",
    "Lake",
    "PersuasionError",
    "Settings",
    "__version__",
    "analyze",
    "backtest_lake",
    "example_lake",
    "fit_cascade",
    "forecast_item",
    "item_history",
]

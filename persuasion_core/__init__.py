"""How much of each item's star rating is its own quality, and how much is reviewers following reviews."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from persuasion_core.errors import InputError, PersuasionError
from persuasion_core.version import __version__

if TYPE_CHECKING:
    from persuasion_core.cascade.fit import fit_cascade
    from persuasion_core.lake.lake import Lake
    from persuasion_core.pipeline.analyze import analyze
    from persuasion_core.report.timeline import item_history
    from persuasion_core.settings import Settings
    from persuasion_core.studies.backtest import backtest_lake
    from persuasion_core.studies.example import example_lake
    from persuasion_core.studies.forecast import forecast_item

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

# Each name loads on first use, so that importing the package costs neither numba nor Spark.
_HOMES = {
    "Lake": "lake.lake",
    "Settings": "settings",
    "analyze": "pipeline.analyze",
    "backtest_lake": "studies.backtest",
    "example_lake": "studies.example",
    "fit_cascade": "cascade.fit",
    "forecast_item": "studies.forecast",
    "item_history": "report.timeline",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

"""The list of models, and what each must offer. docs/code.md shows how to add one."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any, Protocol, cast

lazy import numpy as np
lazy from numpy.typing import NDArray

from persuasion_core.cascade.settings import CascadeSettings
from persuasion_core.columns import Column
from persuasion_core.herding.settings import HerdingSettings
from persuasion_core.present.settings import PresentSettings
from persuasion_core.reviewers.settings import ReviewerSettings
lazy from persuasion_core.curve import Curve
lazy from persuasion_core.histories import Ratings, Sample
lazy from persuasion_core.scale import Scale


@dataclass(frozen=True)
class Models:
    """One line for each model, in the order in which they run: its package's name, and its settings."""

    herding: HerdingSettings = field(default_factory=HerdingSettings)
    reviewers: ReviewerSettings = field(default_factory=ReviewerSettings)
    cascade: CascadeSettings = field(default_factory=CascadeSettings)
    present: PresentSettings = field(default_factory=PresentSettings)


MODELS = tuple(model.name for model in fields(Models))


class Steps(Protocol):
    """The module `steps` of a model's package. A fit is whatever a category's items share."""

    def fit(self, sample: Sample, overall: Any | None, settings: Any, seed: int) -> Any:
        """Fit one category, starting from the `overall` fit. Without one, the sample is of all categories.

        Small categories share the fit to a sample of no items.
        """

    def describe(self, fit: Any) -> Mapping[str, Any]:
        """The values of the model's `CATEGORY_COLUMNS`."""

    def curves(self, fit: Any, sample: Sample, scale: Scale, seed: int) -> Iterable[Curve]:
        """The model's rows of `curves`, on the input's scale."""

    def score(
        self,
        ratings: Ratings,
        category: NDArray[np.int64],
        fits: Sequence[Any],
        settings: Any,
        earlier: Mapping[str, NDArray[Any]],
    ) -> Mapping[str, NDArray[Any]]:
        """The values of the model's `ITEM_COLUMNS`. Item j belongs with `fits[category[j]]`.

        `earlier` has what the models that are listed before this one gave. A model may replace any of that,
        and may add values that only later models read.
        """


def steps_of(model: str) -> Steps:
    """A model's steps. Importing them brings in numba, so it waits until they are needed."""
    return cast(Steps, import_module(f"persuasion_core.{model}.steps"))


def item_columns() -> list[Column]:
    """Every model's columns of `items`."""
    return [column for model in MODELS for column in columns_of(model).ITEM_COLUMNS]


def category_columns() -> list[Column]:
    """Every model's columns of `categories`."""
    return [column for model in MODELS for column in columns_of(model).CATEGORY_COLUMNS]


def columns_of(model: str) -> Any:
    """The module that holds a model's `ITEM_COLUMNS` and `CATEGORY_COLUMNS`."""
    return import_module(f"persuasion_core.{model}.columns")

"""What a category's sample says about its cascades: a few dozen numbers that every item's scores draw on."""

import json
from dataclasses import dataclass, fields
from typing import Self

import numpy as np

from persuasion_core.curve import Curve


@dataclass(frozen=True, eq=False)
class CascadeModel:
    """One category's cascade. γ and β are on the footing that the `beta0` setting gives them."""

    gamma_pooled: float
    gamma_pooled_se: float
    beta_pooled: tuple[float, ...]
    gamma_drift_share: float | None
    alpha_prior: tuple[float, ...]  # Dirichlet counts, one a level
    gamma_prior: tuple[float, ...]  # the share of items near each of `shrinkage.KNOTS`
    borrowed: bool
    sample_items: int
    sample_ratings: int
    curves: tuple[Curve, ...] = ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, CascadeModel) and self.to_json() == other.to_json()

    def to_json(self) -> str:
        """Strict JSON, from which `from_json` restores every digit."""
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        return json.dumps(values, default=np.ndarray.tolist, allow_nan=False)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """The model that `to_json` wrote."""
        values = json.loads(text)
        values["curves"] = [
            Curve(name, series, np.array(x, np.float64), np.array(y, np.float64), np.array(n, np.int64))
            for name, series, x, y, n in values["curves"]
        ]
        return cls(**{key: tuple(v) if isinstance(v, list) else v for key, v in values.items()})  # type: ignore[arg-type]

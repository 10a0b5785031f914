"""Which items' cascades are significant, at a false discovery rate over the whole run."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from persuasion_core.stages.frames import P_VALUES, build

FALSE_DISCOVERY_RATE = 0.05


def rounded_p_value(p_value: NDArray[np.float64]) -> NDArray[np.float64]:
    """P-values rounded up to four digits."""
    p = p_value.clip(1e-300, 1)
    exponent = np.floor(np.log10(p))
    return np.asarray(np.ceil(p / 10 ** (exponent - 3) - 1e-9).clip(1000, 9999) / 10 ** (3 - exponent))


def count_p_values(scored: pa.Table) -> pa.Table:
    """The column `gamma_p_value` of SCORED, to P_VALUES. Those too large to matter are counted as 1."""
    p = scored["gamma_p_value"].drop_null().to_numpy()
    distinct, items = np.unique(np.where(p <= FALSE_DISCOVERY_RATE, p, 1), return_counts=True)
    return build(P_VALUES, {"whole": 0, "p_value": distinct, "items": items})


def largest_significant(p_values: pa.Table) -> float:
    """Benjamini and Hochberg's (1995) cut-off, from the run's P_VALUES."""
    p, items = (p_values.sort_by("p_value")[name].to_numpy() for name in ("p_value", "items"))
    return float(p[p <= FALSE_DISCOVERY_RATE * np.cumsum(items) / max(items.sum(), 1)].max(initial=-1))

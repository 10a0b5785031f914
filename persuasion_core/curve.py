"""One line or histogram behind a figure."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Curve(NamedTuple):
    """Points of the series `series` in the figure `name`. `n` counts the items behind each point."""

    name: str
    series: str
    x: NDArray[np.float64]
    y: NDArray[np.float64]
    n: NDArray[np.int64]

"""A chart that a notebook shows inline, and the chart of any curves."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import vl_convert
from numpy.typing import ArrayLike

from persuasion_core.curve import Curve
from persuasion_core.errors import InputError
from persuasion_core.report import specs
from persuasion_core.report.specs import Spec

Rows = list[dict[str, Any]]
_WIDTH, _NOTE_WIDTH = 440, 84


@dataclass(frozen=True, repr=False)
class Chart:
    """A Vega-Lite specification with its data. `a | b` sets two side by side, and `a & b` stacks them."""

    view: Spec

    @classmethod
    def of(cls, spec: Spec, rows: Rows, title: str, note: str) -> Self:
        """Give a specification its data, a title and a line on how to read it."""
        spec = spec | {"data": {"values": rows}}
        if title or note:
            spec["title"] = {"text": plain(title), "subtitle": textwrap.wrap(plain(note), _NOTE_WIDTH)}
        if "facet" in spec:
            return cls(spec | {"spec": spec["spec"] | {"width": _WIDTH // 2}})
        if "vconcat" in spec:
            return cls(spec | {"vconcat": [part | {"width": _WIDTH} for part in spec["vconcat"]]})
        return cls(spec | {"width": _WIDTH})

    @property
    def spec(self) -> Spec:
        """The whole specification, for any tool that reads Vega-Lite."""
        return self.view | {"config": specs.CONFIG, "padding": 12}

    def svg(self) -> str:
        """The picture, drawn without a browser or a network."""
        return vl_convert.vegalite_to_svg(self.spec)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .svg or .png file."""
        path = Path(path)
        if path.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"{path}: the name must end in .svg or .png.")
        svg = self.svg()
        path.write_bytes(svg.encode() if path.suffix.lower() == ".svg" else vl_convert.svg_to_png(svg, 2))

    def _repr_svg_(self) -> str:
        return self.svg()

    def __or__(self, other: Chart) -> Chart:
        return self._joined("hconcat", other)

    def __and__(self, other: Chart) -> Chart:
        return self._joined("vconcat", other)

    def _joined(self, how: str, other: Chart) -> Chart:
        return Chart({how: [self.view, other.view], "resolve": {"scale": {"color": "independent"}}})


def plot(
    curves: Sequence[Curve],
    *,
    x: str,
    y: str,
    title: str = "",
    note: str = "",
    kind: Literal["line", "bar", "point"] = "line",
    bands: Sequence[tuple[Curve, Curve]] = (),
    log_x: bool = False,
    log_y: bool = False,
    percent: bool = False,
) -> Chart:
    """Draw curves, each named by its `series`, on axes labelled `x` and `y`.

    A band is a lower and an upper curve over the same x, and takes the colour of the lower one's `series`.
    `percent` writes y as a percentage. Points that are not finite, or not on a log axis, are left out.
    """
    if kind not in ("line", "bar", "point"):
        raise InputError(f"There is no kind of chart {kind!r}. The kinds are line, bar and point.")
    if kind == "bar" and (bands or log_x or log_y):
        raise InputError("Bars take neither bands nor a log axis. Use kind='line' or kind='point'.")
    if not curves:
        raise InputError("There is nothing to plot. Give at least one curve.")
    for curve in (*curves, *(edge for band in bands for edge in band)):
        if len(curve.x) != len(curve.y):
            raise InputError(f"The curve {curve.series!r} has {len(curve.x)} x values and {len(curve.y)} y.")

    def row(curve: Curve, **ys: ArrayLike) -> dict[str, Any]:
        points = {name: _drawable(values, log_y) for name, values in ys.items()}
        return {"series": plain(curve.series), "x": _drawable(curve.x, log_x)} | points

    rows = [row(curve, y=curve.y) for curve in curves]
    rows += [row(low, low=low.y, high=high.y) | {"band": place} for place, (low, high) in enumerate(bands)]
    colour = specs.colours(list(dict.fromkeys(row["series"] for row in rows)))
    x_axis = specs.axis(plain(x), **({"type": "log"} if log_x else {}), nice=False)
    y_axis = specs.axis(plain(y), "~%" if percent else "", **({"type": "log"} if log_y else {}))
    if kind == "bar":
        steps = np.diff(np.unique(np.concatenate([curve.x for curve in curves]).round(9)))
        width = float(np.nanmin(steps)) if len(steps) else 1.0
        return Chart.of(specs.bars(x_axis, y_axis, colour), side_by_side(rows, width), title, note)
    dots = kind == "point" or max(len(curve.x) for curve in curves) <= 25
    spec = specs.lines(x_axis, y_axis, colour, dots, joined=kind == "line", bands=bool(bands))
    return Chart.of(spec, rows, title, note)


def side_by_side(rows: Rows, width: float) -> Rows:
    """Share the `width` around each x among the bars of all series."""
    edges = np.linspace(-0.45 * width, 0.45 * width, len(rows) + 1).round(12).tolist()
    return [row | {"left": edges[place], "right": edges[place + 1]} for place, row in enumerate(rows)]


def plain(text: str) -> str:
    """Text that an SVG file can hold."""
    return "".join(char if char.isprintable() else " " for char in text)


def _drawable(values: ArrayLike, log: bool) -> list[float | None]:
    numbers = np.asarray(values, np.float64)
    known = np.isfinite(numbers) & ((numbers > 0) | (not log))
    return [number if ok else None for number, ok in zip(numbers.tolist(), known, strict=True)]

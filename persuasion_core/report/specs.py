"""Vega-Lite specifications without their data, so that Python and the page's script draw the same charts.

Data is a list of rows, one for each series, with its points as lists. Labels travel as data, never inside
an expression, so they stay text.
"""

from collections.abc import Sequence
from typing import Any

Spec = dict[str, Any]

INK, MUTED, RULE = "#1c2733", "#5b6875", "#e4e8ec"
BLUE, ORANGE, GREEN, PURPLE, GREY = "#2166ac", "#d9700f", "#1b8a6b", "#8456b0", "#8d99a6"
RED = "#c23b4e"
PALETTE = (BLUE, ORANGE, GREEN, PURPLE, GREY, RED, "#3aa6c9", "#a58a12", "#7a4b2a", INK)
HEIGHT = 230

CONFIG: Spec = {
    "font": "Helvetica Neue, Arial, Liberation Sans, sans-serif",
    "view": {"stroke": None},
    "mark": {"aria": False},
    "axis": {
        "labelColor": MUTED,
        "labelFontSize": 11,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
        "gridColor": RULE,
        "domainColor": GREY,
        "tickColor": GREY,
    },
    "axisX": {"grid": False, "labelAngle": 0, "labelSeparation": 6},
    "axisY": {"domain": False, "ticks": False, "labelPadding": 6},
    "legend": {"orient": "top", "labelColor": INK, "labelFontSize": 12, "labelLimit": 240, "offset": 10},
    "header": {"labelColor": INK, "labelFontSize": 12},
    "title": {
        "anchor": "start",
        "color": INK,
        "fontSize": 15,
        "offset": 14,
        "subtitleColor": MUTED,
        "subtitlePadding": 6,
    },
}


def axis(title: str, style: str = "", **scale: Any) -> Spec:
    """A numeric axis. `style` is a d3 number format, and the rest are a Vega-Lite scale's properties."""
    ticks: Spec = {"tickCount": 6} | ({"format": style} if style else {})
    if style.endswith("d"):
        ticks["tickMinStep"] = 1
    if scale.get("type") == "log":
        ticks |= {"grid": False, "tickCount": 4}
    else:
        scale.setdefault("zero", False)
    return {"type": "quantitative", "title": title, "axis": ticks, "scale": scale}


def colours(labels: Sequence[str] = (), palette: Sequence[str] | Spec = PALETTE, columns: int = 3) -> Spec:
    """A colour for each series, in the order of `labels` or else of the data. A lone series has no legend."""
    return {
        "field": "series",
        "type": "nominal",
        "sort": None,
        "scale": ({"domain": list(labels)} if labels else {})
        | (palette if isinstance(palette, dict) else {"range": list(palette)}),
        "legend": None if len(labels) == 1 else {"title": None, "columns": columns, "symbolOpacity": 1},
    }


def lines(
    x: Spec, y: Spec, colour: Spec, dots: bool = False, joined: bool = True, bands: bool = False
) -> Spec:
    """Rows of `series`, `x` and `y`. With `bands`, others have `band`, `low` and `high` in place of `y`."""
    points = [{"filter": "datum.y"}, {"flatten": ["x", "y"]}]
    # Dots that are not shown still carry the tooltips.
    dot = {"type": "circle", "size": 34, "opacity": 1 if dots else 0}
    layers: list[Spec] = [{"transform": points, "mark": dot, "encoding": {"tooltip": _tooltip(x, y)}}]
    if joined:
        layers.insert(0, {"transform": points, "mark": {"type": "line", "strokeJoin": "round"}})
    if bands:
        edges = {"y": y | {"field": "low"}, "y2": {"field": "high"}, "detail": {"field": "band"}}
        shaded = [{"filter": "datum.low"}, {"flatten": ["x", "low", "high"]}]
        layers.insert(0, {"transform": shaded, "mark": {"type": "area", "opacity": 0.16}, "encoding": edges})
    encoding = {"x": x | {"field": "x"}, "y": y | {"field": "y"}, "color": colour}
    return {"height": HEIGHT, "encoding": encoding, "layer": layers}


def bars(x: Spec, y: Spec, colour: Spec) -> Spec:
    """Rows of `series`, `x` and `y`, whose bars run from x + `left` to x + `right`."""
    return {
        "height": HEIGHT,
        "transform": [
            {"flatten": ["x", "y"]},
            {"calculate": "datum.x + datum.left", "as": "start"},
            {"calculate": "datum.x + datum.right", "as": "stop"},
        ],
        "mark": "rect",
        "encoding": {
            "x": x | {"field": "start", "scale": {"nice": False} | x["scale"]},
            "x2": {"field": "stop"},
            "y": y | {"field": "y"},
            "y2": {"datum": 0},
            "color": colour,
            "tooltip": _tooltip(x, y),
        },
    }


def estimates(x: Spec, y_title: str, colour: Spec) -> Spec:
    """Rows of `series`, `x`, `low` and `high`: a dot on its interval, against a line at zero."""
    place = {"y": {"field": "series", "type": "nominal", "sort": None, "title": y_title}}
    place |= {"color": colour | {"legend": None}}
    ends = [{"field": name, "format": ".2f"} for name in ("low", "high")]
    tooltip = [{"field": "x", "title": "estimate", "format": ".2f"}, *ends]
    return {
        "height": HEIGHT,
        "layer": [
            {"mark": {"type": "rule", "color": GREY, "strokeDash": [3, 3]}, "encoding": {"x": {"datum": 0}}},
            {
                "mark": {"type": "rule", "strokeWidth": 3},
                "encoding": place | {"x": x | {"field": "low"}, "x2": {"field": "high"}},
            },
            {
                "mark": {"type": "circle", "size": 170, "opacity": 1},
                "encoding": place | {"x": x | {"field": "x"}, "tooltip": tooltip},
            },
        ],
    }


def level_bars(x: Spec, y_title: str, colour: Spec) -> Spec:
    """Rows of `series` and `x`, as level bars under a legend."""
    y_axis = {"title": y_title, "labels": False, "ticks": False}
    return {
        "height": HEIGHT // 2,
        "mark": "bar",
        "encoding": {
            "x": x | {"field": "x"},
            "y": {"field": "series", "type": "nominal", "sort": None, "axis": y_axis},
            "color": colour,
            "tooltip": [{"field": "series"}, {"field": "x", "title": "lead"}],
        },
    }


def heat_maps(x_title: str, y_title: str) -> Spec:
    """Rows of `series`, `levels` and a square matrix `z`, side by side and shaded up to ±`limit`."""
    shade = {
        "field": "z",
        "type": "quantitative",
        "scale": {"range": [ORANGE, "#f7f7f7", BLUE], "interpolate": "lab", "domainMid": 0},
        "legend": {"title": None, "orient": "bottom", "gradientThickness": 7, "gradientLength": 150},
    }
    tooltip = [{"field": "x", "title": x_title}, {"field": "y", "title": y_title}]
    # Unseen marks at both limits stretch the colours alike in either direction.
    unseen = {"type": "square", "size": 0, "opacity": 1}
    limits = [{"mark": unseen, "encoding": {"color": shade | {"field": end}}} for end in ("floor", "limit")]
    numbers = {
        "text": {"field": "z", "format": ".1f"},
        "color": {"condition": {"test": "abs(datum.z) > 0.65 * datum.limit", "value": "white"}, "value": INK},
    }
    return {
        "transform": [
            {"flatten": ["levels", "z"], "as": ["y", "row"]},
            {"flatten": ["levels", "row"], "as": ["x", "z"]},
            {"calculate": "-datum.limit", "as": "floor"},
        ],
        "facet": {"column": {"field": "series", "title": None}},
        "spacing": 14,
        "spec": {
            "height": 200,
            "encoding": {
                "x": {"field": "x", "type": "ordinal", "title": x_title, "axis": {"labelOverlap": True}},
                "y": {"field": "y", "type": "ordinal", "title": y_title, "sort": "descending"},
            },
            "layer": [
                *limits,
                {
                    "mark": {"type": "rect", "stroke": "white"},
                    "encoding": {"color": shade, "tooltip": [*tooltip, {"field": "z", "title": "θ"}]},
                },
                {
                    "transform": [{"filter": "length(datum.levels) <= 6"}],
                    "mark": {"type": "text", "fontSize": 10},
                    "encoding": numbers,
                },
            ],
        },
    }


def item_history(low: float, high: float) -> Spec:
    """One row of `n_ratings`, the `means` of equal stretches of them, and the intrinsic score's columns."""
    labels = ("Stretches", "Mean so far", "Intrinsic")
    x = axis("Ratings so far", ",d", zero=True, nice=False) | {"field": "stop"}
    y = axis("Rating", domain=[low, high], nice=False)
    stretches = [
        {"calculate": "length(datum.means)", "as": "parts"},
        {"flatten": ["means"], "as": ["mean"]},
        {"window": [{"op": "row_number", "as": "part"}]},
        {"calculate": "floor(datum.n_ratings * datum.part / datum.parts)", "as": "stop"},
        {"calculate": "datum.stop - floor(datum.n_ratings * (datum.part - 1) / datum.parts)", "as": "size"},
        {"calculate": "datum.mean * datum.size", "as": "stars"},
        {"window": [{"op": "sum", "field": "stars", "as": "total"}]},
        {"calculate": "datum.total / datum.stop", "as": "running"},
    ]

    def layer(mark: Spec, label: int, field: str, **more: Spec) -> Spec:
        colour = colours(labels, (GREY, ORANGE, BLUE))
        named = [{"calculate": repr(labels[label]), "as": "series"}]
        return {
            "transform": (stretches if "x" in more else []) + named,
            "mark": mark,
            "encoding": {"y": y | {"field": field}, "color": colour} | more,
        }

    return {
        "height": HEIGHT,
        "layer": [
            layer({"type": "rect", "opacity": 0.14}, 2, "intrinsic_low", y2={"field": "intrinsic_high"}),
            layer({"type": "rule", "strokeWidth": 2}, 2, "intrinsic_score"),
            layer({"type": "circle", "size": 40, "opacity": 0.9}, 0, "mean", x=x),
            layer({"type": "line", "strokeWidth": 2.5}, 1, "running", x=x),
        ],
    }


def _tooltip(x: Spec, y: Spec) -> list[Spec]:
    share = y["axis"].get("format", "").endswith("%")
    # Vega-Lite writes these titles into an expression, and escapes quotes there but not backslashes.
    x_title, y_title = (channel["title"].replace("\\", "") for channel in (x, y))
    return [
        {"field": "series"},
        {"field": "x", "title": x_title, "format": ",.4~r"},
        {"field": "y", "title": y_title, "format": ".1%" if share else ",.3~r"},
    ]

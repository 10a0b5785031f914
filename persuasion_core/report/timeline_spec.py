"""The Vega-Lite specification of an item's ratings by date, for the page and for notebooks."""

from persuasion_core.report.specs import BLUE, GREY, ORANGE, RED, Spec, axis
from persuasion_core.scale import Scale

READING = (
    "Each dot is the mean of the ratings in the bar below it. The lines are the mean of all ratings up to "
    "that date. Shading marks an incident."
)
_PLAIN, _WITHOUT = "Plain mean", "Without incidents"
_DAY = 86_400_000  # milliseconds


def timeline(scale: Scale) -> Spec:
    """One row of `timeline.periods`, with `windows`: the first and last day of each incident."""

    def rating(total: str, count: str) -> str:
        return f"({count}) ? {scale.low} + {scale.step} * ({total}) / ({count}) : null"

    def calculated(**fields: str) -> list[Spec]:
        return [{"calculate": expression, "as": name} for name, expression in fields.items()]

    sums = ("n", "total", "n_aside", "total_aside")
    running = [{"op": "sum", "field": name, "as": f"{name}_so_far"} for name in sums]
    periods = [
        {"flatten": list(sums)},
        *calculated(**{name: f"datum.{name} || 0" for name in sums}),  # a list of zeros is stored empty
        {"window": [{"op": "row_number", "as": "place"}, *running]},
        {"filter": "datum.place > 1"},  # the first holds all earlier ratings
        *calculated(
            start=f"(datum.first + (datum.place - 2) * datum.step) * {_DAY}",
            stop=f"datum.start + 0.9 * datum.step * {_DAY}",
            middle="(datum.start + datum.stop) / 2",
            mean=rating("datum.total", "datum.n"),
            plain=rating("datum.total_so_far", "datum.n_so_far"),
            without=rating(
                "datum.total_so_far - datum.total_aside_so_far", "datum.n_so_far - datum.n_aside_so_far"
            ),
        ),
    ]

    def date(field: str) -> Spec:
        count = {"expr": "(width || 440) / 75"}  # beside another chart, the whole has no width
        ticks = {"tickCount": count, "labelExpr": _DATE_LABEL, "labelBound": 8}
        return {"field": field, "type": "temporal", "title": None, "scale": {"type": "utc"}, "axis": ticks}

    def height(field: str, title: str, ticks: int, **more: object) -> Spec:
        channel = axis(title, ",~r", **more)
        return channel | {"field": field, "axis": channel["axis"] | {"tickCount": ticks} | _FIXED_WIDTH}

    def score(field: str) -> Spec:
        return height(field, "Rating", 5, domain=[scale.low, scale.high], nice=False)

    def line(field: str, label: str, when: str) -> Spec:
        colour = {"field": "series", "type": "nominal", "legend": {"title": None}}
        colour["scale"] = {"range": [ORANGE, BLUE]}
        return {
            "transform": [{"filter": when}, *periods, *calculated(series=repr(label))],
            "mark": {"type": "line", "strokeWidth": 2.2},
            "encoding": {"x": date("middle"), "y": score(field), "color": colour},
        }

    def bars(field: str, colour: str) -> Spec:
        count = height(field, "Count", 2, zero=True, nice=False)
        count["axis"] |= {"tickMinStep": 1}
        return {
            "transform": [*periods, {"filter": f"datum.{field} > 0"}],
            "mark": {"type": "rect", "color": colour, "stroke": colour, "strokeWidth": 0.5},
            "encoding": {"x": date("start"), "x2": {"field": "stop"}, "y": count, "y2": {"datum": 0}}
            | {"tooltip": _TOOLTIP},
        }

    shading = {
        "transform": [
            {"flatten": ["windows"], "as": ["days"]},
            *calculated(start=f"datum.days[0] * {_DAY}", stop=f"(datum.days[1] + 1) * {_DAY}"),
        ],
        "mark": {"type": "rect", "color": RED, "opacity": 0.16, "stroke": RED, "strokeWidth": 2},
        "encoding": {"x": date("start"), "x2": {"field": "stop"}},
    }
    dots = {
        "transform": [*periods, {"filter": "datum.n > 0"}],
        "mark": {"type": "circle", "size": 30, "color": GREY, "opacity": 0.85},
        "encoding": {"x": date("middle"), "y": score("mean"), "tooltip": _TOOLTIP},
    }
    lines = [line("without", _WITHOUT, "length(datum.n_aside)"), line("plain", _PLAIN, "true")]
    return {
        "vconcat": [
            {"height": 150, "layer": [shading, dots, *lines]},
            {"height": 46, "layer": [shading, bars("n", GREY), bars("n_aside", RED)]},
        ],
        "spacing": 8,
        "resolve": {"scale": {"x": "shared"}},
    }


_FIXED_WIDTH = {"minExtent": 34, "maxExtent": 34, "titlePadding": 2}
_DATE_LABEL = (
    "utchours(datum.value) ? '' : utcFormat(datum.value, "
    "utcdate(datum.value) > 1 ? '%-d %b' : utcmonth(datum.value) ? '%b %Y' : '%Y')"
)
_TOOLTIP = [
    {"field": "start", "type": "temporal", "timeUnit": "utcyearmonthdate", "title": "From"},
    {"field": "n", "title": "Ratings", "format": ",d"},
    {"field": "mean", "title": "Their mean", "format": ".2f"},
    {"field": "plain", "title": _PLAIN, "format": ".2f"},
    {"field": "without", "title": _WITHOUT, "format": ".2f"},
]

"""A classifier's plots, as the JSON that `OwnFigure` in static/src/models/plots.ts describes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from annotations.statistics.calibration import Calibration
from annotations.statistics.roc import Area

Figure = dict[str, Any]

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#7b3294", "#8c6d00", "#3b434d", "#b8336a"]
CURVE_POINTS = 200


def confusion_figure(matrix: NDArray[np.int64], names: Sequence[str], unit: str) -> Figure:
    shares = matrix / np.maximum(1, matrix.sum(1, keepdims=True))
    cells: list[dict[str, Any]] = [
        {"y": names[row], "x": names[column], "count": int(count), "share": float(shares[row, column])}
        for (row, column), count in np.ndenumerate(matrix)
    ]
    at, axis = {"x": "x", "y": "y"}, {"domain": list(names), "type": "band"}
    fitting = {"lineWidth": 22 / len(names)} if len(names) < 5 else {"lineWidth": 9, "tickRotate": -45}
    return {
        "title": f"Confusion matrix, in {unit}",
        "options": {
            "height": 130 + 46 * len(names),
            "marginTop": 24,
            "marginLeft": 140,
            "marginBottom": 104,
            "x": axis,
            "y": axis,
            "color": {"type": "linear", "domain": [0, 1], "range": ["#f3f6f9", "#0060a0"]},
        },
        "marks": [
            _mark("axisX", None, label="Model", **fitting, tickSize=0),
            _mark("axisY", None, label="Reference", lineWidth=9, tickSize=0),
            _mark("cell", cells, **at, fill="share", inset=1),
            _mark("text", [c for c in cells if c["share"] < 0.6], **at, text="count", fill="#14181d"),
            _mark("text", [c for c in cells if c["share"] >= 0.6], **at, text="count", fill="#ffffff"),
        ],
    }


def roc_figure(curves: Sequence[tuple[str, NDArray[np.float64], Area]], unit: str) -> Figure:
    """Each curve has a name, the points of `Ranking.curve`, and its area."""
    marks = [_diagonal()]
    for index, (name, points, area) in enumerate(curves):
        colour = COLOURS[index % len(COLOURS)]
        interval = "" if area.low is None else f" ({area.low:.2f} to {area.high:.2f})"
        corner = {"frameAnchor": "bottom-right", "dx": -6, "dy": -8 - 17 * (len(curves) - 1 - index)}
        marks += [
            _mark("line", _thinned(points), stroke=colour, strokeWidth=2),
            _mark("text", [f"{name}: AUC {area.auc:.2f}{interval}"], **corner, fill=colour, stroke="#fff"),
        ]
    title = f"ROC of {unit}" + (", each class against the rest" if len(curves) > 1 else "")
    return {"title": title, "options": _square("1 - specificity", "Sensitivity"), "marks": marks}


def calibration_figure(calibration: Calibration, unit: str) -> Figure:
    points = [[said, was] for said, was, _ in calibration.groups]
    sides = {"fill": "#5b6472", "dx": 8, "dy": 8}
    return {
        "title": f"Calibration, in groups of {unit} of like confidence",
        "options": _square("Confidence in the call", "Share of calls that were right"),
        "marks": [
            _diagonal(),
            _mark("text", ["Too cautious"], **sides, frameAnchor="top-left"),
            _mark("text", ["Too confident"], **sides | {"dx": -8, "dy": -8}, frameAnchor="bottom-right"),
            _mark("line", points, stroke=COLOURS[0]),
            _mark("dot", points, fill=COLOURS[0], r=4),
        ],
    }


def _thinned(points: NDArray[np.float64]) -> list[list[float]]:
    """Evenly along the curve, so that a million patches make no larger a report than a hundred cases."""
    kept = np.unique(np.searchsorted(points.sum(1), np.linspace(0, 2, CURVE_POINTS)))
    return list((points if len(points) <= CURVE_POINTS else points[kept]).round(4).tolist())


def _square(across: str, up: str) -> dict[str, Any]:
    axis = {"domain": [0, 1], "grid": True, "ticks": 5}
    return {
        "height": 340,
        "marginTop": 30,
        "marginBottom": 40,
        "x": axis | {"label": across},
        "y": axis | {"label": up},
    }


def _diagonal() -> dict[str, Any]:
    return _mark("line", [[0, 0], [1, 1]], stroke="#9aa3ad", strokeDasharray="4 4")


def _mark(kind: str, data: Any, **options: Any) -> dict[str, Any]:
    return {"type": kind, "data": data, "options": options}

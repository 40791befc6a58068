"""Breslow thickness, from a traced surface and the deepest invasive cell.

The shape is a MultiLineString: the trace, then a line of two points that ends on the cell. That line's
start is only for other programs to draw. The true foot is always found again, so no edit can tilt it.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import shapely
from shapely import MultiLineString
from shapely.geometry.base import BaseGeometry

from annotations.skin.lengths import Floats, Mpp, millimetres, require_scale
from annotations.skin.staging import recorded_thickness
from workspace.errors import UserError

_MIN_SURFACE_UM = 1


@dataclass(frozen=True)
class Thickness:
    exact_mm: Decimal
    at_least: bool
    # The surface and the perpendicular, in pixels.
    drawing: BaseGeometry

    @property
    def mm(self) -> Decimal:
        return recorded_thickness(self.exact_mm)

    @property
    def text(self) -> str:
        return f"{'at least ' if self.at_least else ''}{self.mm} mm"


def foot_on(surface: Floats, cell: Floats) -> Floats:
    """Where the line from the cell, at right angles to the surface, first meets the trace. In microns.

    The surface's direction is that from one end of the trace to the other. The nearest point of the trace
    would not do: under a raised tumour it lies on the flank, and the thickness would come out too small.
    """
    chord = surface[-1] - surface[0]
    if np.hypot(*chord) < _MIN_SURFACE_UM:
        raise UserError("The traced surface ends where it starts, so it has no direction. Trace it again.")
    along = (surface - cell) @ chord
    before, after = along[:-1], along[1:]
    crosses = (before * after <= 0) & (before != after)
    if not crosses.any():
        raise UserError("The traced surface does not reach over the deepest cell. Trace it further.")
    share = before[crosses] / (before - after)[crosses]
    feet = surface[:-1][crosses] + share[:, None] * np.diff(surface, axis=0)[crosses]
    return np.asarray(feet[np.hypot(*(feet - cell).T).argmin()])


def measure_thickness(geometry: BaseGeometry, details: Mapping[str, Any], mpp: Mpp | None) -> Thickness:
    lines = [shapely.get_coordinates(part) for part in shapely.get_parts(geometry)]
    if not isinstance(geometry, MultiLineString) or len(lines) != 2 or len(lines[1]) != 2:
        raise UserError("It is not a traced surface with one straight line to a cell. Measure it again.")
    at_least = details.get("at_least", False)
    if not isinstance(at_least, bool) or details.keys() - {"at_least"}:
        raise UserError("It does not say clearly whether the tumour is cut at its base. Measure it again.")
    scale = np.array(require_scale(mpp))
    surface, cell = lines[0], lines[1][1]
    foot_um = foot_on(surface * scale, cell * scale)
    exact_mm = millimetres(float(np.hypot(*(foot_um - cell * scale))))
    if not exact_mm:
        raise UserError("The deepest cell lies on the traced surface. Measure it again.")
    return Thickness(exact_mm, at_least, MultiLineString([surface, [foot_um / scale, cell]]))

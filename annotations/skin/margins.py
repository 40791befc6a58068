"""How far the tumour is from a margin: a line of two points, or a point where the margin is involved."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import shapely
from shapely import LineString, Point
from shapely.geometry.base import BaseGeometry

from annotations.skin.lengths import TENTH, Mpp, millimetres, require_scale, to_tenths
from workspace.errors import UserError

MARGINS = {"peripheral": "Peripheral", "deep": "Deep"}
DISEASES = {"invasive": "invasive", "in_situ": "in situ"}


@dataclass(frozen=True)
class Clearance:
    margin: str
    disease: str
    # None where the margin is involved, which is a finding and never a rounded distance.
    exact_mm: Decimal | None
    drawing: BaseGeometry

    @property
    def involved(self) -> bool:
        return self.exact_mm is None

    @property
    def mm(self) -> Decimal | None:
        """A distance under a tenth is not rounded, since it would then read as none or as more."""
        return self.exact_mm if self.exact_mm is None or self.exact_mm < TENTH else to_tenths(self.exact_mm)

    @property
    def title(self) -> str:
        return margin_title(self.margin, self.disease)

    @property
    def text(self) -> str:
        if self.exact_mm is None:
            return "involved"
        return "clear by under 0.1 mm" if self.exact_mm < TENTH else f"{self.mm} mm"


def margin_title(margin: str, disease: str) -> str:
    return f"{MARGINS[margin]} margin, {DISEASES[disease]}"


def measure_clearance(geometry: BaseGeometry, details: Mapping[str, Any], mpp: Mpp | None) -> Clearance:
    margin, disease, involved = details.get("margin"), details.get("disease"), details.get("involved", False)
    if margin not in list(MARGINS) or disease not in list(DISEASES):
        raise UserError("It does not say which margin and which disease it is for. Measure it again.")
    if not isinstance(involved, bool) or details.keys() - {"margin", "disease", "involved"}:
        raise UserError("It does not say clearly whether the margin is involved. Measure it again.")
    ends = shapely.get_coordinates(geometry)
    is_line = isinstance(geometry, LineString) and len(ends) == 2
    if not (is_line or (involved and isinstance(geometry, Point))):
        raise UserError("It is not one straight line from the tumour to the margin. Measure it again.")
    if involved:
        return Clearance(str(margin), str(disease), None, geometry)
    microns = float(np.hypot(*((ends[1] - ends[0]) * require_scale(mpp))))
    return Clearance(str(margin), str(disease), millimetres(microns), geometry)

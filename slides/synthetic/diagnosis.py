"""The diagnosis, read from what was drawn and never from what was asked for."""

from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import shapely

from slides.synthetic import cells
from slides.synthetic.shapes import Floats
from slides.synthetic.tissue import Tissue

CLASSES = ("MMD", "MIS", "T1a", "T1b")

# In order of severity.
CLASS_OF = {
    "Melanocytic nevus": "MMD",
    "Dysplastic nevus, mild atypia": "MMD",
    "Dysplastic nevus, moderate atypia": "MMD",
    "Melanoma in situ": "MIS",
    "Invasive melanoma, pT1a": "T1a",
    "Invasive melanoma, pT1b or more": "T1b",
}


@dataclass(frozen=True)
class Finding:
    diagnosis: str
    breslow_mm: float | None
    focus: Floats  # The most telling place, in the slice's microns.

    @property
    def severity(self) -> tuple[int, float]:
        return list(CLASS_OF).index(self.diagnosis), self.breslow_mm or 0


def diagnose(tissue: Tissue) -> Finding:
    invasive = tissue.regions["DMN-M"]
    if not invasive.is_empty:
        exact_mm = Decimal(tissue.skin.thickness(invasive)) / 1000
        breslow_mm = float(exact_mm.quantize(Decimal("0.1"), ROUND_HALF_UP))
        edge = shapely.get_coordinates(invasive)
        name = "Invasive melanoma, pT1a" if breslow_mm < 0.8 else "Invasive melanoma, pT1b or more"
        return Finding(name, breslow_mm, edge[tissue.skin.depth(edge).argmax()] - [0, 110])
    drawn = {kind for kind, centres in tissue.population.centres.items() if len(centres)}
    names = {
        cells.MELANOMA: "Melanoma in situ",
        cells.MODERATE: "Dysplastic nevus, moderate atypia",
        cells.MILD: "Dysplastic nevus, mild atypia",
    }
    name = next((name for kind, name in names.items() if kind in drawn), "Melanocytic nevus")
    largest = max(tissue.regions["EPN"].geoms, key=lambda nest: nest.area)
    return Finding(name, None, np.array(largest.centroid.coords[0]))

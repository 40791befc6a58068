"""The shapes of a file that become a set of cells, and not experts' marks."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID, uuid5

import numpy as np
import shapely

from annotations.cells import Cell, save_cell_set
from annotations.formats.contents import Feature
from annotations.formats.outlines import as_array
from annotations.models import CellSet
from annotations.skin.lengths import Floats
from slides.models import Slide
from workspace.models import User

NO_CLASS = "Unclassified"


@dataclass
class ImportedCells:
    slide: Slide
    features: list[Feature]

    @cached_property
    def circles(self) -> Floats:
        """Rows of x, y and the radius that gives the outline's area. A point has none."""
        outlines = as_array([each.geometry for each in self.features])
        centres = shapely.get_coordinates(shapely.centroid(outlines))
        radii = np.sqrt(shapely.area(outlines) / np.pi)
        inside = centres.clip(0, (self.slide.width, self.slide.height))
        return np.column_stack([inside, np.where(radii > 0, radii, np.nan)])

    @cached_property
    def id(self) -> UUID:
        """It follows from the cells, so that neither a second import nor a job's retry adds them again."""
        classes = "\n".join(each.label for each in self.features).encode()
        return uuid5(self.slide.pk, hashlib.sha256(self.circles.tobytes() + classes).hexdigest())

    def save(self, name: str, source: str, author: User | None) -> CellSet:
        cells = (
            Cell(x, y, each.label or NO_CLASS, radius)
            for each, (x, y, radius) in zip(self.features, self.circles, strict=True)
        )
        # Classes must be told apart, so a colour goes to only one.
        owners = {each.colour: each.label for each in self.features if each.label and each.colour}
        colours = {label: colour for colour, label in owners.items()}
        return save_cell_set(
            self.slide, cells, name=name, source=source, colours=colours, author=author, pk=self.id
        )

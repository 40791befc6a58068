"""The demo's cells: what the generator drew on each synthetic slide."""

from annotations.cells import Cell, save_cell_set
from slides.models import Slide
from slides.synthetic import Truth

COLOURS = {"Other nucleus": "#00b8d4", "Melanocyte": "#ffd600", "Mitosis": "#ff3d00"}


def add_true_cells(slide: Slide, truth: Truth) -> None:
    if slide.cell_sets.exists():
        return
    # Each group is part of the nuclei, so a later one takes over its members.
    groups = zip(COLOURS, (truth.nuclei, truth.melanocytes, truth.mitoses), strict=True)
    kinds = {(x, y): kind for kind, points in groups for x, y in points.tolist()}
    cells = (Cell(x, y, kind) for (x, y), kind in kinds.items())
    source = "The generator of this synthetic slide"
    save_cell_set(slide, cells, name="True nuclei", source=source, synthetic=True, colours=COLOURS)

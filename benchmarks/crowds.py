"""Fills a slide with synthetic shapes and cells for the panning benchmark. It runs in `skinapp shell`."""

from collections.abc import Iterator
from uuid import uuid4

import numpy as np
import shapely
from numpy.random import Generator

from annotations.cells import Cell, save_cell_set
from annotations.geometry import write_geometry
from annotations.models import Shape
from annotations.operations import add_in_bulk
from slides.models import Slide

CLASSES = {"Keratinocyte": 0.5, "Lymphocyte": 0.3, "Melanocyte": 0.1995, "Mitosis": 0.0005}


def fill(slide_id: str, strokes: int, nuclei: int, cells: int, spread: float) -> None:
    """All lies in the middle `spread` of the slide's width and height."""
    slide, rng = Slide.objects.get(pk=slide_id), np.random.default_rng(0)
    labels = list(slide.project.labels.filter(kind="area"))

    def places(count: int) -> np.ndarray:
        return (0.5 + spread * rng.uniform(-0.5, 0.5, (count, 2))) * (slide.width, slide.height)

    def scatter() -> Iterator[Cell]:
        for _ in range(cells // 10_000):
            kinds = rng.choice(list(CLASSES), 10_000, p=list(CLASSES.values())).tolist()
            yield from map(Cell, *places(10_000).T.tolist(), kinds, rng.uniform(5, 9, 10_000).tolist())

    outlines = [write_geometry(_stroke(rng, start)) for start in places(strokes)]
    ring = shapely.get_coordinates(shapely.Point(0, 0).buffer(7, quad_segs=4))
    outlines += [{"type": "Polygon", "coordinates": [(at + ring).round(2).tolist()]} for at in places(nuclei)]
    shapes = (
        Shape(uid=uuid4(), label=labels[index % len(labels)], geometry=outline)
        for index, outline in enumerate(outlines)
    )
    add_in_bulk(slide, None, shapes)
    if cells:
        save_cell_set(slide, scatter(), name="Scattered cells", synthetic=True)


def _stroke(rng: Generator, start: np.ndarray) -> shapely.Polygon:
    """A wandering drag of a brush 20 to 80 pixels wide, simplified and rounded as the brush does."""
    radius = rng.uniform(10, 40)
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.3, rng.integers(10, 50)))
    path = start + np.cumsum(radius / 2 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    covered = shapely.LineString(path).buffer(radius).simplify(radius / 100)
    return shapely.transform(covered, lambda points: points.round(2))

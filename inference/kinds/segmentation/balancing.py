"""More nevus nests for the classifier. Without invasion, every dermal nest of a case is one."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from annotations.overlaps import Mark
from inference.kinds.segmentation.places import Places, marks_of
from inference.kinds.segmentation.regions import UNKNOWN, MarkedSlide, Positions, marked_labels
from inference.kinds.segmentation.stages import Stage
from inference.sources import Progress
from inference.sweep import Painter, sweep

SEARCH_UM = 512
SURE_NEST = 0.8
# Found nests are kept as squares of this many mask pixels, which drops specks and rims.
BLOCK = 4


def add_nevus_nests(
    stage: Stage,
    slides: Sequence[MarkedSlide],
    painter: Painter,
    nest_class: int,
    searches: int,
    seed: int,
    progress: Progress,
) -> tuple[list[MarkedSlide], float]:
    """The slides with nevus nests added until they match the melanoma's area, and the square microns added.

    Marks of plain dermal nest come first. Then `painter` searches, in which `nest_class` is that class.
    """

    def area(label: str, among: Sequence[MarkedSlide]) -> float:
        return sum(
            s.square_microns(each.geometry) for s in among for each in s.regions if each.label == label
        )

    benign = [slide for slide in slides if slide.nevus_nests_only]
    lacking, added = area(stage.melanoma, slides) - area(stage.nevus, slides), area(stage.parent, benign)
    regions = {
        slide: [
            Mark(stage.nevus, each.geometry) if each.label == stage.parent else each for each in slide.regions
        ]
        for slide in benign
    }
    searched: dict[MarkedSlide, BaseGeometry] = dict.fromkeys(benign, shapely.Polygon())
    # A lesion is a small part of most slides, and marked nests of any sort show where it is.
    in_lesion = marks_of(benign, [label for label in marked_labels(benign) if slides[0].ancestors[label]])
    turns = [each for each in (in_lesion, Places((slide, slide.source.tissue) for slide in benign)) if each]
    rng = np.random.default_rng(seed)
    for search in range(searches if turns else 0):
        if added >= lacking:
            break
        slide, centre = turns[search % len(turns)].draw(rng)
        reach = np.array(slide.source.downsample(SEARCH_UM / 2))
        window = shapely.box(*(centre - reach), *(centre + reach))
        found = _nests_in(slide, (window & slide.source.tissue) - searched[slide], painter, nest_class)
        searched[slide] |= window
        if found.area:
            regions[slide].append(Mark(stage.nevus, found))
            added += slide.square_microns(found)
        progress((search + 1) / searches)
    return [replace(slide, regions=regions.get(slide, slide.regions)) for slide in slides], added


def _nests_in(slide: MarkedSlide, region: BaseGeometry, painter: Painter, nest_class: int) -> BaseGeometry:
    """Only where nothing is marked, or a layer coarsely: the expert's word stands."""
    grid, squares = painter.grid(slide.source), []
    reach_x, reach_y = grid.scale_x * BLOCK / 2, grid.scale_y * BLOCK / 2
    depths = {label: 1 + len(ancestors) for label, ancestors in slide.ancestors.items()}
    for tile in sweep(slide.source, region, painter, lambda done: None):
        x, y = grid.tile_centres(*tile.place)
        marked = slide.values_at(x, y, depths)
        free = (marked == UNKNOWN) | ((marked == 1) & slide.coarse_at(x, y))
        nest = _block_means((tile.probabilities[nest_class] > SURE_NEST) & free) == 1
        x, y = _block_means(x)[nest], _block_means(y)[nest]
        squares += list(np.atleast_1d(shapely.box(x - reach_x, y - reach_y, x + reach_x, y + reach_y)))
    return shapely.union_all(squares)


def _block_means(values: Positions) -> Positions:
    return np.asarray(values.reshape(-1, BLOCK, values.shape[1] // BLOCK, BLOCK).mean(axis=(1, 3)))

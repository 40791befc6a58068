"""What a live head makes of the tissue around the marks, on a fixed number of tiles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from annotations.overlaps import Mark
from inference.kinds.segmentation.places import marks_of
from inference.kinds.segmentation.regions import NOWHERE, MarkedSlide, Positions, marked_labels
from inference.live.layout import MPP, TILE
from inference.live.teacher import Teacher
from inference.sources import Progress, Scores, part_of

# Of each label, for the head to learn from.
MIN_MARKS = 6


class Guesses:
    def __init__(
        self,
        slides: Sequence[MarkedSlide],
        glass: str,
        tiles: int,
        encoder: str,
        seed: int,
        progress: Progress,
    ) -> None:
        """`glass` is the id of the Background label, or empty."""
        self.labels, rng = marked_labels(slides), np.random.default_rng(seed)
        boxes = _choose_tiles(slides, self.labels, tiles, rng)
        self._areas = {slide: shapely.union_all(each) for slide, each in boxes.items()}
        sample = _some_marks(slides, self.labels, max(MIN_MARKS, tiles // 4), rng)
        self._teacher = Teacher(sample, self.labels, encoder, part_of(progress, 0, 0.5), glass or None)
        # The head remembers each tile, so that it never competes with the training for the cores.
        chosen = [(slide, box.centroid) for slide, each in boxes.items() for box in each]
        for done, (slide, centre) in enumerate(chosen, 1):
            self.at(slide, np.array([centre.x]), np.array([centre.y]))
            progress(0.5 + done / len(chosen) / 2)

    def area(self, slide: MarkedSlide) -> BaseGeometry:
        return self._areas.get(slide, NOWHERE)

    def at(self, slide: MarkedSlide, x: Positions, y: Positions) -> Scores:
        """Probabilities of the labels along a new last axis. They are all 0 where no guess was made."""
        found = np.zeros((*x.shape, len(self.labels)), np.float32)
        inside = shapely.contains_xy(self.area(slide), x, y)
        if inside.any():
            found[inside] = self._teacher.probabilities(slide.source, x[inside], y[inside])
        return found


def _choose_tiles(
    slides: Sequence[MarkedSlide], labels: Sequence[str], count: int, rng: np.random.Generator
) -> dict[MarkedSlide, list[shapely.Polygon]]:
    """The labels take turns, and each gets one at least."""
    turns = [marks_of(slides, [label]) for label in labels]
    boxes: defaultdict[MarkedSlide, list[shapely.Polygon]] = defaultdict(list)
    for attempt in range(4 * count + len(turns)):
        if attempt >= len(turns) and sum(map(len, boxes.values())) >= count:
            break
        slide, point = turns[attempt % len(turns)].draw(rng)
        size = np.array(slide.source.downsample(MPP * TILE))
        box = shapely.box(*(point // size * size), *((point // size + 1) * size))
        if box not in boxes[slide]:
            boxes[slide].append(box)
    return boxes


def _some_marks(
    slides: Sequence[MarkedSlide], labels: Sequence[str], count: int, rng: np.random.Generator
) -> list[MarkedSlide]:
    """With at most `count` marks of each label among them."""
    kept: defaultdict[MarkedSlide, list[Mark]] = defaultdict(list)
    for label in labels:
        marks = [(slide, each) for slide in slides for each in slide.regions if each.label == label]
        odds = np.array([slide.weight for slide, _ in marks], float)
        for index in rng.choice(len(marks), min(count, len(marks)), replace=False, p=odds / odds.sum()):
            kept[marks[index][0]].append(marks[index][1])
    return [replace(slide, regions=regions) for slide, regions in kept.items()]

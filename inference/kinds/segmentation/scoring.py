"""Dice against held-out marks, and the places where a model is most wrong."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray

from annotations.overlaps import counts_as
from inference.kinds.segmentation.regions import UNKNOWN, MarkedSlide, Positions, label_values, marked_labels
from inference.painting import worth_sweeping
from inference.sources import Pixels, Progress, part_of
from inference.sweep import Painter, sweep

MISTAKES_KEPT = 8


@dataclass(frozen=True, order=True)
class Mistake:
    square_microns: float
    slide: int  # Its position among those scored.
    box: tuple[float, float, float, float]
    marked: str  # Empty where a complete ROI has no mark.
    predicted: str  # Empty for unswept glass.


@dataclass
class Overlap:
    """Pixels of each label."""

    actual: Counter[str] = field(default_factory=Counter)
    predicted: Counter[str] = field(default_factory=Counter)
    agreed: Counter[str] = field(default_factory=Counter)

    def add(self, label: str, actual: NDArray[np.bool_], predicted: NDArray[np.bool_]) -> None:
        self.actual[label] += int(actual.sum())
        self.predicted[label] += int(predicted.sum())
        self.agreed[label] += int((actual & predicted).sum())

    @property
    def dice(self) -> dict[str, float]:
        return {
            label: 2 * self.agreed[label] / (count + self.predicted[label])
            for label, count in self.actual.items()
            if count
        }


class Scoring:
    """A nest counts as its layer too, whether marked or predicted. A label that the model lacks scores 0."""

    def __init__(
        self, labels: Sequence[str], slides: Sequence[MarkedSlide], vague: Collection[str] = ()
    ) -> None:
        """`labels` are the model's. A mark of a `vague` label says nothing about its subtypes."""
        self._slides, self._vague, self._ancestors = slides, vague, slides[0].ancestors
        marked = marked_labels(slides)
        above = [each for label in marked for each in sorted(self._ancestors.get(label, ()))]
        self._labels = ["", *dict.fromkeys([*labels, *marked, *above])]
        self._values = label_values(self._labels[1:])
        self.on_marks, self.in_complete_rois = Overlap(), Overlap()
        self.mistakes: list[Mistake] = []

    def run(self, painter: Painter, glass: int, progress: Progress) -> "Scoring":
        for index, slide in enumerate(self._slides):
            known = shapely.union_all([*(each.geometry for each in slide.regions), *slide.complete.values()])
            grid, region = painter.grid(slide.source), known & worth_sweeping(slide.source, glass)
            share = part_of(progress, index / len(self._slides), (index + 1) / len(self._slides))
            shapely.prepare(known)
            unseen = {place for place in grid.tiles() if known.intersects(grid.tile_box(*place))}
            for tile in sweep(slide.source, region, painter, share):
                unseen.discard(tile.place)
                self._add(index, *grid.tile_centres(*tile.place), tile.classes(glass))
            for place in unseen:
                x, y = grid.tile_centres(*place)
                self._add(index, x, y, np.full(x.shape, glass, np.uint8))
        return self

    def _add(self, index: int, x: Positions, y: Positions, predicted: Pixels) -> None:
        slide = self._slides[index]
        marked, coarse = slide.values_at(x, y, self._values), slide.coarse_at(x, y)
        wrong = np.zeros(x.shape, bool)
        for label in self._values:
            is_it = np.array([counts_as(each, label, self._ancestors) for each in self._labels])
            holds_it = np.array([each in self._ancestors.get(label, ()) for each in self._labels])
            open_question = (holds_it & np.isin(self._labels, list(self._vague)))[marked]
            on_marks = (marked != UNKNOWN) & ~open_question & ~(holds_it[marked] & coarse)
            in_rois = shapely.intersects_xy(slide.complete_for([label]), x, y) & ~open_question
            actual, said = is_it[marked], is_it[predicted]
            self.on_marks.add(label, actual[on_marks], said[on_marks])
            self.in_complete_rois.add(label, actual[in_rois], said[in_rois])
            wrong |= (on_marks | in_rois) & (actual != said)
        if wrong.any():
            # The largest connected piece of the commonest confusion.
            pairs = marked.astype(int) * len(self._labels) + predicted
            pair = int(np.bincount(pairs[wrong]).argmax())
            pieces, _ = scipy.ndimage.label(wrong & (pairs == pair))
            piece = pieces == np.bincount(pieces[pieces > 0]).argmax()
            half_x, half_y = (x[0, 1] - x[0, 0]) / 2, (y[1, 0] - y[0, 0]) / 2
            box = (
                x[piece].min() - half_x,
                y[piece].min() - half_y,
                x[piece].max() + half_x,
                y[piece].max() + half_y,
            )
            size = piece.sum() * slide.square_microns(shapely.box(-half_x, -half_y, half_x, half_y))
            names = (self._labels[each] for each in divmod(pair, len(self._labels)))
            mistake = Mistake(float(size), index, shapely.box(*box).bounds, *names)
            self.mistakes = sorted([*self.mistakes, mistake], reverse=True)[:MISTAKES_KEPT]

"""Keeps a head's sums in step with the marks. An edit costs as much as the squares that it touches."""

import math
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from annotations.overlaps import Ancestors, Mark, paints_over
from inference.live.layout import CELL, SQUARE, STRIDE, Place
from inference.live.slide_features import SlideFeatures, cut_away
from inference.ridge import Head, Sums

# More of one mark teaches little, and an outline of a whole layer would take minutes.
MAX_SQUARES_OF_A_MARK = 48
# Sums take whole weights, so this stands for a slide's weight of 1.
FULL_WEIGHT = 20
ADDED_GLASS = ""

Cover = dict[str, bytes]
"""For each label in a square, how many of each cell's overlay pixels it has."""


@dataclass(eq=False)
class Sheet:
    """A slide's marks, and what has been learned of them. The marks' keys sort in the order of drawing."""

    features: SlideFeatures
    weight: float = 1
    marks: dict[Any, Mark] = field(default_factory=dict)
    wanted: Counter[Place] = field(default_factory=Counter)
    learned: dict[Place, Cover] = field(default_factory=dict)
    _index: tuple[list[Any], shapely.STRtree] | None = None

    def put(self, key: Hashable, mark: Mark | None) -> None:
        self._index = None
        if old := self.marks.pop(key, None):
            self.wanted.subtract(self._chosen_squares(old.geometry))
        if mark:
            self.marks[key] = mark
            self.wanted.update(self._chosen_squares(mark.geometry))

    def marks_near(self, area: BaseGeometry) -> list[Mark]:
        if not self._index:
            self._index = list(self.marks), shapely.STRtree([each.geometry for each in self.marks.values()])
        keys, tree = self._index
        return [self.marks[key] for key in sorted(keys[index] for index in tree.query(area))]

    def cover(self, square: Place, ancestors: Ancestors) -> Cover:
        if not self.wanted[square]:
            return {}
        x, y = self.features.centres(square, SQUARE)
        shown: dict[str, NDArray[np.bool_]] = {}
        for mark in self.marks_near(shapely.box(x[0, 0], y[0, 0], x[-1, -1], y[-1, -1])):
            inside = shapely.intersects_xy(mark.geometry, x, y)
            for label, earlier in shown.items():
                if paints_over(mark.label, label, ancestors):
                    earlier &= ~inside
                else:
                    inside &= ~earlier
            shown[mark.label] = inside | shown.get(mark.label, False)
        cells = (SQUARE // CELL, CELL // STRIDE) * 2
        return {
            label: where.reshape(cells).sum(axis=(1, 3), dtype=np.uint8).tobytes()
            for label, where in shown.items()
            if where.any()
        }

    def squares_under(self, geometry: BaseGeometry) -> list[Place]:
        return self.features.places_under(geometry, SQUARE)

    def _chosen_squares(self, geometry: BaseGeometry) -> list[Place]:
        # By a rank that belongs to the square, so a mark that grows keeps most of its choice.
        return sorted(self.squares_under(geometry), key=hash)[:MAX_SQUARES_OF_A_MARK]


class Learner:
    def __init__(self, ancestors: Ancestors) -> None:
        self.ancestors = ancestors
        self.changes = 0
        self._sums = Sums()
        self._waiting: dict[tuple[Sheet, Place], None] = {}

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def labels(self) -> set[str]:
        return self._sums.labels - {ADDED_GLASS}

    def edit(self, sheet: Sheet, added: Mapping[Any, Mark], removed: Sequence[Hashable] = ()) -> None:
        touched = [sheet.marks[key] for key in removed] + list(added.values())
        for key in removed:
            sheet.put(key, None)
        for key, mark in added.items():
            sheet.put(key, mark)
        for mark in touched:
            for square in sheet.squares_under(mark.geometry):
                if square in sheet.learned or sheet.wanted[square]:
                    self._waiting.pop((sheet, square), None)
                    self._waiting[sheet, square] = None

    def steps(self) -> Iterator[None]:
        """Learn a square at each step, those of the latest edit first. Stop and go on at any time."""
        while self._waiting:
            sheet, square = next(reversed(self._waiting))
            before, after = sheet.learned.get(square, {}), sheet.cover(square, self.ancestors)
            if before != after:
                rows = sheet.features.square(square)
                for sign, cover, other in (-1, before, after), (1, after, before):
                    for label, counts in cover.items() - other.items():
                        self._add(label, rows, square, sign * _weights(counts, sheet.weight))
                sheet.learned[square] = after
                self.changes += 1
            self._waiting.popitem()
            yield

    def head(self, labels: Sequence[str], glass: str | None) -> Head:
        """`glass` is the id of the Background label."""
        return self._sums.solve([[label, ADDED_GLASS] if label == glass else [label] for label in labels])

    def _add(self, label: str, rows: NDArray[np.float16], square: Place, weights: NDArray[np.int64]) -> None:
        cut = cut_away(square)
        self._sums.add(label, np.concatenate(rows), np.concatenate([weights, weights * ~cut]))
        self._sums.add(ADDED_GLASS, rows[1], weights * cut)


def _weights(counts: bytes, slide_weight: float) -> NDArray[np.int64]:
    """A square counts by the root of its marked area, so that a dab can correct a broad stroke."""
    cells = np.frombuffer(counts, np.uint8).astype(np.int64)
    boost = round(SQUARE / STRIDE / math.sqrt(cells.sum()))
    return cells * boost * max(1, round(FULL_WEIGHT * slide_weight))

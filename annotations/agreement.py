"""How far several experts' marks on one slide agree.

Each expert has a `Sheet`. Nothing is assumed about what they left unmarked.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from annotations.overlaps import Ancestors, Mark, counts_as, paints_over

Position = tuple[float, float]
Votes = tuple[str | None, ...]
"""For each sheet, the label that it gives a place."""
Faces = dict[Votes, BaseGeometry]
"""All that anyone marked, divided by what each made of it."""

NOTHING = shapely.MultiPolygon()
# Overlays leave slivers of rounding error. In square pixels.
SLIVER = 1e-3


@dataclass(frozen=True)
class Score:
    label: str
    points: bool
    dice: float
    # Within the tissue that both experts gave some label. None for points, or if the label is not there.
    dice_where_both_marked: float | None


def polygons_of(geometry: BaseGeometry) -> list[shapely.Polygon]:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return list(parts[shapely.area(parts) > SLIVER])


def area_of(geometry: BaseGeometry) -> BaseGeometry:
    """Without the lines and points that an overlay makes where shapes only touch."""
    return shapely.MultiPolygon(polygons_of(geometry))


def union_of(areas: Sequence[BaseGeometry]) -> BaseGeometry:
    return area_of(shapely.union_all(areas)) if areas else NOTHING


def cut(geometry: BaseGeometry, holes: Sequence[BaseGeometry]) -> BaseGeometry:
    """The same object if the holes take nothing from it."""
    left = area_of(geometry.difference(union_of(holes))) if holes else geometry
    return geometry if geometry.area - left.area <= SLIVER else left


class Sheet:
    """One expert's marks, in drawing order."""

    def __init__(self, marks: Sequence[Mark], ancestors: Ancestors) -> None:
        self.marks, self.ancestors = marks, ancestors

    def counts_as(self, label: str | None, other: str) -> bool:
        return counts_as(label, other, self.ancestors)

    @cached_property
    def uncovered(self) -> dict[int, BaseGeometry]:
        """For each area's index, what the expert did not later paint over with a label that excludes it."""
        areas = {index: mark for index, mark in enumerate(self.marks) if mark.geometry.area}
        tree = shapely.STRtree([mark.geometry if mark.geometry.area else NOTHING for mark in self.marks])

        def covers(index: int) -> Iterator[BaseGeometry]:
            label = areas[index].label
            for over in (areas[i] for i in tree.query(areas[index].geometry, "intersects") if i > index):
                if not self.counts_as(label, over.label) and not self.counts_as(over.label, label):
                    yield over.geometry

        return {index: cut(mark.geometry, list(covers(index))) for index, mark in areas.items()}

    def labels_at(self, places: NDArray[np.object_]) -> list[str | None]:
        found: list[str | None] = [None] * len(places)
        areas = [mark for mark in self.marks if mark.geometry.area]
        if areas:
            hits = shapely.STRtree(places).query([mark.geometry for mark in areas], "intersects")
            for index, place in sorted(hits.T.tolist()):
                if paints_over(areas[index].label, found[place], self.ancestors):
                    found[place] = areas[index].label
        return found

    @cached_property
    def points(self) -> dict[str, list[Position]]:
        found: defaultdict[str, list[Position]] = defaultdict(list)
        for mark in self.marks:
            if shapely.get_dimensions(mark.geometry) == 0:
                found[mark.label] += [(x, y) for x, y in shapely.get_coordinates(mark.geometry).tolist()]
        return dict(found)


def overlay(sheets: Sequence[Sheet]) -> Faces:
    """All outlines are crossed with each other once: far quicker than intersecting label by label."""
    outlines = [mark.geometry.boundary for sheet in sheets for mark in sheet.marks if mark.geometry.area]
    cells = shapely.get_parts(shapely.polygonize(shapely.get_parts(shapely.union_all(outlines))))
    inside = shapely.point_on_surface(cells)
    grouped = defaultdict(list)
    for cell, *votes in zip(cells, *(sheet.labels_at(inside) for sheet in sheets), strict=True):
        if any(votes):
            grouped[tuple(votes)].append(cell)
    return {votes: shapely.coverage_union_all(each) for votes, each in grouped.items()}


def pair_points(first: Sequence[Position], second: Sequence[Position], reach: Position) -> dict[int, int]:
    """As many one-to-one pairs of indexes as can be made. `reach` is the limit along x and y, in pixels."""
    if not first or not second:
        return {}
    # Importing these would slow the start of every command.
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import maximum_bipartite_matching

    def scaled(positions: Sequence[Position]) -> NDArray[np.object_]:
        return np.asarray(shapely.points(np.divide(positions, reach)))

    rows, columns = shapely.STRtree(scaled(second)).query(scaled(first), "dwithin", 1)
    near = csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(first), len(second)))
    partners = maximum_bipartite_matching(near, perm_type="column")
    return {index: int(partner) for index, partner in enumerate(partners) if partner >= 0}


def compare(sheets: Sequence[Sheet], faces: Faces, pair: tuple[int, int], reach: Position) -> list[Score]:
    """Dice for each label that either of two experts used."""
    first, second = (sheets[number] for number in pair)
    areas: defaultdict[Votes, float] = defaultdict(float)
    for votes, face in faces.items():
        areas[tuple(votes[number] for number in pair)] += face.area

    def dice(label: str, among: Iterable[Votes]) -> float | None:
        counts = [(sum(first.counts_as(vote, label) for vote in votes), areas[votes]) for votes in among]
        total = sum(count * area for count, area in counts)
        return sum(2 * area for count, area in counts if count == 2) / total if total > SLIVER else None

    scores = [
        Score(label, False, dice(label, areas) or 0, dice(label, filter(all, areas)))
        for label in sorted({vote for votes in areas for vote in votes if vote})
    ]
    for label in sorted({*first.points, *second.points}):
        ours, theirs = first.points.get(label, []), second.points.get(label, [])
        paired = len(pair_points(ours, theirs, reach))
        scores.append(Score(label, True, 2 * paired / (len(ours) + len(theirs)), None))
    return scores

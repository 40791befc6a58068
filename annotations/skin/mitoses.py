"""The mitotic count of one slide, from the points that experts marked."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely import STRtree
from shapely.geometry.base import BaseGeometry

from annotations.skin.hot_spot import HotSpot, find_hot_spot
from annotations.skin.lengths import Floats, Mpp, require_scale
from workspace.errors import UserError

MAX_POINTS = 10_000
# About the width of a mitotic figure.
SAME_FIGURE_UM = 10
# One person's points are different figures, unless they were clicked or imported twice.
SAME_CLICK_UM = 2


@dataclass(frozen=True)
class MitoticCount:
    count: int
    # In pixels: the hot spot, or all the tumour where that is smaller. None if there is nothing to count.
    drawing: BaseGeometry | None
    counted: Floats
    # What `drawing` is: one of these is set.
    sides_mm: tuple[float, float] | None
    tumour_mm2: float | None
    repeated: int
    epidermal: int
    outside_tumour: int

    @property
    def text(self) -> str:
        return f"{self.count} per mm²" if self.tumour_mm2 is None else f"{self.count} in all the tumour"

    @property
    def notes(self) -> list[str]:
        notes = []
        if self.sides_mm:
            notes.append("The hot spot is {:.3g} by {:.3g} mm.".format(*self.sides_mm))
        if self.tumour_mm2 is not None:
            notes.append(
                f"The outlined invasive tumour covers {min(self.tumour_mm2, 0.99):.2g} mm² of its slice, "
                "so all of it was counted and the count is not scaled up."
            )
        reasons = {
            "in the epidermis": self.epidermal,
            "outside the outlined tumour": self.outside_tumour,
            "marked more than once": self.repeated,
        }
        if left_out := [f"{number} {reason}" for reason, number in reasons.items() if number]:
            notes.append(f"Left out: {', '.join(left_out)}.")
        return notes


def count_mitoses(
    marked: Mapping[Hashable, Floats],
    mpp: Mpp | None,
    epidermis: Sequence[BaseGeometry] = (),
    tumour: Sequence[BaseGeometry] = (),
    slices: Sequence[BaseGeometry] = (),
) -> MitoticCount:
    """`marked` has each person's points. `tumour` is all the invasive tumour, or empty if that is unknown.

    Each slice is counted alone, since two sections that lie side by side are not one square millimetre.
    """
    scale = np.array(require_scale(mpp))
    total = sum(map(len, marked.values()))
    if total > MAX_POINTS:
        raise UserError(f"{total:,} mitoses are marked, and at most {MAX_POINTS:,} on a slide are counted.")
    figures = _distinct([points * scale for points in marked.values()]) / scale
    dermal = figures[~_covered(figures, epidermis)]
    kept = dermal[_covered(dermal, tumour)] if tumour else dermal
    left_out = (total - len(figures), len(figures) - len(dermal), len(dermal) - len(kept))

    best = MitoticCount(0, None, kept[:0], None, None, *left_out)
    parts = shapely.get_parts(shapely.union_all(tumour))
    nearest = np.zeros(len(kept), int)
    if slices and len(kept):
        nearest = STRtree(slices).query_nearest(shapely.points(kept), all_matches=False)[1]
    for index in np.unique(nearest):
        points = kept[nearest == index]
        on_slice = shapely.intersects(parts, slices[index]) if slices else np.ones(len(parts), bool)
        outlined = shapely.union_all(parts[on_slice | shapely.intersects(parts, shapely.multipoints(points))])
        area_mm2 = outlined.area * float(scale.prod()) / 1e6
        if tumour and area_mm2 < 1:
            found = MitoticCount(len(points), outlined, points, None, area_mm2, *left_out)
        else:
            spot = _remembered_hot_spot((points * scale).tobytes())
            region = shapely.transform(spot.region, lambda microns: microns / scale)
            inside = points[shapely.dwithin(spot.region, shapely.points(points * scale), 1e-5)]
            sides_mm = (spot.length / 1000, spot.width / 1000)
            found = MitoticCount(spot.count, region, inside, sides_mm, None, *left_out)
        best = max(best, found, key=lambda one: one.count)
    return best


@lru_cache(64)
def _remembered_hot_spot(points: bytes) -> HotSpot:
    """The workbench asks again after every edit, and most edits move no mitosis."""
    return find_hot_spot(np.frombuffer(points).reshape(-1, 2))


def _covered(points: Floats, areas: Sequence[BaseGeometry]) -> NDArray[np.bool_]:
    covered = np.zeros(len(points), bool)
    if areas:
        covered[STRtree(np.asarray(shapely.points(points))).query(areas, "intersects")[1]] = True
    return covered


def _distinct(people: list[Floats]) -> Floats:
    """Each point matches at most one of another person's, the nearest first: close neighbours stay two."""
    figures = np.empty((0, 2))
    for points in people:
        points = np.unique(points, axis=0)
        own, other = _pairs(points, points, SAME_CLICK_UM)
        points = np.delete(points, own[own > other], axis=0)
        matched: dict[int, int] = {}
        taken = set()
        for new, known in _pairs(points, figures, SAME_FIGURE_UM).T.tolist():
            if new not in matched and known not in taken:
                matched[new] = known
                taken.add(known)
        figures = np.concatenate([figures, np.delete(points, list(matched), axis=0)])
    return figures


def _pairs(first: Floats, second: Floats, within: float) -> NDArray[np.int64]:
    """Two rows of indices, nearest pairs first."""
    pairs = STRtree(np.asarray(shapely.points(second))).query(shapely.points(first), "dwithin", within)
    return np.asarray(pairs[:, np.hypot(*(first[pairs[0]] - second[pairs[1]]).T).argsort(kind="stable")])

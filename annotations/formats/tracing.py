"""The regions of a label image as valid polygons, traced along pixel edges a band of rows at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from shapely.geometry.base import BaseGeometry

from workspace.errors import UserError

Band = NDArray[np.int64]

MAX_EDGES = 5_000_000
EDGES_AT_ONCE = 100_000
NO_VALUE = -1


def trace(bands: Iterable[Band], ignored: int) -> Iterator[tuple[int, BaseGeometry]]:
    """Each region with its value. Pixels that touch only at a corner are in different regions."""
    cut: dict[int, list[BaseGeometry]] = defaultdict(list)
    top = total = 0
    for band, edges in (part for whole in bands for part in _with_edges(whole)):
        total += len(edges)
        if total > MAX_EDGES:
            raise UserError(
                f"The outlines in the image have more than the limit of {MAX_EDGES:,} corners. "
                "If it is a mask and not a picture, make it smaller or remove its specks."
            )
        faces: Any = shapely.get_parts(shapely.polygonize(shapely.linestrings(edges + np.array([0, top]))))
        x, y = shapely.get_coordinates(shapely.point_on_surface(faces)).astype(int).T
        for face, value, box in zip(faces, band[y - top, x].tolist(), shapely.bounds(faces), strict=True):
            if value == ignored:
                continue
            if box[1] == top or box[3] == top + len(band):
                cut[value].append(face)
            else:
                yield value, face.simplify(0)
        top += len(band)
    for value, faces in cut.items():
        yield from ((value, region.simplify(0)) for region in shapely.get_parts(shapely.union_all(faces)))


def _with_edges(band: Band) -> Iterator[tuple[Band, NDArray[np.intp]]]:
    """The band and its straight borders between values, which meet only at their ends. Busy ones halved."""
    padded = np.pad(band, 1, constant_values=NO_VALUE)
    across, down = padded[1:] != padded[:-1], padded[:, 1:] != padded[:, :-1]
    corners = (across[:, 1:] | across[:, :-1]) & (down[1:] | down[:-1])
    if np.count_nonzero(corners) > EDGES_AT_ONCE and len(band) > 1:
        for half in np.array_split(band, 2):
            yield from _with_edges(half)
        return
    y, x = np.nonzero(corners)
    points, order = np.column_stack([x, y]), np.lexsort((y, x))
    # A border that leaves a corner runs to the next corner in its row or column.
    rightwards, downwards = np.flatnonzero(across[y, x + 1]), np.flatnonzero(down[y + 1, x][order])
    starts, ends = np.r_[rightwards, order[downwards]], np.r_[rightwards + 1, order[downwards + 1]]
    yield band, np.stack([points[starts], points[ends]], axis=1)

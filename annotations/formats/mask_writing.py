"""Marked areas as a PNG over the whole slide, painted and compressed a band of rows at a time."""

import math
import struct
import zlib
from collections.abc import Iterable, Sequence
from collections.abc import Set as AbstractSet
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
import shapely
from numpy.typing import NDArray

from annotations.formats import stamp
from annotations.formats.contents import Feature, Frame
from annotations.formats.outlines import as_array
from annotations.overlaps import paints_over
from workspace.errors import UserError

USUAL_SIDE = 8192
MAX_PIXELS = 20 * 10**9
BAND_PIXELS = 2**21
UNLABELLED = 0


@dataclass(frozen=True)
class MaskClass:
    name: str
    colour: str
    ancestors: AbstractSet[str] = frozenset()  # By name.


def write(
    file: IO[bytes],
    batches: Iterable[Sequence[Feature]],
    frame: Frame,
    classes: Sequence[MaskClass],
    downsample: float | None = None,
) -> dict[str, Any]:
    """Returns the legend. A pixel takes the label at its centre: the last drawn, or a nest of it."""
    if len(classes) > 255:
        raise UserError("A mask holds at most 255 labels, and the project has more. Export GeoJSON.")
    downsample = downsample or math.ceil(max(frame.width, frame.height) / USUAL_SIDE)
    if not 1 <= downsample < math.inf:
        raise UserError("The downsample must be 1, for full resolution, or more.")
    width, height = math.ceil(frame.width / downsample), math.ceil(frame.height / downsample)
    if width * height > MAX_PIXELS:
        raise UserError(f"That mask would be past the limit of {MAX_PIXELS:,} pixels. Raise the downsample.")
    scale = np.array([frame.width / width, frame.height / height])
    value_of = {each.name: value for value, each in enumerate(classes, 1)}
    areas, others = [], 0
    for feature in (feature for batch in batches for feature in batch):
        if feature.kind == "mark" and feature.label in value_of and feature.geometry.area:
            areas.append((value_of[feature.label], feature.geometry))
        else:
            others += 1
    over = _painting_tables(classes)
    values, geometries = np.array([v for v, _ in areas], np.uint8), as_array([g for _, g in areas])
    _, tops, _, bottoms = shapely.bounds(geometries).T / scale[1]

    file.write(b"\x89PNG\r\n\x1a\n" + _chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)))
    compressor, rows = zlib.compressobj(3), max(1, BAND_PIXELS // width)
    for top in range(0, height, rows):
        # Each row of a PNG starts with a byte that names its filter, and 0 is none.
        band = np.full((min(rows, height - top), 1 + width), UNLABELLED, np.uint8)
        near = (bottoms >= top) & (tops <= top + rows)
        _paint(band[:, 1:], top, geometries[near], values[near], scale, over)
        file.write(_chunk(b"IDAT", compressor.compress(band.tobytes())))
    file.write(_chunk(b"IDAT", compressor.flush()) + _chunk(b"IEND", b""))
    return {
        "classes": {value: name for name, value in value_of.items()},
        "colours": {value_of[each.name]: each.colour for each in classes},
        "unlabelled": UNLABELLED,
        "downsample": scale.tolist(),
        "mpp": (scale * frame.mpp).tolist() if frame.mpp else None,
        "shapes_left_out": others,
        stamp.KEY: stamp.stamp_of(frame, (0, 0)),
    }


def _painting_tables(classes: Sequence[MaskClass]) -> dict[int, NDArray[np.uint8]]:
    """For each class that does not cover all others, what each value in the mask becomes under it."""
    ancestors, tables = {each.name: each.ancestors for each in classes}, {}
    for value, later in enumerate(ancestors, 1):
        kept = [old for old, earlier in enumerate(ancestors, 1) if not paints_over(later, earlier, ancestors)]
        if kept:
            tables[value] = np.full(256, value, np.uint8)
            tables[value][kept] = kept
    return tables


def _chunk(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def _paint(band: NDArray[np.uint8], top: int, geometries: Any, values: Any, scale: Any, over: Any) -> None:
    """Fill between each pair of points at which an outline crosses the middle of a row."""
    parts, owner = shapely.get_parts(geometries, return_index=True)
    rings, part = shapely.get_rings(parts, return_index=True)
    points, ring = shapely.get_coordinates(rings, return_index=True)
    x, y = (points / scale - 0.5).T
    level = np.clip(np.ceil(y), top, top + len(band)).astype(int)
    counts = np.where(ring[1:] == ring[:-1], np.abs(np.diff(level)), 0)
    edge = np.repeat(np.arange(len(counts)), counts)
    row = np.minimum(level[edge], level[edge + 1]) + np.arange(len(edge)) - (np.cumsum(counts) - counts)[edge]
    crossing = x[edge] + (row - y[edge]) * (x[edge + 1] - x[edge]) / (y[edge + 1] - y[edge])
    column, shape = np.clip(np.ceil(crossing), 0, band.shape[1]).astype(int), owner[part[ring[edge]]]
    order = np.lexsort((column, row, shape))
    enters, leaves = order[::2], order[1::2]
    spans = np.column_stack([row[enters] - top, column[enters], column[leaves], values[shape[enters]]])
    for line, start, end, value in spans.tolist():
        band[line, start:end] = over[value].take(band[line, start:end]) if value in over else value

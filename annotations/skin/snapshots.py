"""Pictures for a report: a region of the slide, with what SVG needs to draw shapes and a scale bar on it."""

import base64
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import shapely
import simplejpeg
from shapely.geometry.base import BaseGeometry

from annotations.skin.lengths import Mpp
from slides.reading import SlideReader

WIDTH, HEIGHT = 1200, 900
# A short line or a point is shown with at least this much tissue around it.
_MIN_WIDTH_UM = 400
_RING = 11


@dataclass(frozen=True)
class Snapshot:
    jpeg_base64: str
    # A class for the style sheet, and an SVG path in the picture's pixels.
    paths: list[tuple[str, str]]
    bar_width: int
    bar_text: str


def take_snapshot(
    reader: SlideReader,
    mpp: Mpp | None,
    around: BaseGeometry,
    drawings: Sequence[tuple[str, BaseGeometry]],
    room: float = 1.3,
) -> Snapshot:
    """The picture's pixels are square in microns, so right angles stay right and one bar serves both axes."""
    scale = np.array(mpp or (1, 1))
    low, high = np.reshape(around.bounds, (2, 2))
    size = np.array([WIDTH, HEIGHT])
    per_pixel = max(*((high - low) * scale * room / size), _MIN_WIDTH_UM / WIDTH)
    step = per_pixel / scale
    origin = (low + high) / 2 - size * step / 2
    pixels = reader.read(origin[0], origin[1], WIDTH, HEIGHT, (step[0], step[1]))
    jpeg = simplejpeg.encode_jpeg(np.ascontiguousarray(pixels), 85, colorsubsampling="444")
    paths = [
        (style, _path(shapely.transform(drawing, lambda points: (points - origin) / step)))
        for style, drawing in drawings
    ]
    most = per_pixel * WIDTH / 4
    power = 10 ** math.floor(math.log10(most))
    length = power * next((digit for digit in (5, 2) if digit * power <= most), 1)
    text = f"{length} px" if not mpp else f"{length // 1000} mm" if length >= 1000 else f"{length} µm"
    return Snapshot(base64.b64encode(jpeg).decode(), paths, round(length / per_pixel), text)


def _path(geometry: BaseGeometry) -> str:
    """A point becomes a ring, so that it hides nothing."""
    steps = []
    for part in shapely.get_parts(geometry.simplify(0.3)):
        if isinstance(part, shapely.Point):
            arc = f"a{_RING},{_RING} 0 1 0"
            steps.append(f"M{part.x - _RING:.1f},{part.y:.1f}{arc} {2 * _RING},0{arc} {-2 * _RING},0")
            continue
        for line in shapely.get_rings(part) if isinstance(part, shapely.Polygon) else [part]:
            steps.append("M" + "L".join(f"{x:.1f},{y:.1f}" for x, y in line.coords))
    return "".join(steps)

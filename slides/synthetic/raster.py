"""Turn polygons and ellipses into pixels. Lengths are pixels, whose centres lie at n + 0.5."""

import numpy as np
import shapely
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from shapely.geometry.base import BaseGeometry

from slides.synthetic.cells import Ellipses
from slides.synthetic.shapes import Floats

_FINE = 3
_NOBODY = np.iinfo(np.int32).max
_OWNER_BITS = 19


def coverage(area: BaseGeometry, left: int, top: int, side: int) -> Floats | None:
    """How much of each pixel of a square the area covers, or None if it misses the square."""
    clipped = shapely.clip_by_rect(area, left - 2, top - 2, left + side + 2, top + side + 2)
    if not clipped.area:
        return None
    if clipped.area >= (side + 4) ** 2:
        return np.ones((side, side), np.float32)
    image = Image.new("L", (side * _FINE, side * _FINE))
    draw = ImageDraw.Draw(image)
    # Larger parts first, so that a hole does not erase an island inside it.
    for part in sorted(shapely.get_parts(clipped), key=lambda part: -part.envelope.area):
        for index, ring in enumerate(shapely.get_rings(part)):
            corners = np.floor((shapely.get_coordinates(ring) - [left, top]) * _FINE)
            draw.polygon(corners.ravel().tolist(), fill=0 if index else 255)
    return np.asarray(np.asarray(image.reduce(_FINE)) / np.float32(255))


def paint_ellipses(
    density: Floats, ellipses: Ellipses, left: int, top: int, grain: Floats, lumps: Floats, membrane: float
) -> None:
    """Paint over a 3 x side x side square of stain.

    The noise in `grain` mottles the ellipses and that in `lumps` bends their edges. `membrane` fades
    the line where two of them meet.
    """
    side = density.shape[1]
    keys = _nearest(ellipses, left, top, side + 1)
    pixels = np.flatnonzero(keys[:-1, :-1] != _NOBODY)
    owners = keys & (2**_OWNER_BITS - 1)
    key = keys[:-1, :-1].take(pixels)
    owner, speckle = (key & (2**_OWNER_BITS - 1)).astype(np.intp), grain.take(pixels)
    reach = np.sqrt((key >> _OWNER_BITS).astype(np.float32) / 1024)
    reach *= 1 + lumps.take(pixels) * ellipses["rough"].take(owner)
    opacity = np.clip((1 - reach) * ellipses["radii"][:, 1].take(owner) * 0.6 + 0.5, 0, 1)
    edge = np.minimum(reach * reach * reach, 1)
    strength = opacity
    if membrane:
        here = owners[:-1, :-1]
        meets = ((here != owners[1:, :-1]) | (here != owners[:-1, 1:])).take(pixels)
        strength = opacity * (1 - np.float32(membrane) * meets)
    for stain, mottling in enumerate((0.2, 0.08, 0.5)):
        plane = density[stain].reshape(-1)
        core, rim = ellipses["core"][:, stain].take(owner), ellipses["rim"][:, stain].take(owner)
        colour = (core + (rim - core) * edge) * np.maximum(1 + mottling * speckle, 0)
        plane[pixels] = plane.take(pixels) * (1 - opacity) + colour * strength


def _nearest(ellipses: Ellipses, left: int, top: int, side: int) -> NDArray[np.int32]:
    """For each pixel, its squared distance in radii and the index of the nearest ellipse, in one integer.

    Taking the least of these packs touching cells into a mosaic, in one pass.
    """
    halves = (np.ceil((ellipses["radii"].max(axis=1) * 1.1 + 1) / 2) * 2).astype(int)
    centres = ellipses["xy"] - [left, top]
    corners = np.floor(centres).astype(int)
    pad = int(max(-corners.min(), corners.max() - side, 0) + halves.max() + 1)
    stride = side + 2 * pad
    keys = np.full(stride * stride, _NOBODY, np.int32)
    for half in np.unique(halves):
        chosen = np.flatnonzero(halves == half)
        steps = np.arange(-half, half + 1)
        dx, dy = ((corners - centres + 0.5)[chosen].T[:, :, None] + steps).astype(np.float32)
        angle, (long, short) = ellipses["angle"][chosen, None], ellipses["radii"][chosen].T[:, :, None] / 32
        cos, sin = np.cos(angle), np.sin(angle)
        along = (dx * cos / long)[:, None, :] + (dy * sin / long)[:, :, None]
        across = (dy * cos / short)[:, :, None] - (dx * sin / short)[:, None, :]
        distance = (along * along + across * across).reshape(len(chosen), -1)
        near = distance < (32 * 1.08 + 0.8 * 32 / ellipses["radii"][chosen, 1:]) ** 2
        key = np.minimum(distance, 4000).astype(np.int32) << _OWNER_BITS | chosen[:, None].astype(np.int32)
        start = (corners[chosen] + pad) @ [1, stride]
        index = start[:, None] + (steps[:, None] * stride + steps).ravel()
        np.minimum.at(keys, index[near], key[near])
    return keys.reshape(stride, stride)[pad : pad + side, pad : pad + side]

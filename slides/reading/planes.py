"""A slide at each resolution that can be read without resampling."""

import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import openslide
from PIL import Image

from slides.reading.colour import srgb_transform, to_srgb
from slides.reading.errors import DamagedRegion, require_file
from slides.reading.info import Pixels
from slides.reading.stored import StoredLevel, stored_levels
from slides.reading.vendor import open_vendor_slide

_DECODED_TILES = openslide.OpenSlideCache(32 << 20)
"""Shared, since by default every open slide gets a cache of this size to itself."""
_PLAIN_TIFF_VENDORS = ("aperio", "generic-tiff")
"""The other TIFF-based formats overlap, pad or reposition their tiles."""


@dataclass(frozen=True)
class Plane:
    scale: float
    """Full-resolution pixels per pixel of this plane."""
    width: int
    height: int
    level: int
    stored: StoredLevel | None = None
    shrink: int = 1
    """How much the JPEG decoder shrinks the stored level."""


class Planes:
    """Reads rectangles of planes in sRGB: from stored JPEG tiles if it can, else through OpenSlide."""

    def __init__(self, path: Path, slide: openslide.OpenSlide) -> None:
        self._path = path
        self._lock = threading.Lock()
        slide.set_cache(_DECODED_TILES)
        self._slide: openslide.OpenSlide | None = slide
        self._downsamples = slide.level_downsamples
        self.background = tuple(bytes.fromhex(slide.properties.get("openslide.background-color", "FFFFFF")))
        self.transform = srgb_transform(slide.read_region((0, 0), 0, (0, 0)).info.get("icc_profile"))
        plain = slide.properties["openslide.vendor"] in _PLAIN_TIFF_VENDORS
        self.all = _list_planes(slide, stored_levels(path) if plain else {})

    def best(self, downsample: float) -> Plane:
        """The coarsest plane with enough detail. Within 1% is enough: scanners round their level sizes."""
        enough = (plane for plane in self.all if plane.scale <= downsample * 1.01)
        return max(enough, key=lambda plane: plane.scale, default=self.all[0])

    def region(self, plane: Plane, left: int, top: int, width: int, height: int) -> Pixels:
        """In the plane's own pixels. Past its edge, the last row or column repeats."""
        x, y = min(max(left, 0), plane.width - 1), min(max(top, 0), plane.height - 1)
        right, bottom = (
            max(min(left + width, plane.width), x + 1),
            max(min(top + height, plane.height), y + 1),
        )
        read = self._from_openslide if plane.stored is None else self._from_stored
        pixels = read(plane, x, y, right - x, bottom - y)
        if pixels.shape[:2] == (height, width):
            return pixels
        rows, columns = np.arange(top - y, top - y + height), np.arange(left - x, left - x + width)
        pixels = pixels.take(rows, 0, mode="clip")
        # Taking columns goes pixel by pixel, and costs as much as decoding.
        return pixels if pixels.shape[1] == width and left == x else pixels.take(columns, 1, mode="clip")

    def associated_image(self, name: str) -> Pixels:
        try:
            image = self._handle().associated_images[name]
        except openslide.OpenSlideError as error:
            raise self._failure() from error
        return to_srgb(np.asarray(image.convert("RGB")), srgb_transform(image.info.get("icc_profile")))

    def _from_stored(self, plane: Plane, left: int, top: int, width: int, height: int) -> Pixels:
        assert plane.stored is not None
        side = plane.stored.tile_size // plane.shrink
        result = np.empty((height, width, 3), np.uint8)
        for row in range(top // side, (top + height - 1) // side + 1):
            y0, y1 = max(row * side, top), min((row + 1) * side, top + height)
            for column in range(left // side, (left + width - 1) // side + 1):
                x0, x1 = max(column * side, left), min((column + 1) * side, left + width)
                tile = plane.stored.pixels(column, row, plane.shrink)
                if tile is None:
                    part = self._from_openslide(plane, x0, y0, x1 - x0, y1 - y0)
                else:
                    part = to_srgb(tile[y0 % side :, x0 % side :][: y1 - y0, : x1 - x0], self.transform)
                result[y0 - top : y1 - top, x0 - left : x1 - left] = part
        return result

    def _from_openslide(self, plane: Plane, left: int, top: int, width: int, height: int) -> Pixels:
        step = self._downsamples[plane.level] * plane.shrink
        location, size = (
            (round(left * step), round(top * step)),
            (width * plane.shrink, height * plane.shrink),
        )
        try:
            try:
                scanned = self._handle().read_region(location, plane.level, size)
            except openslide.OpenSlideError:
                # Errors latch, so this one may be another thread's. Only a private handle can tell.
                self._slide = None
                with open_vendor_slide(self._path) as private:
                    scanned = private.read_region(location, plane.level, size)
        except openslide.OpenSlideError as error:
            raise self._failure() from error
        if plane.shrink > 1:
            scanned = scanned.reduce(plane.shrink)
        colours = scanned.convert("RGB")
        if self.transform is not None:
            colours = self.transform.apply(colours)
        alpha = scanned.getchannel("A")
        if alpha.getextrema() != (255, 255):
            colours = Image.composite(colours, Image.new("RGB", colours.size, self.background), alpha)
        return np.array(colours)

    def _handle(self) -> openslide.OpenSlide:
        with self._lock:
            slide = self._slide
            if slide is None:
                slide = open_vendor_slide(self._path)
                slide.set_cache(_DECODED_TILES)
                self._slide = slide
            return slide

    def _failure(self) -> DamagedRegion:
        self._slide = None
        require_file(self._path)
        return DamagedRegion()


def _list_planes(slide: openslide.OpenSlide, stored: dict[tuple[int, int], StoredLevel]) -> list[Plane]:
    """Levels first, so that they win over a shrunken plane of the same scale."""
    planes = []
    full = slide.dimensions
    for level, (size, scale) in enumerate(zip(slide.level_dimensions, slide.level_downsamples, strict=True)):
        # A level "at 4.0001" is at 4, with its size rounded.
        whole = [n for n in (2 ** round(np.log2(scale)), round(scale)) if _is_rounded(size, full, n)]
        planes.append(Plane(whole[0] if whole else scale, *size, level, stored.get(size)))
    return planes + [
        Plane(plane.scale * n, plane.width // n, plane.height // n, plane.level, plane.stored, n)
        for plane in reversed(planes)
        for n in (2, 4, 8)
        if plane.stored and min(plane.width, plane.height) >= n
    ]


def _is_rounded(size: tuple[int, int], full: tuple[int, int], scale: int) -> bool:
    return all(abs(whole / scale - part) <= 1 for part, whole in zip(size, full, strict=True))

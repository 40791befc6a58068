"""The slide's own pixels as Deep Zoom layers."""

from pathlib import Path

import imagecodecs
import simplejpeg

from slides.reading import open_slide
from slides.reading.info import Pixels
from slides.reading.stored import StoredLevel
from slides.tiles.deepzoom import DeepZoom

_DEFAULT_TILE_SIZE = 256
_USEFUL_TILE_SIZES = range(64, 1025)
_COMPACT_QUALITY = 70
_WORTH_ENCODING = 1.15
"""A second round of JPEG loses detail, so stored bytes win unless they are this much larger."""


class ImageLayer:
    """Sends the file's own JPEG tiles where it can, and builds the rest."""

    format = "jpeg"

    def __init__(self, path: Path) -> None:
        self._reader = reader = open_slide(path)
        self.width, self.height = reader.info.width, reader.info.height
        own_size = int(reader.info.properties.get("openslide.level[0].tile-width", 0))
        self.tile_size = (
            own_size if own_size in _USEFUL_TILE_SIZES and reader.planes.all[0].stored else _DEFAULT_TILE_SIZE
        )
        self._zoom = zoom = DeepZoom(self.width, self.height, self.tile_size)
        self._scanned_levels: set[int] = set()
        self._stored: dict[int, tuple[StoredLevel, int, int]] = {}
        for level in range(zoom.max_level + 1):
            plane = reader.planes.best(zoom.downsample(level))
            if plane.scale == zoom.downsample(level) and plane.shrink == 1:
                self._scanned_levels.add(level)
                if plane.stored and plane.stored.tile_size == self.tile_size and not reader.planes.transform:
                    width, height = map(min, zoom.level_size(level), (plane.width, plane.height))
                    self._stored[level] = plane.stored, width // self.tile_size, height // self.tile_size

    def tile_at_hand(self, level: int, column: int, row: int) -> bytes | None:
        """The tile, if it takes neither decoding nor a wait for the disk."""
        stored = self._whole_tile_level(level, column, row)
        return stored.jpeg_if_in_memory(column, row) if stored else None

    def tile(self, level: int, column: int, row: int) -> bytes:
        if jpeg := self._stored_jpeg(level, column, row):
            return jpeg
        pixels = self._pixels(level, column, row)
        if level in self._stored:
            # JPEG can neither drop the padding of an edge tile nor be encoded again without loss.
            png = imagecodecs.PNG
            return bytes(
                imagecodecs.png_encode(pixels, level=1, filter=png.FILTER.SUB, strategy=png.STRATEGY.RLE)
            )
        quality, chroma = (90, "444") if level in self._scanned_levels else (85, "420")
        built: bytes = simplejpeg.encode_jpeg(pixels, quality, colorsubsampling=chroma)
        return built

    def compact_tile(self, level: int, column: int, row: int) -> bytes:
        pixels = self._pixels(level, column, row)
        small = bytes(
            imagecodecs.jpeg8_encode(pixels, level=_COMPACT_QUALITY, subsampling="420", optimize=True)
        )
        stored = self._stored_jpeg(level, column, row)
        return stored if stored and len(stored) <= len(small) * _WORTH_ENCODING else small

    def _whole_tile_level(self, level: int, column: int, row: int) -> StoredLevel | None:
        stored, columns, rows = self._stored.get(level, (None, 0, 0))
        return stored if column < columns and row < rows else None

    def _stored_jpeg(self, level: int, column: int, row: int) -> bytes | None:
        stored = self._whole_tile_level(level, column, row)
        return stored.jpeg(column, row) if stored else None

    def _pixels(self, level: int, column: int, row: int) -> Pixels:
        left, top, width, height = self._zoom.tile_box(level, column, row)
        downsample = self._zoom.downsample(level)
        return self._reader.read(left * downsample, top * downsample, width, height, downsample)


class CompactLayer:
    """The same tiles in fewer bytes, for slow links."""

    format = "jpeg"

    def __init__(self, image: ImageLayer) -> None:
        self.width, self.height, self.tile_size = image.width, image.height, image.tile_size
        self._image = image

    def tile(self, level: int, column: int, row: int) -> bytes:
        return self._image.compact_tile(level, column, row)

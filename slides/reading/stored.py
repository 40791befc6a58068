"""The JPEG tiles stored in a TIFF-based slide, as complete JPEG files."""

import os
import sys
import weakref
from array import array
from pathlib import Path

import simplejpeg
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC, PLANARCONFIG

from slides.reading.errors import DamagedRegion
from slides.reading.info import Pixels

START, END = b"\xff\xd8", b"\xff\xd9"
_ADOBE = b"\xff\xee\x00\x0eAdobe\x00\x64\x00\x00\x00\x00"
_COLOUR_MARKERS = {PHOTOMETRIC.RGB: _ADOBE + b"\x00", PHOTOMETRIC.YCBCR: _ADOBE + b"\x01"}
"""TIFF states the colour coding in a tag; a JPEG decoder needs it in the stream."""
_SLACK = bytes(2048)
"""libjpeg-turbo leaves its fast Huffman decoder when fewer bytes than about this remain."""
_MAX_TILE_SIZE = 2048
_MAX_TILE_BYTES = 4 * _MAX_TILE_SIZE**2


class _OpenFile:
    """Closes with its last reference, so never under a thread that is reading it."""

    def __init__(self, path: Path) -> None:
        self.descriptor = os.open(path, os.O_RDONLY)
        weakref.finalize(self, os.close, self.descriptor)


class StoredLevel:
    """One level of the pyramid."""

    def __init__(self, page: tifffile.TiffPage, file: _OpenFile) -> None:
        self.width: int = page.imagewidth
        self.height: int = page.imagelength
        self.tile_size: int = page.tilewidth
        self._columns = -(-self.width // self.tile_size)
        self._offsets = array("Q", page.dataoffsets)
        self._lengths = array("I", page.databytecounts)
        tables = (page.jpegtables or b"").removeprefix(START).removesuffix(END)
        self._header = START + _COLOUR_MARKERS[PHOTOMETRIC(page.photometric)] + tables
        self._file = file

    def jpeg(self, column: int, row: int) -> bytes | None:
        """None for a tile that the scanner left out, or that is plainly not a JPEG stream."""
        index = row * self._columns + column
        try:
            return self._complete(os.pread(self._file.descriptor, self._lengths[index], self._offsets[index]))
        except OSError:
            return None

    def jpeg_if_in_memory(self, column: int, row: int) -> bytes | None:
        """Like `jpeg`, but also None where the answer would mean waiting for the disk."""
        if sys.platform != "linux":
            return None
        index = row * self._columns + column
        data = bytearray(self._lengths[index])
        try:
            # A short read leaves zeros in place of the end marker.
            os.preadv(self._file.descriptor, (data,), self._offsets[index], os.RWF_NOWAIT)
        except OSError:
            return None
        return self._complete(data)

    def pixels(self, column: int, row: int, shrink: int) -> Pixels | None:
        """The whole tile with its padding. The decoder shrinks by 2, 4 or 8 and is faster for it."""
        return self.decoded(self.jpeg(column, row), shrink)

    def decoded(self, jpeg: bytes | None, shrink: int) -> Pixels | None:
        if jpeg is None:
            return None
        side = self.tile_size // shrink
        try:
            pixels: Pixels = simplejpeg.decode_jpeg(jpeg + _SLACK, min_height=side, min_width=side)
        except ValueError as error:
            raise DamagedRegion() from error
        return pixels if pixels.shape[:2] == (side, side) else None

    def _complete(self, stream: bytes | bytearray) -> bytes | None:
        if stream.startswith(START) and stream.endswith(END):
            return self._header + memoryview(stream)[2:]
        return None


def stored_levels(path: Path) -> dict[tuple[int, int], StoredLevel]:
    """The levels whose tiles any JPEG decoder reads as OpenSlide does, by width and height."""
    file = _OpenFile(path)
    levels: dict[tuple[int, int], StoredLevel] = {}
    with tifffile.TiffFile(path) as tiff:
        for page in tiff.pages:
            if isinstance(page, tifffile.TiffPage) and _holds_plain_jpeg_tiles(page, file):
                levels.setdefault((page.imagewidth, page.imagelength), StoredLevel(page, file))
    return levels


def _holds_plain_jpeg_tiles(page: tifffile.TiffPage, file: _OpenFile) -> bool:
    size = page.tilewidth
    if not (
        page.compression == COMPRESSION.JPEG
        and 0 < size == page.tilelength <= _MAX_TILE_SIZE
        and size % 8 == 0
        and (page.samplesperpixel, page.bitspersample, page.planarconfig) == (3, 8, PLANARCONFIG.CONTIG)
        and page.photometric in _COLOUR_MARKERS
    ):
        return False
    count = -(-page.imagewidth // size) * -(-page.imagelength // size)
    longest = max(page.databytecounts, default=0)
    if not (len(page.dataoffsets) == len(page.databytecounts) == count and longest <= _MAX_TILE_BYTES):
        return False
    # A JFIF marker makes decoders assume YCbCr, whatever the Adobe marker says.
    sample = os.pread(file.descriptor, 16, page.dataoffsets[page.databytecounts.index(longest)])
    return page.photometric == PHOTOMETRIC.YCBCR or b"JFIF" not in sample

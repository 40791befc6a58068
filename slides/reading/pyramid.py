"""Writing a tiled JPEG pyramid in one pass over the source's rows."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import IO

import numpy as np
import simplejpeg
import tifffile
from PIL import Image

from slides.reading.errors import naming_a_full_disk
from slides.reading.info import Pixels, SlideInfo
from slides.reading.inspection import examine
from slides.reading.reader import open_slide

TILE_SIZE = 256
QUALITY = 90


def write_pyramid(source: Path, target: Path, progress: Callable[[float], None]) -> None:
    """Write `source` in sRGB to `target`, whole or not at all. `progress` may raise to cancel."""
    info, plain = examine(source)
    bands = plain.bands(lambda: progress(0)) if plain else _vendor_bands(source)
    with naming_a_full_disk(), ExitStack() as stack:
        target.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".pyramid", dir=target.parent)))
        levels: list[_Level] = []
        width, height = info.width, info.height
        while not levels or max(levels[-1].width, levels[-1].height) > TILE_SIZE:
            levels.append(_Level(width, height, stack.enter_context(tempfile.TemporaryFile(dir=folder))))
            width, height = -(-width // 2), -(-height // 2)
        for band in bands:
            progress(levels[0].rows_seen / info.height)
            arriving = [band]
            for level in levels:
                arriving = [half for rows in arriving for half in level.add(rows)]
        _assemble(folder / "pyramid.tif", levels, info)
        progress(1)
        (folder / "pyramid.tif").replace(target)


def _vendor_bands(source: Path) -> Iterator[Pixels]:
    with open_slide(source) as reader:
        for top in range(0, reader.info.height, TILE_SIZE):
            yield reader.read(0, top, reader.info.width, min(TILE_SIZE, reader.info.height - top))


class _Level:
    """Gathers rows into tiles. They wait in a file, because a TIFF is written one level after another."""

    def __init__(self, width: int, height: int, spool: IO[bytes]) -> None:
        self.width, self.height, self.rows_seen = width, height, 0
        self._spool = spool
        self._lengths: list[int] = []
        self._rows = np.empty((TILE_SIZE, width, 3), np.uint8)

    def add(self, rows: Pixels) -> Iterator[Pixels]:
        """Yield each finished row of tiles at half size, for the next level."""
        while len(rows):
            filled = self.rows_seen % TILE_SIZE
            count = min(len(rows), TILE_SIZE - filled)
            self._rows[filled : filled + count], rows = rows[:count], rows[count:]
            self.rows_seen += count
            if filled + count == TILE_SIZE or self.rows_seen == self.height:
                finished = self._rows[: filled + count]
                for left in range(0, self.width, TILE_SIZE):
                    self._lengths.append(self._spool.write(_encode(finished[:, left : left + TILE_SIZE])))
                yield np.asarray(Image.fromarray(finished).reduce(2))

    def tiles(self) -> Iterator[bytes]:
        self._spool.seek(0)
        yield from map(self._spool.read, self._lengths)
        self._spool.close()


def _encode(part: Pixels) -> bytes:
    # Repeating the edge keeps the padding from ringing into the image.
    padding = ((0, TILE_SIZE - part.shape[0]), (0, TILE_SIZE - part.shape[1]), (0, 0))
    jpeg: bytes = simplejpeg.encode_jpeg(np.pad(part, padding, "edge"), QUALITY, colorsubsampling="444")
    return jpeg


def _assemble(path: Path, levels: list[_Level], info: SlideInfo) -> None:
    with tifffile.TiffWriter(path, bigtiff=True) as writer:
        for number, level in enumerate(levels):
            writer.write(
                level.tiles(),
                shape=(level.height, level.width, 3),
                dtype=np.uint8,
                tile=(TILE_SIZE, TILE_SIZE),
                compression="jpeg",
                photometric="ycbcr",
                subsampling=(1, 1),
                subfiletype=int(number > 0),
                resolution=info.mpp and (1e4 / info.mpp[0] / 2**number, 1e4 / info.mpp[1] / 2**number),
                resolutionunit="CENTIMETER" if info.mpp else None,
                metadata=None,
            )

"""Telling, without decoding it, that a file was cut short."""

import mmap
import struct
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import tifffile
from PIL.JpegImagePlugin import JpegImageFile

from slides.reading.errors import DAMAGED, TRUNCATED, SlideError

_MAX_PAGES = 10_000


def require_whole_tiff(path: Path) -> None:
    """Every directory, tag value and tile must lie inside the file."""
    size = path.stat().st_size
    try:
        with tifffile.TiffFile(path) as tiff:
            whole = False
            for number, page in enumerate(tiff.pages):
                if number == _MAX_PAGES:
                    raise SlideError(f"The TIFF holds more than {_MAX_PAGES:,} images. Export one slide.")
                if not all(_is_inside(part.aspage(), size) for part in (page, *(page.pages or ()))):
                    raise SlideError(TRUNCATED)
                whole = True
            if whole:
                # tifffile stops quietly at a pointer that leads past the end.
                tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
                (following,) = struct.unpack(
                    tiff.tiff.offsetformat, tiff.filehandle.read(tiff.tiff.offsetsize)
                )
                whole = following == 0
    except (ValueError, IndexError, struct.error) as error:
        raise SlideError(TRUNCATED) from error
    except (TypeError, KeyError, ArithmeticError, RuntimeError) as error:
        raise SlideError(DAMAGED) from error
    if not whole:
        raise SlideError(TRUNCATED)


def _is_inside(page: tifffile.TiffPage, size: int) -> bool:
    # NDPI splits its offsets in two, and writes each directory after the values it points to.
    values = () if page.is_ndpi or page.parent.tiff.is_ndpi else _tag_values(page)
    parts = chain(values, zip(page.dataoffsets, page.databytecounts, strict=False))
    return all(start + length <= size for start, length in parts if length)


def _tag_values(page: tifffile.TiffPage) -> Iterator[tuple[int, int]]:
    """Offsets and lengths, read again because tifffile drops a tag whose value lies past the end."""
    handle, layout = page.parent.filehandle, page.parent.tiff
    handle.seek(page.offset)
    (count,) = struct.unpack(layout.tagnoformat, handle.read(layout.tagnosize))
    for _, kind, items, value in struct.iter_unpack(
        layout.tagheaderformat, handle.read(count * layout.tagsize)
    ):
        length = items * struct.calcsize(tifffile.TIFF.DATA_FORMATS.get(kind, ""))
        if length > len(value):
            yield int.from_bytes(value, "little" if layout.byteorder == "<" else "big"), length


def require_whole_png(path: Path) -> None:
    _require_marker(path, b"IEND\xaeB`\x82", 0)


def require_whole_jpeg(path: Path) -> None:
    # The headers may hold a thumbnail with an end marker of its own.
    with path.open("rb") as file:
        try:
            JpegImageFile(file)
        except (SyntaxError, OSError) as error:
            raise SlideError(DAMAGED if file.read(1) else TRUNCATED) from error
        _require_marker(path, b"\xff\xd9", file.tell())


def _require_marker(path: Path, marker: bytes, start: int) -> None:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if content.rfind(marker, start) < 0:
            raise SlideError(TRUNCATED)

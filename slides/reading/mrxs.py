"""Checking the folder of an MRXS slide. OpenSlide touches a data file only when it needs a tile from it."""

import configparser
import struct
from collections.abc import Iterator
from pathlib import Path

from slides.reading.errors import DAMAGED, OUTSIDE_FOLDER, SlideError

MISSING_FOLDER = (
    "An MRXS slide needs the whole folder of the same name that lies beside it. Add both together as a zip."
)
TRUNCATED_FOLDER = "A file in this MRXS slide's folder is truncated. Copy or upload the slide again."
_VERSION_LENGTH = 5


def require_whole_mrxs(path: Path) -> None:
    folder = path.with_suffix("")
    settings = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        settings.read_string((folder / "Slidedat.ini").read_text("utf-8-sig", "replace"))
        data, levels = settings["DATAFILE"], settings["HIERARCHICAL"]
        names = [levels["INDEXFILE"], *(data[f"FILE_{n}"] for n in range(int(data["FILE_COUNT"])))]
        # OpenSlide would follow such a name to any file on the server.
        if any(Path(name).name != name for name in names):
            raise SlideError(OUTSIDE_FOLDER)
        sizes = [(folder / name).stat().st_size for name in names[1:]]
        root = _VERSION_LENGTH + len(settings["GENERAL"]["SLIDE_ID"])
        images = _images((folder / names[0]).read_bytes(), root, int(levels["HIER_0_COUNT"]))
        if any(offset + length > sizes[file] for _, offset, length, file in images):
            raise SlideError(TRUNCATED_FOLDER)
    except OSError as error:
        raise SlideError(MISSING_FOLDER) from error
    except struct.error as error:
        raise SlideError(TRUNCATED_FOLDER) from error
    except (configparser.Error, LookupError, TypeError, ValueError) as error:
        raise SlideError(DAMAGED) from error


def _images(index: bytes, root: int, level_count: int) -> Iterator[tuple[int, ...]]:
    """Each level is a linked list of pages, whose entries are image number, offset, length and file."""
    (table,) = struct.unpack_from("<I", index, root)
    visited = set()
    for page in struct.unpack_from(f"<{level_count}I", index, table):
        while page:
            if page in visited:
                raise SlideError(DAMAGED)
            visited.add(page)
            count, following = struct.unpack_from("<2I", index, page)
            yield from struct.iter_unpack("<4I", index[page + 8 : page + 8 + 16 * count])
            page = following

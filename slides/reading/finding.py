"""Picking the slides out of a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from slides.reading.vendor import hamamatsu_companions, is_dicom

SUFFIXES = {".avs", ".bif", ".czi", ".dcm", ".mrxs", ".ndpi", ".scn", ".svs", ".svslide", ".vms", ".vmu"}
SUFFIXES |= {".btf", ".qptiff", ".tf2", ".tf8", ".tif", ".tiff", ".jpeg", ".jpg", ".png"}
UNREADABLE_SUFFIXES = {".isyntax", ".jp2", ".kfb", ".lif", ".nd2", ".sdpc", ".vsi"}
"""Slides all the same, so they are reported rather than passed over."""
_DICOMDIR = "1.2.840.10008.1.3.10"
_SERIES = 0x0020000E


def find_slide_files(path: Path) -> Iterator[Path]:
    """One path for each slide, in sorted order. Broken slides count, so that they get reported."""
    if not path.is_dir():
        yield path
        return
    visited = set()
    for root, folders, names in os.walk(path, followlinks=True):
        folder = Path(root)
        if folder.resolve() in visited:
            folders.clear()
            continue
        visited.add(folder.resolve())
        files = [folder / name for name in sorted(names) if not name.startswith(".")]
        skipped = {"__MACOSX"} | {file.stem for file in files if file.suffix.lower() == ".mrxs"}
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in skipped)
        # Reading a named pipe would wait for ever; a dangling link is a slide that has gone.
        yield from _slides_among([file for file in files if file.is_file() or not file.exists()])


def parts_of_slide(path: Path) -> list[Path]:
    """The file, and the files or the folder beside it that belong to the same slide."""
    beside = list(path.parent.glob("*"))
    if path.suffix.lower() == ".mrxs":
        return [path, *(folder for folder in beside if folder.name == path.stem)]
    if series := _dicom_series(path):
        return [file for file in beside if _dicom_series(file) == series]
    companions = hamamatsu_companions(path) if path.suffix.lower() in (".vms", ".vmu") else []
    return [path, *(file for file in beside if file.name in companions)]


def _slides_among(files: list[Path]) -> Iterator[Path]:
    companions = {
        name
        for file in files
        if file.suffix.lower() in (".vms", ".vmu")
        for name in hamamatsu_companions(file)
    }
    seen_series: set[str] = {_DICOMDIR}
    for file in files:
        if file.name in companions:
            continue
        suffix = file.suffix.lower()
        named_as_slide = suffix in SUFFIXES | UNREADABLE_SUFFIXES
        # DICOM files often have no suffix, or are named after a dotted identifier.
        series = _dicom_series(file) if suffix in (".dcm", ".dicom") or not suffix[1:].isalpha() else None
        if series is None:
            if named_as_slide:
                yield file
        elif series not in seen_series:
            seen_series.add(series)
            yield file


def _dicom_series(file: Path) -> str | None:
    try:
        if not is_dicom(file):
            return None
        import pydicom

        # Stop at the series: the positions of a large level's frames take seconds to parse.
        with file.open("rb") as stream:
            header = pydicom.filereader.read_partial(stream, lambda tag, *_: tag > _SERIES)
        if header.file_meta.get("MediaStorageSOPClassUID") == _DICOMDIR:
            return _DICOMDIR
        # The raw value, since pydicom warns about identifiers that break the rules.
        return str(header.get_item(_SERIES).value)
    except Exception:  # pydicom has no common error class; inspection names the cause later.
        return None

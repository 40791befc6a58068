"""Recognising a file by its content, whatever it is called."""

import json
from pathlib import Path

import numpy as np

from annotations.formats import asap, histomics, imagescope, ndpa, qupath, sedeen, w3c
from annotations.formats.contents import Contents, Frame
from annotations.formats.xml_stream import root_of
from workspace.errors import UserError

MAX_BYTES = 500 * 10**6
TOO_BIG = f"The file is larger than the limit of {MAX_BYTES // 10**6} MB. Split it."
FORMATS = (
    "QuPath GeoJSON, ASAP, ImageScope or Sedeen XML, NDPA, HistomicsUI JSON, W3C Web Annotation, "
    "or a PNG or TIFF mask"
)
XML_READERS = {
    "ASAP_Annotations": asap.read,
    "Annotations": imagescope.read,
    "session": sedeen.read,
    "annotations": ndpa.read,
}
REFUSED = {
    b"\xff\xd8\xff": "is a JPEG, whose compression changes a mask's values. Save the mask as PNG",
    b"PK\x03\x04": "is a zip archive. Unpack it first",
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"\xac\xed": "is QuPath's own data file. In QuPath, choose File, Export objects as GeoJSON",
}


def read(path: Path, slide: Frame) -> Contents:
    """The file's valid shapes, in its own coordinates."""
    try:
        # Coordinates that are not numbers are listed below.
        with np.errstate(all="ignore"):
            contents = _read(path, slide)
    except OSError as error:
        raise UserError(f"Cannot read {path.name}: {error.strerror}.") from None
    except RecursionError:
        raise UserError(f"{path.name} is nested too deeply.") from None
    contents.repair()
    return contents


def _read(path: Path, slide: Frame) -> Contents:
    if path.stat().st_size > MAX_BYTES:
        raise UserError(TOO_BIG)
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith((b"\x89PNG", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")):
        # libvips takes a while to load, and only masks need it.
        from annotations.formats import mask_reading

        return mask_reading.read(path, is_png=start.startswith(b"\x89PNG"))
    for signature, reason in REFUSED.items():
        if start.startswith(signature):
            raise UserError(f"{path.name} {reason}.")
    # Past any byte order mark, in UTF-8 or UTF-16.
    first = start.lstrip(b"\xef\xbb\xbf\xff\xfe\0 \t\r\n")[:1]
    if first == b"<" and (reader := XML_READERS.get(root_of(path).tag)):
        return reader(path)
    if first in (b"[", b"{"):
        return _read_json(path, slide)
    raise UserError(f"{path.name} is {'not a file of annotations' if start else 'empty'}. Use {FORMATS}.")


def _read_json(path: Path, slide: Frame) -> Contents:
    try:
        items = json.loads(path.read_bytes(), object_hook=qupath.compact)
    except ValueError as error:
        raise UserError(f"{path.name} is not valid JSON: {error}.") from None
    items = items if isinstance(items, list) else [items]
    for item in items:
        if not isinstance(item, dict):
            continue
        if qupath.recognises(item):
            return qupath.read(items)
        if histomics.recognises(item):
            return histomics.read(items)
        if w3c.recognises(item):
            return w3c.read(items, slide)
        if "classes" in item:
            raise UserError(f"{path.name} names the values of a mask. Import the mask's image with it.")
    if items:
        raise UserError(f"{path.name} holds no features or annotations. Use {FORMATS}.")
    return qupath.read(items)

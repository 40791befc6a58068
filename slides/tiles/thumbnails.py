"""Small pictures of slides, kept on disk because a case list asks for dozens at once."""

import os
import uuid
from contextlib import suppress
from pathlib import Path

import simplejpeg

from slides.reading import open_slide
from slides.reading.errors import require_file

SIDE = 320


def thumbnail_jpeg(image: Path, cached: Path) -> bytes:
    """The cached file carries its slide's modification time, so a replaced slide gets a new one."""
    require_file(image)
    modified = image.stat().st_mtime_ns
    with suppress(OSError):
        if cached.stat().st_mtime_ns == modified:
            return cached.read_bytes()
    with open_slide(image) as reader:
        jpeg: bytes = simplejpeg.encode_jpeg(reader.thumbnail(SIDE), 85, colorsubsampling="444")
    partial = cached.with_name(f".{uuid.uuid4()}")
    # On a full disk, the picture is still served.
    with suppress(OSError):
        try:
            cached.parent.mkdir(parents=True, exist_ok=True)
            partial.write_bytes(jpeg)
            os.utime(partial, ns=(modified, modified))
            partial.replace(cached)
        finally:
            partial.unlink(missing_ok=True)
    return jpeg

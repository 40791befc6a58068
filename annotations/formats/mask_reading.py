"""Label masks: a PNG or TIFF over the whole slide, whose values a JSON file beside it may name."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyvips
from PIL.PngImagePlugin import PngImageFile

from annotations.formats import colours, stamp
from annotations.formats.contents import MALFORMED, Contents, Feature, Frame
from annotations.formats.outlines import moved
from annotations.formats.tracing import NO_VALUE, Band, trace
from workspace.errors import UserError

MAX_PIXELS = 20 * 10**9
MAX_WIDTH = 1_000_000
MAX_LEGEND_BYTES = 10**7
BAND_PIXELS = 2**22
# Added to a packed colour, to tell it from a grey value.
COLOURED = 1 << 32


def read(path: Path, is_png: bool) -> Contents:
    contents, legend = Contents("Label mask", covers_slide=True), _legend(path.with_suffix(".json"))
    stamp.read_stamp(legend.get(stamp.KEY), contents)
    names = legend["classes"]
    try:
        load = pyvips.Image.pngload if is_png else pyvips.Image.tiffload
        image = load(str(path), access="sequential", fail_on="truncated", revalidate=True)
        if image.width * image.height > MAX_PIXELS or image.width > MAX_WIDTH:
            raise UserError(
                f"{path.name} is past the limit of {MAX_PIXELS:,} pixels or {MAX_WIDTH:,} across."
            )
        frame = contents.frame = contents.frame or Frame(
            *(size := (image.width, image.height)), (0, 0, *size)
        )
        scale = (frame.width / image.width, frame.height / image.height)
        regions = list(
            trace(_bands(image, _palette(path) if is_png else {}), NO_VALUE if "0" in names else 0)
        )
    except (pyvips.Error, OSError, SyntaxError):
        raise UserError(f"{path.name} is damaged or cut short. Copy it again.") from None
    for value, region in regions:
        key = f"#{value - COLOURED:06x}" if value >= COLOURED else str(value)
        with contents.shape():
            colour = colours.from_css(legend["colours"].get(key, key))
            geometry = moved(region, lambda points: points * scale)
            contents.add(Feature(geometry, str(names.get(key, "")), colour=colour, group=f"Value {key}"))
    if "0" not in names:
        contents.note("Pixels of value 0 are taken as unlabelled.")
    if "version" in legend:
        contents.note("This mask is a model's prediction. Once imported, it trains models as your marks do.")
    return contents


def _legend(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {"classes": {}, "colours": {}}
    try:
        with path.open("rb") as file:
            legend = json.loads(file.read(MAX_LEGEND_BYTES))
        classes = {key.lower(): name for key, name in legend["classes"].items()}
        return {**legend, "classes": classes, "colours": {**legend.get("colours", {})}}
    except (*MALFORMED, RecursionError):
        example = '{"classes": {"1": "Epidermis"}}'
        raise UserError(f"{path.name} must name the mask's values, as in {example}.") from None


def _palette(path: Path) -> dict[int, int]:
    """The index of each packed colour, since libvips hands out a palette image as colours."""
    with PngImageFile(path) as png:
        if png.mode != "P" or png.palette is None:
            return {}
        entries = bytes(png.palette.palette)
    return {int.from_bytes(entries[3 * i : 3 * i + 3]): i for i in reversed(range(len(entries) // 3))}


def _bands(image: Any, palette: dict[int, int]) -> Iterator[Band]:
    rows, region = max(1, BAND_PIXELS // image.width), pyvips.Region.new(image)
    if image.bands > 4 or (image.bands > 2 and image.format != "uchar"):
        raise UserError("A mask needs one channel, or colours of 8 bits a channel.")
    dtype = pyvips.Image.black(1, 1, bands=2).cast(image.format).numpy().dtype
    for top in range(0, image.height, rows):
        data = region.fetch(0, top, image.width, min(rows, image.height - top))
        pixels = np.frombuffer(data, dtype).reshape(-1, image.width, image.bands)
        first = pixels[..., 0]
        if dtype.kind != "u" and not ((first >= 0) & (first < COLOURED) & (first % 1 == 0)).all():
            raise UserError("A mask's values must be whole numbers from 0 up. This may be a probability map.")
        values = first.astype(np.int64)
        if image.bands > 2:
            packed = values << 16 | pixels[..., 1].astype(np.int64) << 8 | pixels[..., 2]
            if palette:
                known = np.array(sorted(palette))
                values = np.array([palette[colour] for colour in known])[np.searchsorted(known, packed)]
            else:
                values = np.where(packed == values * 0x010101, values, packed + COLOURED)
        if image.bands in (2, 4) and not palette:
            values[pixels[..., -1] == 0] = 0
        yield values

"""What a TIFF from no particular scanner holds: its channels and its scale."""

from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import tifffile
from tifffile import PHOTOMETRIC, PLANARCONFIG

from slides.reading.errors import DAMAGED, SlideError
from slides.reading.info import plausible_mpp

Colour = tuple[int, int, int]

MAX_CHANNELS = 8
_RGB = ((255, 0, 0), (0, 255, 0), (0, 0, 255))
_FLUORESCENCE = (*reversed(_RGB), (255, 0, 255), (0, 255, 255), (255, 255, 0), (255, 128, 0), (255, 255, 255))
_MICRONS = {"nm": 1e-3, "µm": 1, "μm": 1, "um": 1, "micron": 1, "\\u00B5m": 1, "mm": 1e3, "cm": 1e4, "m": 1e6}
_TAG_MICRONS = {tifffile.RESUNIT.INCH: 25_400, tifffile.RESUNIT.CENTIMETER: 10_000}


@dataclass(frozen=True)
class TiffLayout:
    width: int
    height: int
    format: str
    mpp: tuple[float, float] | None
    description: str
    profile: bytes | None
    pages: tuple[int, ...]
    """The first image's pages: one, or one for each channel."""
    colours: tuple[Colour, ...]
    """How each channel shows, when it has a page to itself."""
    compression: int
    is_upright_rgb: bool


def read_layout(path: Path) -> TiffLayout:
    try:
        with tifffile.TiffFile(path) as tiff:
            page = tiff.pages.first
            ome = ElementTree.fromstring(page.description).find(".//{*}Pixels") if page.is_ome else None
            pages = (
                _channel_pages(tiff)
                if page.samplesperpixel == 1 and (page.is_ome or page.is_imagej)
                else (0,)
            )
            return TiffLayout(
                width=page.imagewidth,
                height=page.imagelength,
                format="ome-tiff" if page.is_ome else "generic-tiff",
                mpp=(None if ome is None else _ome_mpp(ome)) or _tag_mpp(tiff),
                description=page.description,
                profile=page.iccprofile,
                pages=pages,
                colours=_channel_colours(ome, len(pages)) if len(pages) > 1 else (),
                compression=page.compression,
                is_upright_rgb=page.dtype == np.uint8
                and page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
                and page.planarconfig == PLANARCONFIG.CONTIG
                and page.tags.valueof("Orientation", 1) == 1,
            )
    except (
        ValueError,
        TypeError,
        LookupError,
        ArithmeticError,
        RuntimeError,
        ElementTree.ParseError,
    ) as error:
        raise SlideError(DAMAGED) from error


def _channel_pages(tiff: tifffile.TiffFile) -> tuple[int, ...]:
    """At the first focal plane and time point."""
    series = tiff.series[0]
    if "C" not in series.axes[:-2]:
        return (0,)
    axis = series.axes.index("C")
    stride = int(np.prod(series.shape[axis + 1 : -2]))
    pages = [series[channel * stride] for channel in range(min(series.shape[axis], MAX_CHANNELS))]
    if any(page is None or page.parent is not tiff for page in pages):
        raise SlideError("This image keeps its channels in several files. Export it as one file.")
    return tuple(page.index for page in pages if page is not None)


def _channel_colours(ome: ElementTree.Element | None, count: int) -> tuple[Colour, ...]:
    stated = [] if ome is None else [channel.get("Color") for channel in ome.findall("{*}Channel")[:count]]
    packed = [int(colour) for colour in stated if colour]
    if len(set(packed)) == count:
        return tuple((rgba >> 24 & 255, rgba >> 16 & 255, rgba >> 8 & 255) for rgba in packed)
    return _RGB if count == 3 else _FLUORESCENCE[:count]


def _ome_mpp(ome: ElementTree.Element) -> tuple[float, float] | None:
    x, y = (
        float(ome.get(f"PhysicalSize{axis}", 0)) * _MICRONS.get(ome.get(f"PhysicalSize{axis}Unit", "µm"), 0)
        for axis in "XY"
    )
    return plausible_mpp(x, y)


def _tag_mpp(tiff: tifffile.TiffFile) -> tuple[float, float] | None:
    page = tiff.pages.first
    imagej_unit = (tiff.imagej_metadata or {}).get("unit", "")
    microns = _MICRONS.get(imagej_unit) or _TAG_MICRONS.get(tifffile.RESUNIT(page.resolutionunit), 0)
    fractions = (page.tags.valueof(name, (0, 1)) for name in ("XResolution", "YResolution"))
    x, y = (microns * units / pixels if pixels else 0 for pixels, units in fractions)
    return plausible_mpp(x, y)

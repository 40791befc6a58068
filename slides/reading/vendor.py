"""Opening and describing the formats that OpenSlide reads."""

import re
from itertools import pairwise
from pathlib import Path

import openslide

from slides.reading.errors import DAMAGED, NOT_A_SLIDE, SlideError, require_file
from slides.reading.info import SlideInfo, plausible_mpp
from slides.reading.mrxs import require_whole_mrxs

_QUICK_PIXELS = 25_000_000
"""A level of this size can be decoded whole for an overview in well under a second."""
_WIDEST_GAP = 17

BAD_DICOM = (
    "This DICOM file is not a whole-slide image that follows the standard, or it is incomplete. "
    "Export the slide from the scanner's software again."
)
MISSING_COMPANIONS = (
    "This slide is made of several files, and some are missing. Add its whole folder as a zip."
)


def is_dicom(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(132)[128:] == b"DICM"


def hamamatsu_companions(index: Path) -> list[str]:
    """The files that a VMS or VMU index names. OpenSlide reads no more than 64 kB of one."""
    try:
        with index.open(errors="replace", newline="") as file:
            return re.findall(
                r"^[ \t]*(?:\w+File|MacroImage)[^=\n]*=[ \t]*(.*\S)", file.read(1 << 16), re.MULTILINE
            )
    except OSError:
        return []


def open_vendor_slide(path: Path) -> openslide.OpenSlide:
    try:
        return openslide.OpenSlide(path)
    except openslide.OpenSlideError as error:
        require_file(path)
        suffix = path.suffix.lower()
        if suffix == ".mrxs":
            require_whole_mrxs(path)
        if suffix in (".vms", ".vmu"):
            raise SlideError(MISSING_COMPANIONS) from error
        if is_dicom(path):
            raise SlideError(BAD_DICOM) from error
        unknown = isinstance(error, openslide.OpenSlideUnsupportedFormatError)
        raise SlideError(NOT_A_SLIDE if unknown else DAMAGED) from error


def describe_vendor_slide(slide: openslide.OpenSlide) -> SlideInfo:
    # A name that is not UTF-8 is listed, but cannot be looked up.
    properties = {name: value for name in slide.properties if (value := slide.properties.get(name))}
    width, height = slide.dimensions
    x, y = (max(0, int(properties.get(f"openslide.bounds-{axis}", 0))) for axis in "xy")
    bounds_width = min(width - x, int(properties.get("openslide.bounds-width", width)))
    bounds_height = min(height - y, int(properties.get("openslide.bounds-height", height)))
    if min(bounds_width, bounds_height) <= 0:
        raise SlideError("The slide's scanned area is empty. Scan it again.")
    return SlideInfo(
        width=width,
        height=height,
        mpp=plausible_mpp(properties.get("openslide.mpp-x"), properties.get("openslide.mpp-y")),
        format=properties["openslide.vendor"],
        bounds=(x, y, bounds_width, bounds_height),
        associated_images=tuple(slide.associated_images),
        properties=properties,
        needs_pyramid=_lacks_coarse_levels(width * height, slide.level_downsamples),
    )


def _lacks_coarse_levels(pixels: int, downsamples: tuple[float, ...]) -> bool:
    return any(
        pixels / fine**2 > _QUICK_PIXELS and coarse / fine > _WIDEST_GAP
        for fine, coarse in pairwise((*downsamples, float("inf")))
    )

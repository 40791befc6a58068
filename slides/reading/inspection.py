"""Deciding what a file is, and whether it can be served as it is."""

from dataclasses import replace
from pathlib import Path

import openslide

from slides.reading.errors import OUTSIDE_FOLDER, TRUNCATED, SlideError, require_file
from slides.reading.info import SlideInfo
from slides.reading.mrxs import require_whole_mrxs
from slides.reading.plain import PlainImage
from slides.reading.truncation import require_whole_jpeg, require_whole_png, require_whole_tiff
from slides.reading.vendor import describe_vendor_slide, hamamatsu_companions, open_vendor_slide

_TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def inspect_slide(path: Path) -> SlideInfo:
    """Describe a slide from its headers, or raise SlideError with the reason it cannot be used."""
    return examine(path)[0]


def examine(path: Path) -> tuple[SlideInfo, PlainImage | None]:
    """The slide's facts, and the image to convert where OpenSlide cannot read the file."""
    require_file(path)
    with path.open("rb") as file:
        signature = file.read(4)
    # An .mrxs file is itself a JPEG, but only of the slide's preview.
    if path.suffix.lower() == ".mrxs":
        require_whole_mrxs(path)
    elif signature in _TIFF_SIGNATURES:
        require_whole_tiff(path)
        if openslide.OpenSlide.detect_format(path) in (None, "generic-tiff"):
            return _examine_generic_tiff(path)
    elif signature == b"\x89PNG":
        require_whole_png(path)
        image = PlainImage(path, "png")
        return image.info, image
    elif signature.startswith(b"\xff\xd8\xff"):
        require_whole_jpeg(path)
        image = PlainImage(path, "jpeg")
        return image.info, image
    elif any(Path(name).name != name for name in hamamatsu_companions(path)):
        # Whatever its suffix, an uploaded index could otherwise show another project's files.
        raise SlideError(OUTSIDE_FOLDER)
    with open_vendor_slide(path) as slide:
        if signature not in _TIFF_SIGNATURES:
            _read_last_pixels(slide)
        return describe_vendor_slide(slide), None


def _examine_generic_tiff(path: Path) -> tuple[SlideInfo, PlainImage | None]:
    image = PlainImage(path, "tiff")
    if image.is_upright_rgb:
        try:
            with open_vendor_slide(path) as slide:
                # OpenSlide knows neither OME-XML nor ImageJ's units.
                return replace(
                    describe_vendor_slide(slide), mpp=image.info.mpp, format=image.info.format
                ), None
        except SlideError:
            pass
    return image.info, image


def _read_last_pixels(slide: openslide.OpenSlide) -> None:
    """Formats with no index that we can check show a cut at the end of a level."""
    try:
        for level, (width, height) in enumerate(slide.level_dimensions):
            scale = slide.level_downsamples[level]
            slide.read_region((int((width - 1) * scale), int((height - 1) * scale)), level, (1, 1))
    except openslide.OpenSlideError as error:
        raise SlideError(TRUNCATED) from error

"""Slide files as pixels and facts. Coordinates are full-resolution pixels of the whole plane."""

from slides.reading.archives import extract_archive
from slides.reading.errors import SlideError
from slides.reading.finding import find_slide_files
from slides.reading.info import MPP_RANGE, SlideInfo
from slides.reading.inspection import inspect_slide
from slides.reading.pyramid import write_pyramid
from slides.reading.reader import SlideReader, open_slide

__all__ = [
    "MPP_RANGE",
    "SlideError",
    "SlideInfo",
    "SlideReader",
    "extract_archive",
    "find_slide_files",
    "inspect_slide",
    "open_slide",
    "write_pyramid",
]

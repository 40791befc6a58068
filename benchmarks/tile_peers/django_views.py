"""OpenSlide's DeepZoomGenerator and large_image, each in a bare Django view with no access check.

Run as `python -m benchmarks.tile_peers.django_views PORT FOLDER`.
"""

import sys
from functools import cache
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import Any

import uvicorn
from django.conf import settings
from django.core.asgi import get_asgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import path
from openslide import OpenSlide
from openslide.deepzoom import DeepZoomGenerator


@cache
def generator(name: str) -> DeepZoomGenerator:
    slide = OpenSlide(Path(sys.argv[2], name))
    # The file's own tile size with no overlap is the least work for it, and gives all servers one grid.
    return DeepZoomGenerator(slide, int(slide.properties["openslide.level[0].tile-width"]), overlap=0)


@cache
def large_image_source(source: str, name: str) -> tuple[Any, int]:
    """The source, and the Deep Zoom level of its level 0."""
    # Its default cache holds fewer tiles than the mix, which would make every warm run cold.
    import_module("large_image.config").setConfig("cache_python_memory_portion", 3)
    opened = import_module(f"large_image_source_{source}").open(Path(sys.argv[2], name), jpegQuality=75)
    return opened, (max(opened.sizeX, opened.sizeY) - 1).bit_length() - (opened.levels - 1)


def deep_zoom_tile(request: HttpRequest, name: str, level: int, column: int, row: int) -> HttpResponse:
    jpeg = BytesIO()
    generator(name).get_tile(level, (column, row)).save(jpeg, "jpeg", quality=75)
    return HttpResponse(jpeg.getvalue(), content_type="image/jpeg")


def large_image_tile(
    request: HttpRequest, source: str, name: str, level: int, column: int, row: int
) -> HttpResponse:
    opened, first_level = large_image_source(source, name)
    return HttpResponse(opened.getTile(column, row, level - first_level), content_type="image/jpeg")


urlpatterns = [
    path("deepzoom/<name>/<int:level>/<int:column>_<int:row>.jpeg", deep_zoom_tile),
    path("large_image/<source>/<name>/<int:level>/<int:column>_<int:row>.jpeg", large_image_tile),
]

if __name__ == "__main__":
    settings.configure(ROOT_URLCONF=__name__, ALLOWED_HOSTS=["127.0.0.1"], MIDDLEWARE=[])
    uvicorn.run(
        get_asgi_application(), port=int(sys.argv[1]), lifespan="off", log_level="error", access_log=False
    )

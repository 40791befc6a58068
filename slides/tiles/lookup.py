"""The blocking half of a tile request: who is asking, whether they may, and which layer they mean."""

import threading
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path

from cachetools import LRUCache, cached
from django.db import close_old_connections
from django.http import Http404

from slides.models import Slide
from slides.reading.errors import require_file
from slides.tiles.deepzoom import DeepZoom
from slides.tiles.image import CompactLayer, ImageLayer
from slides.tiles.layers import LAYER_KINDS, TileLayer
from workspace.access import Action, require
from workspace.credentials import user_from_headers
from workspace.errors import UserError

MAX_OPEN_SLIDES = 32

Credential = tuple[bytes, bytes]
"""The Authorization and Cookie headers."""


class NotSignedIn(Exception):
    pass


class NotReady(UserError):
    pass


@dataclass(frozen=True, slots=True)
class OpenLayer:
    key: Hashable
    """Stands for the layer's content in caches."""
    layer: TileLayer
    zoom: DeepZoom
    image: ImageLayer | None
    """The same layer, if it has tiles that need no thread."""


def open_layer(credential: Credential, slide_id: str, name: str) -> OpenLayer:
    prefix, _, layer_key = name.partition("-")
    kind = LAYER_KINDS.get(prefix) if layer_key else None
    try:
        slide = _permitted_slide(credential, slide_id, kind.action if kind else Action.VIEW_SLIDE)
        if kind:
            return _opened((slide_id, name), kind.opener(slide, layer_key))
    finally:
        close_old_connections()
    if name not in ("image", "compact"):
        raise Http404
    require_file(slide.image_path)
    status = slide.image_path.stat()
    version = (status.st_mtime_ns, status.st_size)
    image = _image_layer(slide.image_path, version)
    return _opened((slide_id, name, version), image if name == "image" else CompactLayer(image))


def thumbnail_paths(credential: Credential, slide_id: str) -> tuple[Path, Path]:
    """The slide's image, and where its thumbnail is kept."""
    try:
        slide = _permitted_slide(credential, slide_id, Action.VIEW_SLIDE)
    finally:
        close_old_connections()
    return slide.image_path, slide.thumbnail_path


def _permitted_slide(credential: Credential, slide_id: str, action: Action) -> Slide:
    user = user_from_headers(*(header.decode("latin-1") for header in credential))
    if user is None:
        raise NotSignedIn
    slide = Slide.objects.filter(pk=slide_id).first()
    if slide is None:
        raise Http404
    require(user, action, slide)
    if not slide.ready:
        raise NotReady("The slide is still being prepared. Try again in a moment.")
    return slide


@cached(LRUCache(MAX_OPEN_SLIDES), lock=threading.Lock())
def _image_layer(path: Path, version: tuple[int, int]) -> ImageLayer:
    """`version` only keys the cache. A slide that drops out closes when its last tile is done."""
    return ImageLayer(path)


def _opened(key: Hashable, layer: TileLayer) -> OpenLayer:
    zoom = DeepZoom(layer.width, layer.height, layer.tile_size)
    return OpenLayer(key, layer, zoom, layer if isinstance(layer, ImageLayer) else None)

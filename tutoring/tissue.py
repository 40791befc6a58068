"""The tissue overlay that a hint opens, on a tile path that leads to no other prediction."""

from typing import Any

from django.http import Http404

from inference import overlays
from slides.aids import aids
from slides.models import Slide
from slides.tiles.layers import TileLayer

PREFIX = "tissue"


def tissue_overlays(slide: Slide) -> list[dict[str, Any]]:
    """The current segmentation's classes, as the viewer's API describes overlays. Empty if there are none."""
    current = [aid for aid in aids().versions(slide.project_id) if aid.current and aid.kind == "segmentation"]
    found = aids().overlays(current[0].id, slide) if current else []
    for overlay in found:
        overlay["layers"] = [
            {**overlay["layers"][0], "dzi_url": f"/tiles/{slide.pk}/{PREFIX}-{overlay['id']}.dzi"}
        ]
    return found


def open_layer(slide: Slide, key: str) -> TileLayer:
    if key not in [str(overlay["id"]) for overlay in tissue_overlays(slide)]:
        raise Http404
    return overlays.open_layer(slide, key)

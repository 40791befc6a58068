"""The viewing measures of one reading, over all the slides of its case. docs/viewing.md defines them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import shapely
from shapely.geometry.base import BaseGeometry

from studies.viewing import SAME_ZOOM, Flags, Views, corners, moves, zooms

STRICT_ZOOM = 5.0
STRICT_OVERLAP = 0.25


class Measures(NamedTuple):
    """None where a measure is undefined: without views, without a scale, or without a reference ROI."""

    total_seconds: float | None = None
    mean_zoom: float | None = None
    max_zoom: float | None = None
    zoom_variance: float | None = None
    roi_percent: float | None = None
    magnification_percent: float | None = None
    scanning_percent: float | None = None
    strict_roi_percent: float | None = None


class SlideViews(NamedTuple):
    views: Views
    mpp: float | None
    rois: Sequence[BaseGeometry] = ()


def measure(slides: Sequence[SlideViews]) -> Measures:
    """Give every slide that has an ROI, even one that the reader never opened."""
    if not any(len(slide.views) for slide in slides):
        return Measures()
    seconds = np.concatenate([slide.views["seconds"] for slide in slides])
    zoom = np.concatenate([zooms(slide.views, slide.mpp) for slide in slides])
    zoom = zoom[~np.isnan(zoom)]
    marked = [slide for slide in slides if slide.rois]
    touching, studying = np.concatenate([on_rois(slide) for slide in slides], axis=1)
    steps = [moves(slide.views) for slide in slides]

    def share_of_time(which: Flags) -> float:
        return min(100.0, float(100 * seconds[which].sum() / seconds.sum()))

    return Measures(
        total_seconds=float(seconds.sum()),
        mean_zoom=float(zoom.mean()) if len(zoom) else None,
        max_zoom=float(zoom.max()) if len(zoom) else None,
        zoom_variance=float(zoom.var()) if len(zoom) else None,
        roi_percent=share_of_time(touching) if marked else None,
        magnification_percent=100 * sum(int(_in_runs(step.zoomed_in).sum()) for step in steps) / len(seconds),
        scanning_percent=100 * sum(int(step.panned.sum()) for step in steps) / len(seconds),
        strict_roi_percent=share_of_time(studying) if marked and all(slide.mpp for slide in marked) else None,
    )


def on_rois(slide: SlideViews) -> tuple[Flags, Flags]:
    """For each view: whether it touches an ROI, and whether it shows one as the strict form asks."""
    touching, studying = np.zeros((2, len(slide.views)), bool)
    if not slide.rois or not len(slide.views):
        return touching, studying
    windows = np.asarray(shapely.polygons(corners(slide.views)))
    close = zooms(slide.views, slide.mpp) >= STRICT_ZOOM / SAME_ZOOM
    for roi in slide.rois:
        shapely.prepare(roi)
        hit = shapely.intersects(roi, windows)
        touching |= hit
        which = np.flatnonzero(hit & close & ~studying)
        shared = shapely.area(shapely.intersection(windows[which], roi))
        studying[which] = shared >= STRICT_OVERLAP * np.minimum(shapely.area(windows[which]), roi.area)
    return touching, studying


def _in_runs(flags: Flags) -> Flags:
    padded = np.pad(flags, 1)
    return flags & (padded[:-2] | padded[2:])

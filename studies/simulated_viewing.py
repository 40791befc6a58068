"""Made-up viewport events: a reader who zooms and pans over tissue, and at times rests on the ROI."""

from typing import NamedTuple

import numpy as np

from studies.viewing import REST_SECONDS, Event, Floats

WINDOW = (1100, 800)
OBJECTIVES = np.array([2, 4, 10, 20, 40])
SECONDS_PER_VIEW = 4
_LEAST_SECONDS = 3 * REST_SECONDS
_MOVE_SECONDS = 0.5


class Scene(NamedTuple):
    mpp: float
    # The scanned part, as x, y, width and height.
    bounds: tuple[float, float, float, float]
    # Points on the tissue and in the ROI, shaped (n, 2).
    tissue: Floats
    roi: Floats


def wander(rng: np.random.Generator, scene: Scene, seconds: float, attention: float, count: int) -> Floats:
    """`count` events, at least three, that last `seconds`. A share `attention` of the views is of the ROI."""
    views = int(np.clip(seconds / SECONDS_PER_VIEW, 2, count - 1))
    held = _LEAST_SECONDS + rng.dirichlet(np.full(views, 3.0)) * (seconds - views * _LEAST_SECONDS)
    starts = np.cumsum(held) - held

    # Runs of one objective, so that there is panning as well as zooming.
    runs = np.cumsum(rng.random(views) < rng.uniform(0.3, 0.8))
    habit = rng.normal(2, 0.4)
    levels = rng.normal(habit, 0.9, views + 1).round().clip(0, len(OBJECTIVES) - 1).astype(int)[runs]
    left, top, width, height = scene.bounds
    whole = max(width, height * WINDOW[0] / WINDOW[1])
    widths = np.minimum(10 * WINDOW[0] / (scene.mpp * OBJECTIVES[levels]), whole)
    on_roi = rng.random((views, 1)) < attention
    centres = np.where(on_roi, rng.choice(scene.roi, views), rng.choice(scene.tissue, views))
    centres += rng.normal(0, 0.03, (views, 2)) * widths[:, None]
    stops = np.column_stack([centres, widths])
    stops[0] = left + width / 2, top + height / 2, whole

    # The first view and the end take one event each. The rest are the frames of the moves between views.
    view = 1 + np.arange(count - 2) * (views - 1) // (count - 2)
    frames = np.bincount(view)[view]
    along = (np.arange(count - 2) - np.searchsorted(view, view) + 1) / frames
    times = np.concatenate([[0], starts[view] + (along - 1 / frames) * _MOVE_SECONDS, [seconds]])
    moving = stops[view - 1] + along[:, None] * (stops[view] - stops[view - 1])
    x, y, shown = np.vstack([stops[0], moving, moving[-1]]).T
    row = Event(1000 * times, x, y, shown, shown * WINDOW[1] / WINDOW[0], 0, 0, WINDOW[0], 1, 1)
    return np.column_stack(np.broadcast_arrays(*row)).round(2)

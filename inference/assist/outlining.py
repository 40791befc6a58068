"""Outlines from clicks and boxes. This runs in the resident worker, which keeps SAM and the latest views."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

import shapely
from shapely.geometry.base import BaseGeometry

from inference.assist.prompts import Click, Prompt, meant_part
from inference.assist.vectorising import vectorise
from inference.assist.windows import SIDE, Window
from slides.reading import open_slide
from workspace.errors import UserError

if TYPE_CHECKING:
    from inference.assist.sam import Encoding, Sam

ORIGIN = "SAM 2"
KEPT_VIEWS = 12
CELL_UM2 = 300
# On a slide without a scale. It only helps to tell a cell from a nest.
USUAL_MPP = (0.5, 0.5)


@cache
def _sam() -> "Sam":
    from inference.assist.sam import load_sam  # It imports torch.

    return load_sam(os.environ.get("SKINAPP_SAM"))


@lru_cache(KEPT_VIEWS)
def encoded(image: Path, window: Window) -> "Encoding":
    with open_slide(image) as reader:
        return _sam().encode(window.read(reader))


def prompt_in(
    window: Window,
    clicks: Sequence[Click],
    corners: Sequence[Sequence[float]] | None,
    mpp: tuple[float, float] | None,
) -> Prompt:
    """From clicks, and two opposite corners of a box, in slide pixels."""
    places = window.from_slide([(click.x, click.y) for click in clicks])
    if not ((places >= 0) & (places < SIDE)).all():
        raise UserError("A click lies outside the view that was sent with it.")
    moved = tuple(Click(x, y, click.inside) for (x, y), click in zip(places.tolist(), clicks, strict=True))
    if not corners:
        mpp_x, mpp_y = mpp or USUAL_MPP
        return Prompt(moved, cell=CELL_UM2 / (mpp_x * mpp_y * (window.side / SIDE) ** 2))
    return Prompt(moved, shapely.MultiPoint(window.from_slide(corners).clip(0, SIDE - 1)).bounds)


def outline_of(image: Path, window: Window, prompt: Prompt) -> BaseGeometry:
    """In slide pixels. Empty where SAM finds nothing."""
    part = meant_part(_sam().mask(encoded(image, window), prompt), prompt)
    return window.on_slide(vectorise(part)) if part.any() else shapely.Polygon()

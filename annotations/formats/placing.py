"""Moving a file's shapes to where they belong on a slide."""

from collections.abc import Sequence

import numpy as np

from annotations.formats.contents import Contents, Frame
from annotations.formats.outlines import BATCH_SIZE, Vertices, as_array, moved
from workspace.errors import UserError

# Scanners and converters round the spacing differently.
SPACING_TOLERANCE = 0.02
Move = tuple[Vertices, Vertices]
"""What pixel coordinates are multiplied by, and what is then added."""


class NeedsChoice(UserError):
    """The file can be imported once the user has made the named choice."""

    def __init__(self, choice: str, message: str) -> None:
        super().__init__(message)
        self.choice = choice


def place(contents: Contents, slide: Frame, origin: str, fit: str, centre: Sequence[float] | None) -> None:
    """`origin` and `fit` overrule the file. `centre` is the image's, in nanometres from the glass slide's."""
    if contents.origin == "glass":
        scale, shift = _from_glass(slide, centre)
    else:
        scale, shift = _fitted(contents, slide, fit)
        if contents.corner is not None:
            shift = shift + scale * contents.corner
        elif has_choice_of_origin(contents, slide):
            contents.origin = origin or contents.origin
            if contents.origin == "scanned":
                shift = np.array(slide.bounds[:2], float)
            corner = "scanned area" if contents.origin == "scanned" else "whole image"
            contents.note(f"Coordinates were counted from the corner of the {corner}.")
    if (scale == 1).all() and not shift.any():
        return
    for start in range(0, len(contents.features), BATCH_SIZE):
        batch = contents.features[start : start + BATCH_SIZE]
        placed = moved(as_array([each.geometry for each in batch]), lambda points: points * scale + shift)
        for feature, geometry in zip(batch, placed, strict=True):
            feature.geometry = geometry
    # Rounding can push a vertex across an edge that it touched.
    contents.repair()


def has_choice_of_origin(contents: Contents, slide: Frame) -> bool:
    settled = contents.corner is not None or contents.covers_slide or contents.origin == "glass"
    return any(slide.bounds[:2]) and not settled


def differs_in_scale(contents: Contents, slide: Frame) -> bool:
    if contents.frame:
        return (contents.frame.width, contents.frame.height) != (slide.width, slide.height)
    return bool(contents.mpp and slide.mpp and not _alike(contents.mpp, slide.mpp))


def _alike(first: Sequence[float] | Vertices, second: Sequence[float]) -> bool:
    return bool(np.allclose(first, second, rtol=SPACING_TOLERANCE, atol=0))


def _from_glass(slide: Frame, centre: Sequence[float] | None) -> Move:
    if not slide.mpp:
        raise UserError("NDPA files are in nanometres, and this slide has no scale. Set its scale first.")
    if centre is None:
        raise NeedsChoice(
            "centre",
            "NDPA files count from the centre of the glass, and only the Hamamatsu scan says where that is. "
            "Import onto that scan, or give its X and Y offsets from the slide centre (--centre).",
        )
    scale = 1 / np.array(slide.mpp)
    return scale, np.array([slide.width, slide.height]) / 2 - np.array(centre) / 1000 * scale


def _fitted(contents: Contents, slide: Frame, fit: str) -> Move:
    unmoved, drawn_on = (np.ones(2), np.zeros(2)), contents.frame
    if fit == "keep" or not differs_in_scale(contents, slide):
        return unmoved
    if drawn_on is None:
        assert contents.mpp and slide.mpp
        spacings = f"{contents.mpp[0]:.3g} µm per pixel, and this slide has {slide.mpp[0]:.3g}"
        outcome = "It was rescaled." if fit else "It was not rescaled: check that it belongs to this slide."
        contents.note(f"The file was drawn at {spacings}. {outcome}")
        return (np.divide(contents.mpp, slide.mpp), np.zeros(2)) if fit else unmoved

    theirs, ours = (f"{frame.width:,} by {frame.height:,}" for frame in (drawn_on, slide))
    sizes = f"{theirs} pixels, and this slide has {ours}"
    stretched = _onto((0, 0, drawn_on.width, drawn_on.height), (0, 0, slide.width, slide.height))
    # A converted copy may hold only the scanned part of the original.
    copies = [move for move, alike in (stretched, _onto(drawn_on.bounds, slide.bounds)) if alike]
    spacing = drawn_on.mpp or contents.mpp
    any_resolution = contents.covers_slide and contents.corner is None
    for scale, shift in copies:
        same_tissue = spacing and slide.mpp and _alike(np.divide(spacing, scale), slide.mpp)
        if fit or any_resolution or same_tissue:
            contents.note(f"The file was made for {sizes}. It was rescaled to fit.")
            return scale, shift
    if fit:
        contents.note(f"The file was made for {sizes}. It was stretched to fit.")
        return stretched[0]
    if copies or contents.covers_slide or contents.corner is not None:
        raise NeedsChoice(
            "fit",
            f"The file was made for {sizes}. Check that it belongs to this slide, "
            "then choose to rescale it or to keep its coordinates (--fit).",
        )
    contents.note(f"The file was made for {sizes}. It was not rescaled: check that it belongs to this slide.")
    return unmoved


def _onto(source: Sequence[float], target: Sequence[float]) -> tuple[Move, bool]:
    """The move from one box to another, and whether they have the same proportions, give or take rounding."""
    scale = np.divide(target[2:], source[2:])
    rounding = 0.002 + sum(1 / side for side in (*source[2:], *target[2:]))
    return (scale, target[:2] - scale * source[:2]), bool(abs(scale[0] / scale[1] - 1) <= rounding)

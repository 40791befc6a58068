"""Finding the slices of tissue on a slide, from an overview at about 8 microns per pixel."""

import math
from typing import cast

import numpy as np
import scipy
import shapely
from numpy.typing import NDArray
from skimage import measure

from slides.reading import SlideReader

Mask = NDArray[np.bool_]
Levels = NDArray[np.float32]

_WORKING_MPP = 8
_ASSUMED_MPP = 0.5
_SIDES = (256, 3000)
"""The overview's longer side stays within these, whatever the scale."""

_BLACK = 40
_FAINTEST_GLOW = 5
_DIMMEST_GLASS = 190
_GLASS_TINT = 24
_STAIN = 5
"""Levels of colour, beyond the glass's own, that count as stain. Stratum corneum and fat have little."""

_CRACK_MICRONS = 40
_HOLE_MICRONS = 600
"""Holes up to this size are fat, vessels and follicles."""
_DUST_MICRONS = 120
_JOIN_MICRONS = 100
_FRAGMENT_REACH_MICRONS = 1000
_FRAGMENT_SHARE = 0.15
_STRAY_SHARE = 0.02
_SLICE_MICRONS = 700
"""A piece of this size is kept as a slice, however large the others are."""


def find_slices(reader: SlideReader, mpp: tuple[float, float] | None) -> list[shapely.MultiPolygon]:
    """One valid geometry in full-resolution pixels for each slice, in reading order."""
    x, y, width, height = reader.info.bounds
    microns = math.sqrt(mpp[0] * mpp[1]) if mpp else _ASSUMED_MPP
    side = round(float(np.clip(max(width, height) * microns / _WORKING_MPP, *_SIDES)))
    overview = reader.thumbnail(side)
    step = np.array([width / overview.shape[1], height / overview.shape[0]])
    # On a tiny image, the sizes meant for a whole slide would swallow everything.
    pixels_per_micron = min(1 / (step.max() * microns), max(overview.shape) / (16 * _DUST_MICRONS))
    mask = _tidy(_tissue_mask(overview, reader.planes.background), pixels_per_micron)
    slices = _reading_order(_group(_outlines(mask), pixels_per_micron))
    return [shapely.transform(piece, lambda points: points * step + (x, y)) for piece in slices]


def _tissue_mask(overview: NDArray[np.uint8], background: tuple[int, ...]) -> Mask:
    colours = scipy.ndimage.uniform_filter(overview.astype(np.float32), (3, 3, 1))
    darkest, brightest = _extremes(colours)
    unscanned: Mask = _broad((overview == background).all(2), 3)
    black = brightest < _BLACK
    glass = (darkest > _DIMMEST_GLASS) & (brightest - darkest < _GLASS_TINT) & (_roughness(darkest) < 6)
    scanned_glass = glass & ~unscanned
    lit = ~black & ~unscanned
    if black.sum() > 0.25 * (~unscanned).sum() and scanned_glass.sum() <= 0.05 * lit.sum():
        floor = float(np.percentile(brightest[black], 5))
        return (brightest > floor + _FAINTEST_GLOW) & ~_with_rim(unscanned)
    # Pure white is glass too where the scanner blanked it, and then any other "glass" is pale tissue.
    plenty = scanned_glass.sum() > 0.1 * lit.sum()
    white = np.median(colours[scanned_glass], 0) if plenty else np.array([255, 255, 255])
    # Melanin and ink are black too, but come back when the holes in the tissue are filled.
    return _stained(colours, white) & ~unscanned & ~_with_rim(_broad(black, 3))


def _stained(colours: Levels, white: NDArray[np.float64]) -> Mask:
    """Tissue has colour, or at least texture. Shadows, grey margins and coverslip edges have neither."""
    balanced = colours * (255 / white).astype(np.float32)
    darkest, brightest = _extremes(balanced)
    coloured = brightest - darkest > _STAIN + (255 - darkest) * 0.05
    # Balancing against tinted glass would give a margin of painted grey the opposite tint.
    coloured &= (darkest > _DIMMEST_GLASS) | (np.subtract(*_extremes(colours)) < -_STAIN)
    # Any edge has a thin line of roughness.
    textured = _broad((_roughness(darkest) > 8) & (darkest < 240), 9)
    stained: Mask = (coloured & (darkest < 249)) | textured
    return stained


def _extremes(colours: Levels) -> tuple[Levels, Levels]:
    """Each pixel's darkest and brightest channel. Reducing over so short an axis is ten times slower."""
    red, green, blue = np.moveaxis(colours, 2, 0)
    return np.minimum(np.minimum(red, green), blue), np.maximum(np.maximum(red, green), blue)


def _roughness(levels: Levels) -> Levels:
    rough: Levels = scipy.ndimage.maximum_filter(levels, 3) - scipy.ndimage.minimum_filter(levels, 3)
    return rough


def _broad(mask: Mask, size: int) -> Mask:
    """The parts that are at least `size` pixels across."""
    opened: Mask = scipy.ndimage.maximum_filter(scipy.ndimage.minimum_filter(mask, size), size)
    return opened


def _with_rim(mask: Mask) -> Mask:
    """Take in the pixels that an edge has blurred."""
    grown: Mask = scipy.ndimage.maximum_filter(mask, 7)
    return grown


def _tidy(mask: Mask, pixels_per_micron: float) -> Mask:
    """Close cracks, fill small holes, then remove hairlines."""
    size = 2 * max(1, round(_CRACK_MICRONS * pixels_per_micron / 2)) + 1
    closed = ~_broad(~mask, size)
    gaps, _ = scipy.ndimage.label(~closed)
    small = np.bincount(gaps.ravel()) < (_HOLE_MICRONS * pixels_per_micron) ** 2
    rim = np.concatenate([gaps[0], gaps[-1], gaps[:, 0], gaps[:, -1]])
    small[rim] = False
    return _broad(closed | small[gaps], 3)


def _outlines(mask: Mask) -> list[shapely.Polygon]:
    pieces, _ = scipy.ndimage.label(mask)
    outlines = []
    for number, (rows, columns) in enumerate(scipy.ndimage.find_objects(pieces), 1):
        contours = measure.find_contours(np.pad(pieces[rows, columns] == number, 1), 0.5)
        rings = [contour[:, ::-1] + (columns.start - 0.5, rows.start - 0.5) for contour in contours]
        shell, *holes = sorted(rings, key=lambda ring: -shapely.Polygon(ring).area)
        outlines.append(cast(shapely.Polygon, shapely.Polygon(shell, holes).simplify(0.4)))
    return outlines


def _group(pieces: list[shapely.Polygon], pixels_per_micron: float) -> list[shapely.MultiPolygon]:
    """Largest first, each piece joins the nearest slice, starts its own, or is dropped as dust."""
    dust, slice_area = ((microns * pixels_per_micron) ** 2 for microns in (_DUST_MICRONS, _SLICE_MICRONS))
    pieces = sorted((piece for piece in pieces if piece.area >= dust), key=lambda piece: -piece.area)
    groups: list[list[shapely.Polygon]] = []
    tree, owners = shapely.STRtree(pieces), dict[int, list[shapely.Polygon]]()
    for number, piece in enumerate(pieces):
        near = tree.query(piece, "dwithin", _FRAGMENT_REACH_MICRONS * pixels_per_micron)
        placed = sorted((piece.distance(pieces[other]), int(other)) for other in near if other in owners)
        for distance, other in placed:
            fragment = piece.area < _FRAGMENT_SHARE * owners[other][0].area
            if fragment or distance < _JOIN_MICRONS * pixels_per_micron:
                owners[number] = owners[other]
                owners[number].append(piece)
                break
        else:
            if piece.area >= min(slice_area, _STRAY_SHARE * pieces[0].area):
                owners[number] = [piece]
                groups.append(owners[number])
    return [shapely.MultiPolygon(list(shapely.get_parts(shapely.union_all(group)))) for group in groups]


def _reading_order(slices: list[shapely.MultiPolygon]) -> list[shapely.MultiPolygon]:
    """A row takes every slice whose middle lies above the foot of the row's highest slice."""
    rows: list[list[shapely.MultiPolygon]] = []
    for piece in sorted(slices, key=lambda piece: piece.bounds[1]):
        if not rows or piece.centroid.y > rows[-1][0].bounds[3]:
            rows.append([])
        rows[-1].append(piece)
    return [piece for row in rows for piece in sorted(row, key=lambda piece: piece.centroid.x)]

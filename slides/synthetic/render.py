"""Stain a slice: densities of haematoxylin, eosin and melanin, mixed by the Beer-Lambert law.

Every pixel depends on its place alone, so squares painted apart meet without a seam.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from slides.synthetic.cells import Ellipses
from slides.synthetic.layout import Placed
from slides.synthetic.raster import coverage, paint_ellipses
from slides.synthetic.shapes import Floats
from slides.synthetic.textures import COLLAGEN_UM, collagen, noise, sample

_STEP = 8  # Smooth fields are computed at every eighth pixel.


@dataclass(frozen=True)
class Staining:
    glass: tuple[int, ...]
    absorption: Floats  # Stains by red, green and blue.

    @classmethod
    def draw(cls, rng: Generator) -> "Staining":
        typical = np.array([[0.98, 1.22, 0.55], [0.1, 0.92, 0.49], [0.5, 0.85, 1.3]])
        absorption = typical * rng.uniform(0.87, 1.13, (3, 3)) * rng.uniform(0.8, 1.2, (3, 1))
        glass = rng.integers(240, 247) + rng.integers(-1, 2, 3)
        return cls(tuple(glass.tolist()), absorption.astype(np.float32))

    def colour(self, density: Floats) -> NDArray[np.uint8]:
        pixels = np.empty((*density.shape[1:], 3), np.uint8)
        for channel, (h, e, m) in enumerate(-self.absorption.T):
            light = np.exp(np.minimum(h * density[0] + e * density[1] + m * density[2], 0))
            pixels[..., channel] = light * self.glass[channel]
        return pixels


class Painter:
    """Paints any square of the slide with one slice's stain."""

    def __init__(self, placed: Placed, rng: Generator) -> None:
        self.placed = placed
        tissue = placed.tissue
        self.outline = placed.geometry(tissue.skin.outline)
        self.corneum = placed.geometry(tissue.regions["COR"])
        self.washes = [(placed.geometry(area), stain) for area, stain in tissue.washes]
        self.layers = [self._placed_by_row(layer) for layer in tissue.population.layers()]
        self.shift = rng.uniform(2000, 6000, 2)
        self.coarseness = rng.uniform(0.85, 1.25)

    def _placed_by_row(self, ellipses: Ellipses) -> tuple[Ellipses, Floats, float]:
        ellipses["xy"] = self.placed.points(ellipses["xy"])
        ellipses["angle"] += self.placed.angle
        ellipses["radii"] /= self.placed.mpp
        ellipses = ellipses[np.argsort(ellipses["xy"][:, 1], kind="stable")]
        return ellipses, ellipses["xy"][:, 1].copy(), float(ellipses["radii"].max(initial=0)) * 1.1 + 4

    def paint(self, left: int, top: int, side: int) -> Floats | None:
        """The 3 x side x side densities, or None where there is only glass."""
        inside = coverage(self.outline, left, top, side)
        if inside is None:
            return None
        mpp = self.placed.mpp
        steps = np.arange(0, side + 1, _STEP) + 0.5
        grid = np.stack(np.meshgrid(left + steps, top + steps), axis=-1)
        x, y = np.moveaxis(self.placed.microns(grid), -1, 0)
        depth = y - self.placed.tissue.skin.surface(x)
        # Coarse pixels would average the grain away.
        grain = self._speckle(left, top, side, 1.3) * np.float32(min(1, 0.6 / mpp))
        lumps = self._speckle(left, top, side, 4.5)

        density = self._dermis(x, y, depth, grain)
        if (horn := coverage(self.corneum, left, top, side)) is not None:
            density += (self._corneum(x, depth) - density) * horn
        for area, stain in self.washes:
            if (covered := coverage(area, left, top, side)) is not None:
                density *= 1 - covered
                density += np.array(stain, np.float32)[:, None, None] * (covered * (1 + 0.06 * grain))
        for (ellipses, ys, reach), membrane in zip(self.layers, (0.3 * min(1, 0.5 / mpp), 0, 0), strict=True):
            band = ellipses[slice(*np.searchsorted(ys, [top - reach, top + side + reach]))]
            near = band[np.abs(band["xy"][:, 0] - left - side / 2) < side / 2 + reach]
            if len(near):
                paint_ellipses(density, near, left, top, grain, lumps, membrane)
        density *= inside * _enlarge(1 + 0.035 * self._drift(x, y, 500))
        return density

    def _speckle(self, left: int, top: int, side: int, size: float) -> Floats:
        """Noise with blobs about `size` microns across, for every pixel."""
        steps = (np.arange(side) + np.array([[left], [top]])) * self.placed.mpp * 8 / size % len(noise())
        columns, rows = steps.astype(int)
        return np.asarray(noise().take(rows, axis=0).take(columns, axis=1))

    def _drift(self, x: Floats, y: Floats, size: float) -> Floats:
        """Smooth noise with blobs about `size` microns across."""
        x, y = (x + self.shift[0]) * 8 / size + size, (y + self.shift[1]) * 8 / size
        corners = sample(noise(), np.stack([x, x + 1, x, x + 1]), np.stack([y, y, y + 1, y + 1]))
        upper, lower = corners[::2] + (corners[1::2] - corners[::2]) * (x % 1)
        return np.asarray(upper + (lower - upper) * (y % 1))

    def _dermis(self, x: Floats, y: Floats, depth: Floats, grain: Floats) -> Floats:
        """Thick wavy bundles below, which give way to the fine, pale papillary dermis."""
        texture = collagen(self.placed.mpp)
        scale = len(texture) / COLLAGEN_UM / self.coarseness
        along = _enlarge((x + self.shift[0] + 22 * self._drift(x, y, 430)) * scale)
        sway = 36 * self._drift(x, y, 520) + 5 * self._drift(x, y, 95)
        down = _enlarge(((y + depth) / 2 + self.shift[1] + sway) * scale)
        fibres = sample(texture, along, down)
        # Fine stroma also surrounds the nests, so that thick bundles do not run into them.
        lesion = self.placed.tissue.lesion
        bowl = np.sqrt(np.maximum(1 - ((x - lesion.centre) / lesion.reach) ** 2, 0))
        floor = np.maximum(310, bowl * (max(lesion.plan.invasion_depth, lesion.plan.nevus_depth) + 90))
        papillary = np.clip((floor - depth + 35 * self._drift(x, y, 210)) / 170, 0, 1)
        if papillary.any():
            fine = sample(texture, along * 2.3, down * 2.9)
            fibres += (fine * 0.6 + 16 - fibres) * _enlarge(papillary)
        density = np.zeros((3, *fibres.shape), np.float32)
        density[1] = fibres * _enlarge(0.0038 + 0.00025 * self._drift(x, y, 160)) * (1 + 0.06 * grain)
        density[0] = density[1] * 0.07 + _enlarge(0.005 + 0.025 * papillary)
        return density

    def _corneum(self, x: Floats, depth: Floats) -> Floats:
        """Basket weave: thin wavy plates that touch their neighbours, over a compact layer."""
        height = _enlarge(-depth)
        layer = _enlarge(-depth / 4.6 + 0.6 * self._drift(x, depth * 2.5, 42))
        weave = np.sin(_enlarge(x / 5.5 + 2.2 * self._drift(x, depth * 3, 60)))
        plates = np.exp(-np.square((np.cos(np.float32(np.pi) * layer) - 0.85 * weave) / 0.5))
        plates *= _enlarge(0.9 + 0.2 * self._drift(x, depth * 3, 30))
        compact = np.clip((9 - height) / 5, 0, 1)
        keratin = np.maximum(0.17 + 0.7 * plates, compact * (0.75 + 0.25 * plates))
        return np.stack([keratin * (0.2 - 0.07 * compact), keratin * (0.62 + 0.15 * compact), keratin * 0])


def _enlarge(field: Floats) -> Floats:
    """Interpolate a smooth field to every pixel."""
    field = field.astype(np.float32)
    share = np.arange(_STEP, dtype=np.float32) / _STEP
    wide = (field[:, :-1, None] + np.diff(field)[:, :, None] * share).reshape(len(field), -1)
    return (wide[:-1, None] + np.diff(wide, axis=0)[:, None] * share[:, None]).reshape(-1, wide.shape[1])

"""The outline and layers of one slice of healthy skin, in microns: x = 0 in the middle, y down."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from shapely import LineString, Polygon
from shapely.geometry.base import BaseGeometry

from slides.synthetic.shapes import Curve, Floats, fray, polygons, wave


@dataclass(frozen=True)
class Biopsy:
    """What the slices of one slide have in common. None of it depends on the diagnosis."""

    width: float
    depth: float
    squareness: float  # 2 is a scooped shave, 6 a punch.
    dome: float
    corneum: float
    plate: float  # The epidermis's thickness between rete ridges.
    rete: float
    pigment: float

    @classmethod
    def draw(cls, rng: Generator, width: float) -> "Biopsy":
        return cls(
            width=width,
            depth=rng.uniform(1100, 1400),
            squareness=rng.choice([2.1, 2.5, 3.2, 6.0]),
            dome=rng.uniform(0.0, 0.13),
            corneum=rng.uniform(28, 48),
            plate=rng.uniform(52, 75),
            rete=rng.uniform(50, 105),
            pigment=rng.uniform(0.1, 1),
        )


@dataclass(frozen=True)
class Skin:
    biopsy: Biopsy
    surface: Curve  # The top of the granular layer.
    outline: Polygon
    living: BaseGeometry  # Everything under the stratum corneum.
    epidermis: BaseGeometry
    rete_tips: Floats

    def depth(self, points: Floats) -> Floats:
        return points[:, 1] - self.surface(points[:, 0])

    def slope(self, points: Floats) -> Floats:
        return np.arctan(self.surface(points[:, 0] + 1) - self.surface(points[:, 0]))

    def thickness(self, area: BaseGeometry) -> float:
        """How far an area reaches below the granular layer, at right angles to the surface."""
        x = np.arange(self.outline.bounds[0], self.outline.bounds[2], 8)
        top = LineString(np.column_stack([x, self.surface(x)]))
        return float(shapely.distance(top, shapely.points(shapely.get_coordinates(area))).max())


def grow_skin(rng: Generator, biopsy: Biopsy) -> Skin:
    half = biopsy.width / 2 * rng.uniform(0.9, 1)
    x = np.arange(-half - 150, half + 150, 4)
    top = biopsy.dome * x**2 / half + wave(rng, 900, 22)(x) + wave(rng, 190, 5)(x)
    for furrow in rng.uniform(-half, half, rng.poisson(half / 350)):
        top += rng.uniform(8, 26) * np.exp(-(((x - furrow) / rng.uniform(26, 50)) ** 2))

    def surface(at: Floats) -> Floats:
        return np.interp(at, x, top)

    def under(y: Floats) -> Polygon:
        return Polygon([*np.column_stack([x, y]), (x[-1], 1e5), (x[0], 1e5)])

    horn = biopsy.corneum * (1 + wave(rng, 330, 0.16)(x) + fray(rng, x, 45, 0.055))
    cut = _cut(rng, biopsy, half, top.max())
    outline = max(polygons(cut & under(top - horn)).geoms, key=lambda part: part.area)
    living = outline & under(top)
    ridges, tips = _rete_ridges(rng, biopsy, half, surface)
    plate = under(top - 50) - under(top + biopsy.plate + wave(rng, 200, 7)(x))
    epidermis = shapely.union_all([plate, *ridges]).buffer(15, quad_segs=6).buffer(-15, quad_segs=6)
    return Skin(biopsy, surface, outline, living, epidermis & living, tips)


def _cut(rng: Generator, biopsy: Biopsy, half: float, shoulder: float) -> BaseGeometry:
    """The knife's path: a ragged bowl, with straight walls above the shoulder."""
    turn = np.linspace(0, np.pi, 700)
    reach = (np.abs(np.cos(turn)) ** biopsy.squareness + np.abs(np.sin(turn)) ** biopsy.squareness) ** (
        -1 / biopsy.squareness
    )
    size = np.array([half, biopsy.depth * rng.uniform(1, 1.05) - shoulder / 2])
    outward = np.column_stack([np.cos(turn), np.sin(turn)])
    run = turn * size.mean()
    ragged = wave(rng, 1300, 22)(run) + fray(rng, run, 130, 8) + fray(rng, run, 16, 3)
    bowl = outward * (reach[:, None] * size + ragged[:, None]) + [0, shoulder / 2]
    return Polygon([*bowl, (bowl[-1, 0] + 40, -400), (bowl[0, 0] - 40, -400)]).buffer(0)


def _rete_ridges(rng: Generator, biopsy: Biopsy, half: float, surface: Curve) -> tuple[list[Polygon], Floats]:
    x = np.cumsum(rng.uniform(75, 150, int(half / 37))) - half
    x = x[x < half - 40]
    length = biopsy.rete * np.clip(rng.uniform(0.45, 1.15, len(x)) + wave(rng, 700, 0.25)(x), 0.2, None)
    roots = np.column_stack([x, surface(x) + biopsy.plate - 15])
    lean = rng.normal(0, 0.17, len(x)) - 2 * biopsy.dome * x / half
    tips = roots + length[:, None] * np.column_stack([lean, np.ones(len(x))])
    bulbs = shapely.buffer(shapely.points(tips), rng.uniform(14, 24, len(x)), quad_segs=6)
    necks = shapely.buffer(shapely.points(roots), rng.uniform(20, 36, len(x)), quad_segs=6)
    return list(shapely.convex_hull(shapely.union(bulbs, necks))), tips

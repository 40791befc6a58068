"""One slice, complete: its regions, and the cells that fill them. Lengths are microns."""

from dataclasses import dataclass

import numpy as np
import shapely
from numpy.random import Generator
from shapely import MultiPolygon
from shapely.geometry.base import BaseGeometry

from slides.synthetic import cells
from slides.synthetic.cells import Population, Stain
from slides.synthetic.dermis import fill_dermis
from slides.synthetic.lesion import Lesion
from slides.synthetic.shapes import Floats, clear_of, line_up, pack, polygons, scatter, spaced, wave
from slides.synthetic.skin import Skin


@dataclass(frozen=True)
class Tissue:
    skin: Skin
    lesion: Lesion
    regions: dict[str, MultiPolygon]
    population: Population
    washes: list[tuple[BaseGeometry, Stain]]  # Areas of one colour under the cells, in painting order.


def fill_tissue(rng: Generator, skin: Skin, lesion: Lesion) -> Tissue:
    # A bridging nest can close off a dermal papilla, which stays dermis.
    epidermis = polygons(skin.epidermis | lesion.junctional)
    dermal_nests = MultiPolygon([*lesion.nevus.geoms, *lesion.melanoma.geoms])
    regions = {
        "COR": polygons(_solid(skin.outline - skin.living)),
        "EP": epidermis,
        "DE": polygons(_solid(skin.living - epidermis)),
        "EPN": lesion.junctional,
        "DMN": dermal_nests,
        "DMN-N": lesion.nevus,
        "DMN-M": lesion.melanoma,
    }
    population = Population(rng)
    _fill_epidermis(population, skin, lesion)
    _fill_nests(population, skin, lesion)
    washes = [
        (epidermis, (0.25, 0.48, 0.0)),
        (lesion.junctional, (0.04, 0.07, 0.0)),
        (dermal_nests, (0.09, 0.14, 0.0)),
        *fill_dermis(population, skin, lesion, regions["DE"] - dermal_nests),
    ]
    return Tissue(skin, lesion, regions, population, washes)


def _solid(area: BaseGeometry) -> BaseGeometry:
    """Without the hairlines left by subtracting a shape that shares an edge."""
    return area.buffer(-0.01, join_style="mitre").buffer(0.01, join_style="mitre")


def _fill_epidermis(population: Population, skin: Skin, lesion: Lesion) -> None:
    rng = population.rng
    free = skin.epidermis - lesion.junctional.buffer(4, quad_segs=2)
    singles = _add_pagetoid_cells(population, skin, lesion, free)

    row, along = line_up(rng, skin.epidermis.buffer(-5.5), 6.6)
    keep = (skin.depth(row) > 25) & shapely.contains_xy(free, *row.T)
    keep &= clear_of(row, singles, 9)
    row, along = row[keep], along[keep]
    # Single melanocytes crowd the basal row within the lesion.
    clear = rng.random(len(row)) < np.where(np.abs(row[:, 0] - lesion.centre) < lesion.reach, 0.17, 0.09)
    population.add(cells.MELANOCYTE, row[clear], pigment=1)
    population.add(
        cells.BASAL, row[~clear], along[~clear] + np.pi / 2, pigment=skin.biopsy.pigment, dividing=0.001
    )

    def pitch(depth: float) -> tuple[float, float]:
        return float(np.interp(depth, [5, 30, 70], [23, 15, 10.5])), float(
            np.interp(depth, [5, 30, 70], [5, 10.5, 10])
        )

    points = pack(rng, free & skin.epidermis.buffer(-2.5), skin.surface, pitch)
    points = points[clear_of(points, row, 7.5) & clear_of(points, singles, 10.5)]
    depth = skin.depth(points)
    granular, haloed = depth < 11, rng.random(len(points)) < 0.05
    population.add(cells.GRANULAR, points[granular], skin.slope(points[granular]), flatten=1.8)
    for kind, chosen in ((cells.SPINOUS, ~granular & ~haloed), (cells.HALOED, ~granular & haloed)):
        population.add(
            kind,
            points[chosen],
            skin.slope(points[chosen]) + rng.normal(0, np.interp(depth[chosen], [25, 70], [0, 1.2])),
            size=np.interp(depth[chosen], [10, 35, 80], [0.85, 1.05, 0.88]),
            flatten=np.interp(depth[chosen], [10, 40], [2.2, 1]),
            pigment=skin.biopsy.pigment,
        )


def _add_pagetoid_cells(population: Population, skin: Skin, lesion: Lesion, free: BaseGeometry) -> Floats:
    """Melanoma cells that climb through the epidermis one by one."""
    if lesion.plan.junctional is not cells.MELANOMA:
        return np.empty((0, 2))
    span = shapely.box(lesion.centre - lesion.reach * 1.1, -1e4, lesion.centre + lesion.reach * 1.1, 1e4)
    points = spaced(scatter(population.rng, free.buffer(-6) & span, population.rng.uniform(900, 2200)), 15)
    points = points[skin.depth(points) > 16]
    population.add(cells.PAGETOID, points, pigment=lesion.plan.pigment)
    return points


def _fill_nests(population: Population, skin: Skin, lesion: Lesion) -> None:
    rng, plan = population.rng, lesion.plan
    for kind, nests in (
        (plan.junctional, lesion.junctional),
        (cells.NEVUS, lesion.nevus),
        (cells.MELANOMA, lesion.melanoma),
    ):
        malignant, step = kind is cells.MELANOMA, kind.body * 1.3
        # A row around each nest gives it a clean edge, with a thin cleft outside.
        edge, along = line_up(rng, nests.buffer(-0.8 * kind.body, quad_segs=3), step)
        core = nests.buffer(-0.8 * kind.body - 0.6 * step, quad_segs=3)
        inner = spaced(pack(rng, core, skin.surface, lambda _, s=step: (s, s * 0.9), 0.36), step * 0.5)
        points = np.concatenate([edge, inner])
        angles = np.append(along + rng.normal(0, 0.5, len(edge)), rng.uniform(0, np.pi, len(inner)))
        depth = skin.depth(points)
        # Nevus cells get smaller and lose their pigment with depth. Melanoma cells do neither.
        patches = np.clip(0.7 + wave(rng, 330, 0.8)(points[:, 0] + wave(rng, 300, 130)(depth)), 0.1, 2)
        population.add(
            kind,
            points,
            angles,
            size=1 if malignant else np.interp(depth, [180, 700], [1.05, 0.8]),
            pigment=plan.pigment * (patches if malignant else np.interp(depth, [130, 330], [1.2, 0])),
            dividing=0.006 if malignant else 0,
        )

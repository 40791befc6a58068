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
    epidermis = lesion.epidermis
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
        (epidermis, (0.2, 0.44, 0.0)),
        (lesion.junctional | dermal_nests, (0.06, 0.11, 0.0)),
        *fill_dermis(population, skin, lesion, regions["DE"] - dermal_nests),
    ]
    return Tissue(skin, lesion, regions, population, washes)


def _solid(area: BaseGeometry) -> BaseGeometry:
    """Without the hairlines left by subtracting a shape that shares an edge."""
    return area.buffer(-0.01, join_style="mitre").buffer(0.01, join_style="mitre")


def _fill_epidermis(population: Population, skin: Skin, lesion: Lesion) -> None:
    rng = population.rng
    free = lesion.epidermis - lesion.junctional.buffer(4, quad_segs=2)
    singles = _add_pagetoid_cells(population, skin, lesion, free)

    row, along = line_up(rng, lesion.epidermis.buffer(-5.5), 6.6)
    keep = (skin.depth(row) > 25) & shapely.contains_xy(free, *row.T)
    keep &= clear_of(row, singles, 9)
    row, along = row[keep], along[keep]
    # Single melanocytes crowd the basal row within the lesion.
    clear = rng.random(len(row)) < np.where(np.abs(row[:, 0] - lesion.centre) < lesion.reach, 0.17, 0.09)
    population.add(cells.MELANOCYTE, row[clear], pigment=1)
    population.add(
        cells.BASAL, row[~clear], along[~clear] + np.pi / 2, pigment=skin.biopsy.pigment, dividing=0.001
    )

    rim, around = line_up(rng, lesion.junctional.buffer(2.5, quad_segs=3), 19)
    alone = clear_of(rim, np.concatenate([row, singles]), 7)
    population.add(cells.BASAL, rim[alone], around[alone], size=0.75, flatten=2.4)
    row = np.concatenate([row, rim[alone]])

    def pitch(depth: float) -> tuple[float, float]:
        # Keratinocytes flatten as they rise.
        return float(np.interp(depth, [5, 30, 70], [23, 15, 10.5])), float(
            np.interp(depth, [5, 30, 70], [5, 10.5, 10])
        )

    points = pack(rng, free & lesion.epidermis.buffer(-2.5), skin.surface, pitch)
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
        malignant = kind is cells.MELANOMA
        # The inset leaves a thin cleft around each nest, as shrinkage does.
        room = nests.buffer(-0.8 * kind.body, quad_segs=3)
        # Points on the edge come last, and fill what the random ones missed.
        tries = np.concatenate([scatter(rng, room, 4e6 / kind.body**2), line_up(rng, room, 4)[0]])
        points = spaced(tries, kind.body * (1.03 if malignant else 0.95))
        depth = skin.depth(points)
        # Nevus cells get smaller and lose their pigment with depth. Melanoma cells do neither.
        patches = np.clip(0.7 + wave(rng, 330, 0.8)(points[:, 0] + wave(rng, 300, 130)(depth)), 0.1, 2)
        population.add(
            kind,
            points,
            size=1 if malignant else np.interp(depth, [180, 700], [1.05, 0.8]),
            pigment=plan.pigment * (patches if malignant else np.interp(depth, [130, 330], [1.2, 0])),
            dividing=0.004 if malignant else 0,
        )

"""What lives between the collagen: adnexa, vessels, inflammation and fibroblasts."""

import numpy as np
import shapely
from numpy.random import Generator
from shapely.geometry.base import BaseGeometry

from slides.synthetic import cells
from slides.synthetic.cells import Population, Stain
from slides.synthetic.lesion import Lesion
from slides.synthetic.shapes import Floats, clear_of, line_up, oval, scatter, spaced, wave, within
from slides.synthetic.skin import Skin

Washes = list[tuple[BaseGeometry, Stain]]
LUMEN: Stain = (0.01, 0.02, 0)


def fill_dermis(population: Population, skin: Skin, lesion: Lesion, free: BaseGeometry) -> Washes:
    """Add cells to the `free` part of the dermis, and return the areas that hide its collagen."""
    rng = population.rng
    free = free.simplify(1).buffer(-3, quad_segs=1)
    washes: Washes = []
    for add, per_mm2, radius in ((_add_follicle, 0.3, 150), (_add_sweat_coil, 0.5, 95)):
        for site in _sites(rng, skin, free, per_mm2, radius):
            added = add(population, site)
            free -= shapely.union_all([area for area, _ in added])
            washes += added
    vessels, vessel_washes = _add_vessels(population, skin, free)
    free -= vessel_washes[0][0]
    _add_loose_cells(population, skin, lesion, free, vessels)
    return washes + vessel_washes


def _sites(rng: Generator, skin: Skin, free: BaseGeometry, per_mm2: float, radius: float) -> Floats:
    points = scatter(rng, free, per_mm2 * 3)
    points = points[
        (skin.depth(points) > 450) & (shapely.distance(free.boundary, shapely.points(points)) > radius)
    ]
    return spaced(points, 500)


def _add_follicle(population: Population, site: Floats) -> Washes:
    """A hair follicle cut across, with a sebaceous lobule beside it."""
    rng = population.rng
    turn = rng.uniform(0, 2 * np.pi)
    aside = np.array([np.cos(turn), np.sin(turn)])
    radius = rng.uniform(52, 66)
    sheath = oval(rng, site - 62 * aside, radius, 1.25, turn + np.pi / 2).buffer(-40).buffer(40)
    lobule = (
        (oval(rng, site + 56 * aside, 62, 1.5, turn + np.pi / 2) - sheath.buffer(6)).buffer(-14).buffer(14)
    )
    hair = sheath.centroid.buffer(radius - 42)
    points, along = line_up(rng, sheath.buffer(-5), 6.5)
    population.add(cells.BASAL, points, along + np.pi / 2)
    for inset in (15, 25):
        population.add(cells.SPINOUS, *line_up(rng, sheath.buffer(-inset), 12), size=0.85)
    population.add(cells.DUCTAL, *line_up(rng, lobule.buffer(-3), 9), flatten=2, size=0.9)
    population.add(cells.SEBOCYTE, spaced(scatter(rng, lobule.buffer(-10), 20_000), 13))
    return [
        ((sheath | lobule).buffer(7), (0.09, 0.36, 0)),
        (sheath | lobule, (0.2, 0.44, 0)),
        (hair.buffer(10), (0.1, 0.72, 0)),
        (hair.buffer(3), LUMEN),
        (hair, (0.02, 0.16, 0.3)),
    ]


def _add_sweat_coil(population: Population, site: Floats) -> Washes:
    rng = population.rng
    kept = site + spaced(rng.normal(0, [36, 24], (70, 2)).clip(-62, 62), 34)
    tubes = shapely.union_all(
        [oval(rng, centre, rng.uniform(14, 17), rng.uniform(1, 1.5), rng.uniform(0, 3)) for centre in kept]
    )
    population.add(cells.DUCTAL, line_up(rng, tubes.buffer(-5.5), 6.5)[0])
    return [
        (tubes.buffer(30).buffer(-25), (0.07, 0.24, 0)),
        (tubes, (0.18, 0.55, 0)),
        (tubes.buffer(-11), LUMEN),
    ]


def _add_vessels(population: Population, skin: Skin, free: BaseGeometry) -> tuple[Floats, Washes]:
    """Capillaries, mostly in the plexus under the epidermis, and a few larger vessels further down."""
    rng = population.rng
    points = spaced(scatter(rng, free, 90), 55)
    points = points[rng.random(len(points)) < np.interp(skin.depth(points), [250, 500], [1, 0.14])]
    radii = rng.uniform(3.5, 8, len(points)) * np.interp(skin.depth(points), [200, 900], [1, 2])
    ovals = [
        oval(rng, point, radius, rng.uniform(1, 2) ** 2, rng.normal(0, 0.8))
        for point, radius in zip(points, radii, strict=True)
    ]
    shapely.prepare(free)
    lumens = shapely.union_all([lumen for lumen in ovals if free.contains(lumen.buffer(5, quad_segs=1))])
    population.add(cells.ENDOTHELIAL, *line_up(rng, lumens.buffer(2.2, quad_segs=2), 14))
    population.add(cells.RED_CELL, spaced(scatter(rng, lumens.buffer(-2.5), 11000), 3))
    return points, [(lumens.buffer(5, quad_segs=3), (0.13, 0.5, 0)), (lumens, LUMEN)]


def _add_loose_cells(
    population: Population, skin: Skin, lesion: Lesion, free: BaseGeometry, vessels: Floats
) -> None:
    rng, plan = population.rng, lesion.plan
    cuffed = vessels[rng.random(len(vessels)) < 0.45]
    cuffs = np.repeat(cuffed, rng.integers(3, 26, len(cuffed)), axis=0)
    cuffs = cuffs + rng.normal(0, [20, 13], cuffs.shape)
    # The host's response lies in patches along the base of the lesion.
    count = int(plan.inflammation * lesion.reach / 38)
    across = rng.uniform(-1, 1, count)
    base = np.maximum(max(plan.invasion_depth, plan.nevus_depth) * np.sqrt(1 - across**2), 210)
    x = lesion.centre + across * lesion.reach * 0.9
    patches = np.repeat(np.column_stack([x, skin.surface(x) + base]), rng.integers(80, 420, count), axis=0)
    patches = patches + rng.normal(0, [62, 30], patches.shape)
    lymphocytes = spaced(within(free, np.concatenate([cuffs, patches])), 4.6)
    population.add(cells.LYMPHOCYTE, lymphocytes)

    points = spaced(scatter(rng, free, 1700), 11)
    points = points[rng.random(len(points)) < np.interp(skin.depth(points), [150, 450], [1, 0.24])]
    points = points[clear_of(points, lymphocytes, 7)]
    depth = skin.depth(points)
    laden = (np.abs(points[:, 0] - lesion.centre) < lesion.reach) & (depth < 330)
    laden &= rng.random(len(points)) < 0.14 * plan.pigment
    population.add(cells.MELANOPHAGE, points[laden], pigment=1)
    points = points[~laden]
    angles = skin.slope(points) + wave(rng, 300, 0.4)(points.sum(axis=1)) + rng.normal(0, 0.4, len(points))
    population.add(cells.FIBROBLAST, points, angles)

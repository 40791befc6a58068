"""Where a melanocytic lesion's nests lie in one slice."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import shapely
from numpy.random import Generator
from shapely import MultiPolygon, Point, Polygon
from shapely.geometry.base import BaseGeometry

from slides.synthetic import cells
from slides.synthetic.shapes import oval, polygons
from slides.synthetic.skin import Biopsy, Skin


@dataclass(frozen=True)
class Plan:
    """What to draw in a slice. Depths are microns below the granular layer, and 0 means none."""

    junctional: cells.Kind
    nevus_depth: float
    invasion_depth: float
    pigment: float
    inflammation: float


@dataclass(frozen=True)
class Lesion:
    plan: Plan
    centre: float
    reach: float
    epidermis: MultiPolygon  # With the junctional nests.
    junctional: MultiPolygon
    nevus: MultiPolygon
    melanoma: MultiPolygon


def plan_slices(rng: Generator, diagnosis_class: str, biopsy: Biopsy, count: int) -> list[Plan]:
    """One slice shows the whole lesion. The others cut nearer its edge and may miss its worst part."""
    benign = diagnosis_class == "MMD"
    nevus_kind = (cells.NEVUS, cells.MILD, cells.MODERATE)[rng.integers(3)]
    nevus = rng.uniform(380, 850) * (rng.random() < (0.85 if benign else 0.3))
    deepest = {"T1a": rng.uniform(380, 690), "T1b": rng.uniform(850, biopsy.depth - 130)}
    invasion = deepest.get(diagnosis_class, 0)
    pigment = rng.uniform(0.15, 1)
    inflammation = rng.uniform(0, 0.7) if benign else rng.uniform(0.15, 1)
    junctional = nevus_kind if benign else cells.MELANOMA
    plans = [Plan(junctional, nevus, invasion, pigment, inflammation)]
    for _ in range(count - 1):
        spared, share = rng.random(), rng.uniform(0.6, 1)
        kind = nevus_kind if spared < 0.12 else junctional
        plans.append(Plan(kind, nevus * share, invasion * share * (spared > 0.3), pigment, inflammation))
    return [plans[index] for index in rng.permutation(count)]


def grow_lesion(rng: Generator, skin: Skin, plan: Plan) -> Lesion:
    centre = rng.uniform(-0.06, 0.06) * skin.biopsy.width
    reach = rng.uniform(0.27, 0.39) * skin.biopsy.width
    room: BaseGeometry = skin.living.buffer(-12)
    nests = _junctional_nests(rng, skin, plan.junctional, centre, reach)
    junctional = _rounded(shapely.union_all(nests) & room)
    # The nests push a thin rim of keratinocytes before them.
    bulges = junctional.buffer(5, quad_segs=3)
    epidermis = polygons(
        (skin.epidermis | bulges).buffer(6, quad_segs=3).buffer(-6, quad_segs=3) & skin.living
    )
    room -= epidermis.buffer(5, quad_segs=3)
    melanoma = nevus = MultiPolygon()
    if plan.invasion_depth:
        nests = _dermal_nests(
            rng, skin, centre, reach * 0.8, plan.invasion_depth, lambda _: rng.uniform(35, 85), gap=1
        )
        melanoma = _rounded(shapely.union_all(nests) & room)
        room -= melanoma.buffer(8, quad_segs=3)
    if plan.nevus_depth:
        # Beside a melanoma, which would otherwise overrun it. Nests shrink with depth: they mature.
        beside = centre + rng.choice([-0.6, 0.6]) * reach * bool(plan.invasion_depth)
        nests = _dermal_nests(
            rng,
            skin,
            beside,
            reach * 0.85,
            plan.nevus_depth,
            lambda d: rng.uniform(30, 62) * (1 - d * 0.55),
            gap=3,
        )
        nevus = _rounded(shapely.union_all(nests) & room)
    return Lesion(plan, centre, reach, epidermis, junctional, nevus, melanoma)


def _rounded(nests: BaseGeometry) -> MultiPolygon:
    """Without slivers too thin to hold a cell."""
    return polygons(nests.buffer(-11, quad_segs=3).buffer(10.5, quad_segs=4).simplify(0.2))


def _junctional_nests(
    rng: Generator, skin: Skin, kind: cells.Kind, centre: float, reach: float
) -> list[Polygon]:
    """A nevus nests at the tips of rete ridges, dysplasia bridges them, and melanoma runs together."""
    offsets = np.abs(skin.rete_tips[:, 0] - centre)
    tips = skin.rete_tips[offsets <= max(reach, offsets.min())]
    nests = [oval(rng, tip, rng.uniform(20, 32), rng.uniform(1, 1.4), rng.normal(0, 0.5)) for tip in tips]
    bridging = {cells.NEVUS: 0, cells.MILD: 0.2, cells.MODERATE: 0.5, cells.MELANOMA: 0.6}[kind]
    for left, right in pairwise(tips):
        if rng.random() < bridging:
            dx, dy = right - left
            aspect = np.hypot(dx, dy) / 38
            nests.append(oval(rng, (left + right) / 2, 20 * aspect**0.5, aspect, np.arctan2(dy, dx)))
    if kind is cells.MELANOMA:
        x = centre + rng.uniform(-reach, reach, int(reach / 45))
        for point in np.column_stack([x, skin.surface(x) + skin.biopsy.plate + rng.uniform(0, 22, len(x))]):
            nests.append(oval(rng, point, rng.uniform(18, 38), rng.uniform(1.1, 2.2), rng.normal(0, 0.25)))
    return nests


def _dermal_nests(
    rng: Generator,
    skin: Skin,
    centre: float,
    reach: float,
    depth: float,
    radius_at: Callable[[float], float],
    gap: float,
) -> list[Polygon]:
    """Pack nests into a bowl whose lowest point is `depth` below the surface."""
    top = float(skin.surface(np.array(centre)))
    # Where the surface curves, the shortest way up is not straight up.
    floor = top + 2 * depth - skin.thickness(Point(centre, top + depth))
    radius = radius_at(1)
    placed = np.array([[centre, floor - radius, radius]])
    tries = int(reach * depth / 110)
    across, down = rng.uniform(-1, 1, tries), rng.uniform(0, 1, tries)
    inside = across**2 + down**2 < rng.uniform(0.6, 1, tries)
    xs = centre + across[inside] * reach
    for x, level, roof in zip(xs, down[inside], skin.surface(xs) + skin.biopsy.plate + 25, strict=True):
        wanted = radius_at(level)
        y = roof + level * (floor - wanted - roof)
        # A nest shrinks to fit the space left by its neighbours.
        radius = min(wanted, (np.hypot(placed[:, 0] - x, placed[:, 1] - y) - placed[:, 2]).min() - gap)
        if radius > max(14, wanted * 0.45):
            placed = np.vstack([placed, [x, y, radius]])
    return [oval(rng, nest[:2], nest[2], rng.uniform(1, 1.6), rng.normal(0, 0.7)) for nest in placed]

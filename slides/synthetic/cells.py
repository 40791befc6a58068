"""The kinds of cell, and the stained ellipses that draw them.

A stain is the optical density of (haematoxylin, eosin, melanin).
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from slides.synthetic.shapes import Floats

Stain = tuple[float, float, float]

ELLIPSE = np.dtype(
    [
        ("xy", "f8", 2),
        ("angle", "f4"),
        ("radii", "f4", 2),
        ("core", "f4", 3),
        ("rim", "f4", 3),
        ("rough", "f4"),
    ]
)
Ellipses = np.ndarray[tuple[int], np.dtype[np.void]]


@dataclass(frozen=True, eq=False)
class Kind:
    nucleus: float  # Radius in microns; 0 for a red cell.
    chromatin: tuple[float, float]  # Haematoxylin in the middle of the nucleus and at its membrane.
    aspect: float
    spread: float  # Variation of size: pleomorphism.
    rough: float
    nucleolus: float = 0
    body: float = 0  # Radius of the cytoplasm, which stops early where it meets a neighbour's.
    inner: Stain = (0, 0, 0)
    outer: Stain = (0, 0, 0)


# fmt: off
#                 nucleus chromatin   aspect spread rough nucleolus body inner           outer
BASAL       = Kind(2.8, (0.85, 1.15), 1.65, 0.10, 0.04, 0,    6,   (0.27, 0.34, 0.4),  (0.28, 0.42, 0.45))
SPINOUS     = Kind(3.4, (0.45, 0.95), 1.25, 0.13, 0.03, 0.8,  10,  (0.13, 0.29, 0.04), (0.24, 0.52, 0.02))
HALOED      = Kind(2.9, (0.80, 1.10), 1.25, 0.10, 0.05, 0,    6.5, (0.04, 0.08, 0),    (0.20, 0.42, 0))
GRANULAR    = Kind(2.3, (0.60, 0.90), 2.20, 0.10, 0.05, 0,    6,   (0.45, 0.45, 0),    (0.50, 0.55, 0))
MELANOCYTE  = Kind(2.3, (1.15, 1.35), 1.25, 0.10, 0.06, 0,    4.8, (0.03, 0.05, 0),    (0.10, 0.18, 0.1))
NEVUS       = Kind(2.7, (0.70, 1.10), 1.25, 0.08, 0.03, 0,    6.4, (0.18, 0.25, 0.25), (0.17, 0.30, 0.3))
MILD        = Kind(3.0, (0.85, 1.20), 1.30, 0.11, 0.04, 0,    7,   (0.12, 0.18, 0.25), (0.13, 0.26, 0.3))
MODERATE    = Kind(3.5, (0.85, 1.25), 1.35, 0.15, 0.06, 0.7,  8,   (0.12, 0.18, 0.25), (0.13, 0.26, 0.3))
MELANOMA    = Kind(4.4, (0.42, 1.15), 1.35, 0.20, 0.06, 1.3,  10,  (0.18, 0.33, 0.35), (0.14, 0.32, 0.35))
PAGETOID    = Kind(4.0, (0.65, 1.30), 1.25, 0.17, 0.07, 1.1,  8.6, (0.12, 0.20, 0.25), (0.05, 0.10, 0.12))
FIBROBLAST  = Kind(2.3, (0.85, 1.10), 3.60, 0.20, 0.14)
LYMPHOCYTE  = Kind(2.4, (1.25, 1.45), 1.20, 0.13, 0.05, 0,    4.8, (0.22, 0.22, 0),    (0.07, 0.22, 0))
MELANOPHAGE = Kind(2.2, (0.70, 1.00), 1.60, 0.20, 0.05, 0,    5.5, (0.10, 0.20, 1.6),  (0.10, 0.25, 1.2))
ENDOTHELIAL = Kind(2.2, (0.90, 1.20), 2.70, 0.15, 0.05, 0,    4,   (0.18, 0.45, 0),    (0.14, 0.45, 0))
RED_CELL    = Kind(0,   (0.00, 0.00), 1.30, 0.10, 0.05, 0,    2.9, (0.00, 1.10, 0),    (0.00, 1.70, 0))
DUCTAL      = Kind(2.6, (0.80, 1.15), 1.25, 0.10, 0.04, 0,    6.5, (0.18, 0.38, 0),    (0.20, 0.52, 0))
SEBOCYTE    = Kind(2.4, (0.70, 1.00), 1.10, 0.10, 0.12, 0,    11,  (0.05, 0.08, 0),    (0.13, 0.28, 0))
# fmt: on
MELANOCYTIC = (MELANOCYTE, NEVUS, MILD, MODERATE, MELANOMA, PAGETOID)


class Population:
    """The cells of one slice: where they are, and three layers of ellipses to paint in order."""

    def __init__(self, rng: Generator) -> None:
        self.rng = rng
        self.centres: dict[Kind, Floats] = {}
        self.mitoses: Floats = np.empty((0, 2))
        self._layers: tuple[list[Ellipses], ...] = tuple([np.empty(0, ELLIPSE)] for _ in range(3))

    def layers(self) -> list[Ellipses]:
        """Cytoplasm, nuclei, and what lies on top of nuclei."""
        return [np.concatenate(layer) for layer in self._layers]

    def add(
        self,
        kind: Kind,
        points: Floats,
        angle: Floats | None = None,
        *,
        size: ArrayLike = 1,
        flatten: ArrayLike = 1,
        pigment: ArrayLike = 0,
        dividing: float = 0,
    ) -> None:
        """Add cells, of which the share `dividing` are in mitosis. With no angle they point any way."""
        rng, count = self.rng, len(points)
        bodies, nuclei, specks = self._layers
        angles = rng.uniform(0, np.pi, count) if angle is None else angle + rng.normal(0, 0.16, count)
        sizes = np.exp(rng.normal(0, kind.spread, count).clip(-0.4, 0.4)) * np.asarray(size)
        aspects = kind.aspect ** rng.uniform(0.4, 1.5, count) * np.asarray(flatten)
        if kind.body:
            body = _ellipses(
                points, angles, kind.body * sizes**0.5, aspects**0.8, kind.inner, kind.outer, 0.06
            )
            tone = rng.uniform(0.88, 1.12, (count, 3))
            tone[:, 2] = rng.gamma(2.2, 0.3, count).clip(0, 1.5) * np.asarray(pigment)
            body["core"] *= tone
            body["rim"] *= tone
            bodies.append(body)
        if not kind.nucleus:
            return
        self.centres[kind] = np.concatenate([self.centres.get(kind, points[:0]), points])
        resting = rng.random(count) >= dividing
        core, rim = ((density, 0.28, 0) for density in kind.chromatin)
        nucleus = _ellipses(points, angles, kind.nucleus * sizes, aspects, core, rim, kind.rough)
        nucleus["core"] *= rng.lognormal(0, 0.22, (count, 1))
        nucleus["rim"] *= rng.uniform(0.85, 1.15, (count, 1))
        nuclei.append(nucleus[resting])
        if kind.nucleolus:
            at = points + rng.normal(0, 0.17 * kind.nucleus, (count, 2))
            dark = (1.1, 0.75, 0)
            specks.append(_ellipses(at, angles, kind.nucleolus * sizes, 1.1, dark, dark, 0)[resting])
        specks.extend(_chromosomes(rng, point, kind.nucleus) for point in points[~resting])
        self.mitoses = np.concatenate([self.mitoses, points[~resting]])


def _chromosomes(rng: Generator, centre: Floats, radius: float) -> Ellipses:
    """A metaphase plate, the two plates of anaphase, or a rosette."""
    count, phase = 22, rng.random()
    spots = rng.uniform(-1, 1, count) * radius + 1j * rng.normal(0, 0.6, count)
    angles = np.pi / 2 + rng.normal(0, 0.5, count)
    if phase < 0.3:
        spots = spots * 0.65 + 0.7j * radius * (-1) ** np.arange(count)
    elif phase < 0.5:
        angles = rng.uniform(0, 2 * np.pi, count)
        spots = np.exp(1j * angles) * radius * rng.uniform(0.3, 0.85, count)
    turn = rng.uniform(0, np.pi)
    spots = spots * np.exp(1j * turn)
    dark = (1.7, 0.4, 0)
    return _ellipses(
        centre + np.column_stack([spots.real, spots.imag]), angles + turn, 1.15, 3, dark, dark, 0.1
    )


def _ellipses(
    points: Floats,
    angles: Floats,
    radius: Floats | float,
    aspect: Floats | float,
    core: Stain,
    rim: Stain,
    rough: float,
) -> Ellipses:
    made = np.empty(len(points), ELLIPSE)
    made["xy"], made["angle"], made["core"], made["rim"], made["rough"] = points, angles, core, rim, rough
    made["radii"][:, 0], made["radii"][:, 1] = radius * aspect**0.5, radius / aspect**0.5
    return made

"""The 31 features of a heatmap. Each patch is a square, so a region of one patch has a shape too."""

from dataclasses import dataclass

import numpy as np
import scipy
import shapely

from inference.kinds.tumour.patches import PATCH_MM, Shares

THRESHOLD = 0.5
SHAPES = ("area_mm2", "perimeter_mm", "eccentricity", "extent", "solidity")
SUMMARIES = ("max", "mean", "variance", "skewness", "kurtosis")
NAMES = (
    *(
        "regions",
        "tumour_share",
        "largest_area_mm2",
        "largest_long_axis_mm",
        "tumour_mm2",
        "mean_probability",
    ),
    *(f"{shape}_{summary}" for shape in SHAPES for summary in SUMMARIES),
)


@dataclass(frozen=True)
class Region:
    bounds: tuple[int, int, int, int]  # Top, left, bottom and right, in patches.
    area_mm2: float
    perimeter_mm: float
    eccentricity: float
    extent: float
    solidity: float
    long_axis_mm: float


def regions_of(probabilities: Shares) -> list[Region]:
    """Largest first. Patches that touch, if only at a corner, are one region. NaN is not assessed."""
    numbered, _ = scipy.ndimage.label(probabilities >= THRESHOLD, np.ones((3, 3)))
    regions = []
    for number, (rows, columns) in enumerate(scipy.ndimage.find_objects(numbered), 1):
        inside = numbered[rows, columns] == number
        y, x = np.nonzero(inside)
        outline = shapely.union_all(shapely.box(x, y, x + 1, y + 1))
        # The ellipse with the same second moments. A unit square's own is 1/12.
        short, long = np.linalg.eigvalsh(np.cov([x, y], bias=True) + np.eye(2) / 12)
        regions.append(
            Region(
                bounds=(rows.start, columns.start, rows.stop, columns.stop),
                area_mm2=outline.area * PATCH_MM**2,
                perimeter_mm=outline.length * PATCH_MM,
                eccentricity=float(np.sqrt(round(1 - short / long, 12))),
                extent=float(inside.mean()),
                solidity=outline.area / outline.convex_hull.area,
                long_axis_mm=float(4 * np.sqrt(long) * PATCH_MM),
            )
        )
    return sorted(regions, key=lambda region: (-region.area_mm2, -region.long_axis_mm))


def features_of(probabilities: Shares) -> dict[str, float]:
    """All are 0 without a region."""
    if not (regions := regions_of(probabilities)):
        return dict.fromkeys(NAMES, 0.0)
    positive = probabilities[probabilities >= THRESHOLD]
    values = [
        len(regions),
        len(positive) / np.isfinite(probabilities).sum(),
        regions[0].area_mm2,
        regions[0].long_axis_mm,
        len(positive) * PATCH_MM**2,
        positive.mean(),
        *(value for shape in SHAPES for value in _summarise([getattr(each, shape) for each in regions])),
    ]
    return dict(zip(NAMES, map(float, values), strict=True))


def _summarise(values: list[float]) -> list[float]:
    """Moments of the population, with excess kurtosis. Values all alike have 0 for the last three."""
    if np.allclose(values, values[0], rtol=1e-9, atol=0):
        return [values[0], values[0], 0, 0, 0]
    moments = scipy.stats.describe(values, ddof=0)
    return [max(values), moments.mean, moments.variance, moments.skewness, moments.kurtosis]

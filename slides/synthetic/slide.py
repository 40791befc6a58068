"""Make a whole slide: grow its slices, read their diagnosis, and write the image."""

from pathlib import Path

import numpy as np
import shapely
from PIL import Image, ImageDraw, ImageFont
from shapely import MultiPolygon

from slides.synthetic.cells import MELANOCYTIC
from slides.synthetic.diagnosis import CLASS_OF, CLASSES, diagnose
from slides.synthetic.layout import MARGIN_UM, Placed, lay_out
from slides.synthetic.lesion import grow_lesion, plan_slices
from slides.synthetic.pyramid import TILE, write_pyramid
from slides.synthetic.render import Painter, Staining
from slides.synthetic.shapes import polygons
from slides.synthetic.skin import Biopsy, grow_skin
from slides.synthetic.tissue import fill_tissue
from slides.synthetic.truth import CODES, Truth
from workspace.errors import UserError

_ROI_UM = 420


def make_slide(
    path: Path,
    *,
    seed: int,
    diagnosis_class: str | None = None,
    slices: int = 3,
    slice_width_um: float = 2000,
    mpp: float = 0.5,
) -> Truth:
    """Write a synthetic H&E slide of skin to `path`. With no class given, the seed picks one."""
    if diagnosis_class not in (None, *CLASSES):
        raise UserError(f"There is no class {diagnosis_class!r}. Choose one of {', '.join(CLASSES)}.")
    if not (1 <= slices <= 64 and 400 <= slice_width_um <= 20_000 and 0.1 <= mpp <= 16):
        raise UserError(
            "A synthetic slide needs 1 to 64 slices, each 400 to 20,000 microns wide, "
            "at 0.1 to 16 microns per pixel."
        )
    if seed < 0:
        raise UserError("The seed is negative. Choose a whole number of 0 or more.")
    # Separate streams, so that the class cannot leak into the stain, the outlines or the layout.
    choice, shape, disease, layout, stain = np.random.default_rng(seed).spawn(5)
    biopsy = Biopsy.draw(shape, slice_width_um)
    tissues = []
    for plan in plan_slices(disease, diagnosis_class or CLASSES[choice.integers(4)], biopsy, slices):
        skin = grow_skin(shape, biopsy)
        tissues.append(fill_tissue(disease, skin, grow_lesion(disease, skin, plan)))
    placed, width, height = lay_out(layout, tissues, mpp)
    staining = Staining.draw(stain)
    painters = [Painter(one, stain) for one in placed]
    font = ImageFont.load_default(MARGIN_UM * 0.4 / mpp)
    inset = round(MARGIN_UM * 0.25 / mpp)
    _, _, text_right, text_bottom = font.getbbox("SYNTHETIC")

    def paint(left: int, top: int) -> Image.Image | None:
        densities = [density for one in painters if (density := one.paint(left, top, TILE)) is not None]
        tile = Image.fromarray(staining.colour(sum(densities[1:], densities[0]))) if densities else None
        if left < inset + text_right and top < inset + text_bottom:
            tile = tile or Image.new("RGB", (TILE, TILE), staining.glass)
            ImageDraw.Draw(tile).text((inset - left, inset - top), "SYNTHETIC", (205, 205, 205), font)
        return tile

    write_pyramid(path, (width, height), mpp, staining.glass, paint)
    return _truth(placed, width, height, mpp)


def _truth(placed: list[Placed], width: int, height: int, mpp: float) -> Truth:
    findings = [diagnose(one.tissue) for one in placed]
    worst, worst_slice = max(zip(findings, placed, strict=True), key=lambda pair: pair[0].severity)
    outlines = [one.geometry(one.tissue.skin.outline) for one in placed]
    glass = shapely.box(0, 0, width, height)
    regions = {"BG": polygons(glass - MultiPolygon(outlines))}
    for code in CODES[1:]:
        parts = [part for one in placed for part in one.geometry(one.tissue.regions[code]).geoms]
        regions[code] = MultiPolygon(parts)
    groups = [(kind, one.points(at)) for one in placed for kind, at in one.tissue.population.centres.items()]
    focus, half = worst_slice.points(worst.focus), _ROI_UM / 2 / mpp
    return Truth(
        width=width,
        height=height,
        mpp=mpp,
        diagnosis_class=CLASS_OF[worst.diagnosis],
        diagnosis=worst.diagnosis,
        breslow_mm=worst.breslow_mm,
        slices=outlines,
        slice_classes=[CLASS_OF[finding.diagnosis] for finding in findings],
        regions=regions,
        nuclei=np.concatenate([points for _, points in groups]),
        mitoses=np.concatenate([one.points(one.tissue.population.mitoses) for one in placed]),
        melanocytes=np.concatenate([points for kind, points in groups if kind in MELANOCYTIC]),
        roi=shapely.box(*np.maximum(focus - half, 0), *np.minimum(focus + half, [width, height])),
    )

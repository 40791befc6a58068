"""A prediction with a known outline, which takes no training."""

import math

import numpy as np
import shapely

from inference.masks import Grid, write_mask
from slides.models import Slide

# A square with a hole, and a lobe that touches its corner.
EPIDERMIS = shapely.box(100, 100, 300, 300) - shapely.box(180, 180, 220, 220) | shapely.box(
    300, 300, 400, 400
)


def store_prediction(slide):
    """Returns the name of its layer."""
    slide = Slide.objects.get(pk=getattr(slide, "pk", slide))
    labels = [slide.project.labels.get(code=code) for code in ("BG", "EP")]
    classes = [
        {"id": str(each.pk), "name": each.name, "colour": each.colour, "background": each.code == "BG"}
        for each in labels
    ]
    settings = {"length": "quick", "steps": 1, "seed": 0, "encoder": "resnet18", "stain": "H&E"}
    empty = {"training_set": [], "splits": {}, "scores": {}, "notes": [], "training_seconds": 1}
    version = slide.project.model_versions.create(
        kind="segmentation", number=1, settings=settings, classes=classes, synthetic=True, **empty
    )
    prediction = slide.predictions.create(
        version=version, mpp_x=slide.mpp_x, mpp_y=slide.mpp_y, slices_version=slide.slices_version
    )
    prediction.folder.mkdir(parents=True)
    grid = Grid(math.ceil(slide.width / 4), math.ceil(slide.height / 4), 4, 4)
    inside = (shapely.contains_xy(EPIDERMIS, *grid.tile_centres(*place)) for place in grid.tiles())
    write_mask(prediction.mask_path, grid, (tile + np.uint8(1) for tile in inside))
    return f"prediction-{prediction.pk}"

"""Diagnosed slides that are a function of position, for the diagnosis model. Nothing here needs Django."""

from pathlib import Path

import numpy as np
import shapely

from inference.features import FeatureStore
from inference.kinds.diagnosis.fitting import Fit
from inference.kinds.diagnosis.patches import DiagnosedSlide, Piece
from inference.kinds.diagnosis.stored import Design, take_in
from tests.inference.fakes import fake_source, ignore

CLASSES = ["MMD", "MIS", "T1b"]
PINK = (235, 150, 190)
LESIONS = {"MMD": PINK, "MIS": (90, 60, 170), "T1b": (110, 70, 20)}
# The last of the three patches of the second slice.
LESION_BOX = (512, 300, 768, 556)


def diagnosed_slide(name, reference, tint=0):
    """Two slices at 7.5x. Only the second has the lesion and the ROI."""
    colours = np.clip(np.array([PINK, LESIONS[reference]]) + tint, 0, 255).astype(np.uint8)
    source = fake_source(lambda x, y: colours.take((x > 512) & (y > 300), 0), 768, 556, mpp=(4 / 3, 4 / 3))
    outlines = [shapely.box(0, 0, 256, 256), shapely.box(0, 300, 768, 556)]
    pieces = [Piece(name, number, source, outline) for number, outline in enumerate(outlines, 1)]
    return DiagnosedSlide(name, reference, pieces, frozenset([2]))


def cohort(name, tints):
    return [diagnosed_slide(f"{name}{each}{tint}", each, tint) for tint in tints for each in CLASSES]


def fit_diagnosis(
    folder, encoder, *, store=None, architecture="scatnet", steps=40, designs=None, progress=ignore
):
    """Train in `folder`, or resume there. Return the feature store, and the designs with their scores."""
    store = store or FeatureStore(folder / "store", 2**30)
    if not folder.exists():
        folder.mkdir()
        take_in(folder, Path(encoder), None)
    training, validation = cohort("train", [-5, 5]), cohort("check", [-2, 2])
    fit = Fit(training, validation, folder, folder / "checkpoints", store, steps, 0, lambda *point: None)
    return store, fit.run(designs or [Design(CLASSES, architecture, ["7.5"], {})], progress)

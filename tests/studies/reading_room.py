"""Fills a live server's project for the browser test. It runs in that server's shell."""

import json
from pathlib import Path
from uuid import uuid4

from slides.diagnoses.starting import IN_SITU, NEVUS
from slides.importing import add_slide
from slides.tiles.layers import LAYER_KINDS
from tests.inference.stored_predictions import store_prediction
from tests.studies.running import add_case, predict_alike
from workspace.models import Project


def furnish(name, path):
    """Two cases of two slides each, which all show the file and have a prediction."""
    project = Project.objects.get(name=name)
    original, _ = add_slide(project, Path(path))
    store_prediction(original)
    layers = {}
    for case in (add_case(project, diagnosis, slides=0) for diagnosis in (NEVUS, IN_SITU)):
        for level in "12":
            slide = project.slides.get(pk=original.pk)
            slide.pk, slide._state.adding, slide.case, slide.level = uuid4(), True, case, level
            slide.save()
            predict_alike(original, slide)
            keys = [slide.predictions.get().pk, slide.predictions.get().version_id, slide.pk]
            layers[str(slide.pk)] = [f"{prefix}-{key}" for prefix in LAYER_KINDS for key in keys]
    print(json.dumps({"layers": layers, "width": original.width, "height": original.height}))

"""A diagnosis model and its findings, stored without any training."""

import numpy as np

from inference.evidence.indexing import CODES, index_finding
from inference.heatmaps import STEPS, Heatmap, write_heatmap
from inference.kinds.diagnosis.classes import CLASS_NAMES, most_severe
from inference.kinds.diagnosis.findings import Finding, write_finding
from inference.masks import TILE, Grid
from tests.studies.running import add_case

COLOURS = ["#009e73", "#56b4e9", "#e69f00", "#d55e00"]
MPATH = {"MMD": "I", "MIS": "III", "T1a": "IV", "T1b": "V"}


def store_version(project, learned=(), kind="diagnosis", **fields):
    classes = [
        {"id": code, "name": name, "colour": colour, "background": False}
        for (code, name), colour in zip(CLASS_NAMES.items(), COLOURS, strict=True)
    ]
    used = [
        {"slide": str(slide.pk), "patient": str(case.patient_id), "split": "train"}
        for case in learned
        for slide in case.slides.all()
    ]
    usual = {
        "settings": {"length": "quick", "steps": 1, "seed": 0, "encoder": "resnet18", "stain": "H&E"},
        **{"classes": classes, "training_set": used, "splits": {}, "scores": {}, "notes": []},
        **{"number": 1, "current": True, "synthetic": True, "training_seconds": 1},
    }
    return project.model_versions.create(kind=kind, **usual | fields)


def diagnosis_of(project, code):
    return project.diagnoses.filter(mpath_1=MPATH[code]).first()


def diagnosed(project, code, slides=1):
    case = add_case(project, diagnosis_of(project, code).name, slides)
    for slide in case.slides.all():
        slide.slices.create(number=1, geometry={})
    return case


def leaning(code, share=0.7):
    return [share if each == code else (1 - share) / 3 for each in CODES]


def store_empty_prediction(version, slide):
    scale = {"mpp_x": slide.mpp_x, "mpp_y": slide.mpp_y, "slices_version": slide.slices_version}
    prediction = slide.predictions.create(version=version, **scale)
    prediction.folder.mkdir(parents=True)
    return prediction


def store_finding(version, slide, *slices, embedding=(1, 0), painted=False, **flags):
    """Each slice is a row of probabilities."""
    prediction, width = store_empty_prediction(version, slide), slide.width / len(slices)
    finding = Finding(
        classes=CODES,
        probabilities=slices[most_severe(slices)],
        slices=[
            {"number": at + 1, "box": (at * width, 0, (at + 1) * width, slide.height), "probabilities": row}
            for at, row in enumerate(slices)
        ],
        regions=[{"slice": 1, "box": (x, 100, x + 100, 200), "influence": 100 / x} for x in (100, 400)],
        embedding=(np.array(embedding) / np.linalg.norm(embedding)).tolist(),
        **{"close_call": False, "unlike_training": False, "calibrated": True} | flags,
    )
    write_finding(prediction.folder, finding)
    if painted:
        grid = Grid(slide.width // 8, slide.height // 8, 8, 8)
        tiles = (np.full((TILE, TILE), STEPS // 2, np.uint8) for _ in grid.tiles())
        write_heatmap(prediction.folder, Heatmap("attention", "Attention"), grid, tiles)
    index_finding(prediction)
    return prediction

"""The demo project: synthetic slides with marks, diagnoses and courses, and a first model.

It is built by jobs, so that the server answers at once and a crash midway is made good.
"""

import hashlib
import os
from http.client import HTTPException
from pathlib import Path
from urllib.request import urlopen
from uuid import uuid4

from django.conf import settings
from django.db import transaction

from annotations.geometry import write_geometry
from annotations.models import Shape
from annotations.operations import add_in_bulk
from inference.training import start_training
from skinapp.demo_cells import add_true_cells
from skinapp.demo_course import add_to_courses
from skinapp.demo_measurements import measurement_shapes
from skinapp.demo_review import add_independent_reading
from skinapp.demo_study import add_finished_study
from slides.importing import add_slide
from slides.models import Slide
from slides.synthetic import Truth, make_slide
from workspace import accounts
from workspace.jobs import Queue, Run, job, submit

# Seeds whose slides lie with the epidermis up.
CASES = [(5, "T1b"), (9, "MMD"), (2, "MIS"), (7, "T1a")]

PUBLIC_SLIDE = "CMU-1-Small-Region.svs"
PUBLIC_SLIDE_URL = f"https://openslide.cs.cmu.edu/download/openslide-testdata/Aperio/{PUBLIC_SLIDE}"
PUBLIC_SLIDE_SHA256 = "ed92d5a9f2e86df67640d6f92ce3e231419ce127131697fbbce42ad5e002c8a7"
PUBLIC_SLIDE_MAX_BYTES = 2**22


@transaction.atomic
def start_demo() -> None:
    project = accounts.create_project("Demo")
    submit(make_cases, project, "Make the demo's synthetic slides")
    if url := os.environ.get("SKINAPP_DEMO_SLIDE_URL", PUBLIC_SLIDE_URL):
        submit(fetch_public_slide, project, "Download a real skin slide", url=url)


def _demo_file(name: str) -> Path:
    path = Path(settings.HOME, "demo", name)
    path.parent.mkdir(exist_ok=True)
    return path


@job("demo.make_cases", Queue.QUICK)
def make_cases(run: Run) -> None:
    project = run.job.project
    for index, (seed, diagnosis_class) in enumerate(CASES):
        run.progress(index / len(CASES), "Drawing skin")
        path = _demo_file(f"Synthetic {index + 1}.tif")
        truth = make_slide(path, seed=seed, diagnosis_class=diagnosis_class, slices=2, slice_width_um=1800)
        slide, _ = add_slide(project, path)
        with run.publishing():
            add_true_cells(slide, truth)
            if not slide.shapes.exists():
                add_in_bulk(slide, None, _shapes(slide, truth, seed))
                slide.case.diagnosis = project.diagnoses.get(name=truth.diagnosis)
                slide.case.save()
                add_to_courses(slide, truth)
    add_independent_reading(run, _demo_file("Synthetic, read by simulated experts.tif"))
    add_finished_study(run)
    # First, so that the newest overlay, with which the viewer opens, is the segmentation.
    start_training(project, "diagnosis", length="quick", predict_all=True)
    start_training(project, "segmentation", length="quick", predict_all=True)


def _shapes(slide: Slide, truth: Truth, seed: int) -> list[Shape]:
    labels = {label.code: label for label in slide.project.labels.all()}
    marks = [
        Shape(uid=uuid4(), label=labels[code], geometry=write_geometry(dab))
        for code, dab in truth.sparse_marks(seed)
    ]
    marks += measurement_shapes(slide, truth)
    return [*marks, Shape(uid=uuid4(), kind=Shape.Kind.ROI, geometry=write_geometry(truth.roi))]


@job("demo.fetch_public_slide", Queue.QUICK)
def fetch_public_slide(run: Run, url: str) -> dict[str, list[str]]:
    """Hospital networks are often closed, and the demo is whole without it."""
    try:
        with urlopen(url, timeout=5) as response:
            content = response.read(PUBLIC_SLIDE_MAX_BYTES)
    except (OSError, HTTPException) as error:
        return {"problems": [f"It could not be downloaded ({error}), so the demo has synthetic slides only."]}
    if hashlib.sha256(content).hexdigest() != PUBLIC_SLIDE_SHA256:
        return {"problems": ["The download was not the expected file, so it was left out."]}
    path = _demo_file(PUBLIC_SLIDE)
    path.write_bytes(content)
    add_slide(run.job.project, path)
    return {}

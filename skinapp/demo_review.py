"""A synthetic case that three simulated experts have read independently, ready for its consensus."""

from pathlib import Path
from uuid import uuid4

import numpy as np
import shapely
from shapely.affinity import translate
from shapely.geometry.base import BaseGeometry

from annotations import reviewing
from annotations.geometry import write_geometry
from annotations.models import Opinion, Shape
from annotations.operations import add_in_bulk
from annotations.opinions import save_opinion
from slides.diagnoses.starting import SEVERE
from slides.importing import add_slide
from slides.models import Slide
from slides.synthetic import Truth, make_slide
from workspace.jobs import Run
from workspace.models import User

# Each one's name, and whether they take the invasive nests for a nevus.
READERS = {"Simulated expert A": False, "Simulated expert B": False, "Simulated expert C": True}
SMALLEST_NEST_UM2 = 600


def add_independent_reading(run: Run, path: Path) -> None:
    project = run.job.project
    truth = make_slide(path, seed=7, diagnosis_class="T1a", slices=1, slice_width_um=1400)
    slide, _ = add_slide(project, path)
    with run.publishing():
        if project.reviews.filter(case=slide.case).exists():
            return
        readers = [_simulated(name) for name in READERS]
        reviewing.assign(project, [slide.case], readers, independent=True)
        for seed, assignment in enumerate(project.assignments.filter(review__case=slide.case)):
            dissents = READERS[assignment.user.username]
            add_in_bulk(slide, assignment.user, _shapes(slide, truth, seed, dissents))
            opinion = {
                "diagnosis": project.diagnoses.get(name=SEVERE if dissents else truth.diagnosis),
                "confidence": Opinion.Confidence.MODERATE if dissents else Opinion.Confidence.HIGH,
                "comment": "Simulated for the demo.",
            }
            save_opinion(assignment.user, slide.case, opinion)
            reviewing.submit(assignment)


def _simulated(name: str) -> User:
    """Inactive, without a password and in no project, so nobody can sign in as them."""
    return User.objects.get_or_create(username=name, defaults={"is_active": False, "password": "!"})[0]


def _shapes(slide: Slide, truth: Truth, seed: int, dissents: bool) -> list[Shape]:
    rng = np.random.default_rng(seed)
    labels = {label.code: label for label in slide.project.labels.all()}

    def by_hand(geometry: BaseGeometry, wobble_um: float, **fields: object) -> Shape:
        moved = translate(geometry, *rng.normal(0, wobble_um / truth.mpp, 2))
        return Shape(uid=uuid4(), geometry=write_geometry(moved.simplify(1)), **fields)

    shapes = [by_hand(truth.regions["EP"], 3, label=labels["EP"])]
    for code in ("EPN", "DMN-M"):
        for nest in shapely.get_parts(truth.regions[code]):
            if nest.area * truth.mpp**2 > SMALLEST_NEST_UM2 and rng.random() < 0.9:
                given = "DMN-N" if dissents and code == "DMN-M" and rng.random() < 0.6 else code
                shapes.append(by_hand(nest, 2, label=labels[given]))
    seen = [place for place in truth.mitoses if rng.random() < 0.8]
    shapes += [by_hand(shapely.Point(place), 1, label=labels["MIT"]) for place in seen]
    return [*shapes, by_hand(truth.roi, 20, kind=Shape.Kind.ROI)]

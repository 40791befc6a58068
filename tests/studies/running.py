"""Cases, studies and answers for the tests of running a study."""

import shutil
from uuid import uuid4

from slides.diagnoses.starting import IN_SITU, NEVUS
from slides.models import Slide
from studies.running import designing, enrolling, readings

BACKGROUND = {"years": 12, "certified": True, "level": "expert"}
BOX = {"type": "Polygon", "coordinates": [[[10.0, 10.0], [90.0, 10.0], [90.0, 90.0], [10.0, 10.0]]]}


def add_case(project, diagnosis=NEVUS, slides=1):
    """Its slides have rows, and no file."""
    name = f"Case {uuid4().hex[:8]}"
    patient = project.patients.create(code=name)
    case = project.cases.create(patient=patient, name=name, diagnosis=project.diagnoses.get(name=diagnosis))
    for level in range(slides):
        Slide.objects.create(
            project=project,
            case=case,
            name=f"{name} {level}",
            source=f"{name} {level}",
            fingerprint=uuid4().hex,
            ready=True,
            width=1000,
            height=800,
            bounds=[0, 0, 1000, 800],
            mpp_x=0.5,
            mpp_y=0.5,
        )
    return case


def draft_of(cases, owner=None, **design):
    project = cases[0].project
    study = designing.create(project, owner, title="Atypia", **design)
    designing.add_cases(study, project.cases.filter(pk__in=[case.pk for case in cases]))
    return study


def open_on(cases, owner=None, **design):
    return designing.open_study(draft_of(cases, owner, **design))


def join(study, user):
    return enrolling.join(study, user, **BACKGROUND)


def answer_to(reading, **changes):
    rois = {reading.study_case.slides[0]: [BOX]}
    return {"diagnosis": IN_SITU, "confidence": 3, "rois": rois, "answers": [], **changes}


def read_next(participant, **changes):
    reading = readings.start_next(participant)
    readings.save(reading, answer_to(reading, **changes), submit=True)
    reading.refresh_from_db()
    return reading


def predict_alike(predicted, slide):
    """Give the slide a copy of another's prediction."""
    known = predicted.predictions.get()
    copy = slide.predictions.create(version=known.version, mpp_x=slide.mpp_x, mpp_y=slide.mpp_y)
    shutil.copytree(known.folder, copy.folder)

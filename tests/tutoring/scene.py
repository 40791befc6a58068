"""An invasive melanoma with one key region, on the right-hand slice of the synthetic slide."""

import json
import shutil
from uuid import uuid4

import shapely

from annotations import operations
from annotations.changes import Change
from slides.models import Slide
from studies import tracks
from studies.models import Track
from tests.inference.findings import store_empty_prediction
from tests.inference.stored_predictions import store_prediction
from tests.tutoring.stops import events
from tutoring.checklist import checklist
from tutoring.content import slides_of
from workspace import accounts
from workspace.models import Role

REFERENCE, IN_SITU, NEVUS = "Invasive melanoma, pT1a", "Melanoma in situ", "Melanocytic nevus"
KEY_FINDING, NOTE = "Dermal invasion", "Nests lie under the junction."
ROI = shapely.box(2195.25, 635, 2395, 835)
SURFACE, DEEPEST = [(2000, 400), (2600, 400)], (2300, 1000)
MITOSES = [(2250, 700), (2350, 800)]


def geojson(geometry):
    return json.loads(shapely.to_geojson(geometry))


def copy_of(slide, case=None, diagnosis=None):
    project, name = slide.project, f"Z {uuid4().hex[:8]}"
    case = case or project.cases.create(
        name=name, patient=project.patients.create(code=name), diagnosis=project.diagnoses.get(name=diagnosis)
    )
    kept = ("source", "format", "width", "height", "bounds", "mpp_x", "mpp_y", "ready", "synthetic")
    same = {field: getattr(slide, field) for field in kept}
    return project.slides.create(case=case, name=name, fingerprint=name, **same)


def mark_roi(slide, author):
    uid = uuid4()
    operations.apply(slide, author, uuid4(), [Change(uid, None, {"kind": "roi", "geometry": geojson(ROI)})])
    return uid


def teach(slide, mode, *others):
    """A course for everyone. Returns the exercise of the slide's case."""
    project = slide.project
    course = project.courses.create(title=f"Melanoma, {mode}", mode=mode, for_everyone=True)
    for number, each in enumerate([slide, *others], 1):
        course.exercises.create(project=project, case=each.case, number=number)
    return course.exercises.first()


def set_scene(slide, mode, *others):
    project = slide.project
    slide.case.diagnosis = project.diagnoses.get(name=REFERENCE)
    slide.case.save()
    teacher = accounts.find_or_create_user(f"teacher-{project.name}")
    accounts.set_role(project, teacher, Role.EXPERT)
    exercise = teach(slide, mode, *others)
    exercise.roi_notes = {str(mark_roi(slide, teacher)): {"note": NOTE, "magnification": 20}}
    exercise.history = "A changing mole on the back."
    stop = {"slide": str(slide.pk), "y": 735, "width": 700, "height": 500, "seconds": 60}
    exercise.tour = [stop | {"x": 800, "caption": "Nothing here."}, stop | {"x": 2295, "caption": "Nests."}]
    exercise.save()
    exercise.findings.add(checklist(project).get(name=KEY_FINDING))
    return exercise


def add_model_and_expert(slide):
    store_prediction(slide)
    slide.project.model_versions.update(current=True)
    expert = slide.project.memberships.filter(role=Role.EXPERT).first().user
    track = Track(project=slide.project, case=slide.case, user=expert, ordinary=True)
    tracks.record(track, [tracks.Visit(slide.pk, events((1500, 730, 2, 2), (2295, 735, 20, 6)))])


def ask_everything(exercise, slide):
    """The questions by kind."""
    line = shapely.MultiLineString([SURFACE, [(2300, 400), DEEPEST]])
    keys = {
        "diagnosis": {"points": 2},
        "find": {"slide": slide, "shapes": [geojson(ROI)]},
        "outline": {"slide": slide, "shapes": [geojson(ROI)], "tolerance": 0.7},
        "breslow": {"slide": slide, "shapes": [geojson(line)], "value": 0.6, "tolerance": 0.1},
        "mitoses": {"slide": slide, "shapes": [geojson(shapely.Point(at)) for at in MITOSES], "value": 2},
        "choice": {
            "choices": ["Level II", "Level IV", "Level V"],
            "correct": [1],
            "explanation": "Reticular.",
        },
    }
    return {
        kind: exercise.questions.create(project=exercise.project, kind=kind, prompt=f"On {kind}", **key)
        for kind, key in keys.items()
    }


def furnish(slide_id):
    """For a server: a case to practise, two to study, and an exam of a case with two slides."""
    slide = Slide.objects.get(pk=slide_id)
    practised = set_scene(slide, "practice")
    add_model_and_expert(slide)
    alike = copy_of(slide, diagnosis=IN_SITU)
    studied = set_scene(copy_of(slide, diagnosis=REFERENCE), "study", alike)
    made = slide.predictions.get()
    shutil.copytree(
        made.folder,
        store_empty_prediction(made.version, studied.case.slides.get()).folder,
        dirs_exist_ok=True,
    )
    mark_roi(alike, slide.project.memberships.filter(role=Role.EXPERT).first().user)
    first = copy_of(slide, diagnosis=REFERENCE)
    examined = set_scene(first, "exam")
    copy_of(slide, first.case)
    ask_everything(examined, slides_of(first.case)[1])
    ids = {"practice": practised.pk, "study": studied.pk, "exam": examined.course_id}
    print(json.dumps(ids | {"project": slide.project_id}, default=str))

"""Run inside the server's home, to give a project what a diagnosis model and an experiment leave behind."""

from uuid import uuid4

from inference.classification import classification_details
from inference.experiments.tables import outcome_of
from inference.kinds.diagnosis.classes import CLASS_NAMES
from slides.models import Slide
from tests.inference.findings import diagnosis_of, leaning, store_finding, store_version
from tests.studies.running import join, open_on, read_next
from workspace import accounts


def seed(slide_id):
    slide, twin = Slide.named(slide_id), Slide.named(slide_id)
    project = slide.project
    twin.pk, twin._state.adding, twin.name, twin.fingerprint = uuid4(), True, "Twin", "another"
    patient = project.patients.create(code="Twin")
    twin.case = project.cases.create(name="Twin", patient=patient, diagnosis=diagnosis_of(project, "MMD"))
    twin.save()

    rows = [leaning(code) for code in ("MMD", "MIS", "MIS", "T1b")]
    details = classification_details(range(4), rows, "abcd", list(CLASS_NAMES.values()), ordered=True)
    score = {
        "mean": 0.7,
        "classes": {},
        "patients": 4,
        "synthetic": True,
        "basis": "cases",
        "details": details,
    }
    version = store_version(project, learned=[slide.case], scores={"test": score})
    store_finding(version, slide, leaning("MMD"), [0.05, 0.4, 0.45, 0.1], close_call=True, painted=True)
    store_finding(version, twin, leaning("T1b"))

    reader = accounts.find_or_create_user(f"reader-{project.name}")
    read_next(join(open_on([twin.case], consent="Yes", scheme="four"), reader))

    splits = {name: {"slides": 4, "patients": 4} for name in ("train", "validation", "test")}
    experiment = project.experiments.create(
        settings=version.settings, slides=[], splits=splits, synthetic=True
    )
    scores = dict.fromkeys(["validation", "test"], outcome_of(details))
    for masks in ([], ["EPN"]):
        setting = {"architecture": "scatnet", "masks": masks, "scales": ["10"], "upstream": []}
        experiment.runs.create(seed=0, started=True, scores=scores, **setting)

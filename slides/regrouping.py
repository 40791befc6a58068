"""Giving a case to another patient, and a slide to another case."""

from django.db import transaction

from slides.lasting_split import joined_split
from slides.models import Case, Patient, Slide
from slides.relations import uses_of
from workspace.models import Project


@transaction.atomic
def change_patient(case: Case, code: str) -> None:
    project = Project.objects.select_for_update().get(pk=case.project_id)
    old = Patient.objects.get(cases=case)
    new = project.patients.filter(code=code).first()
    if new is None:
        # A corrected code keeps its row, which model versions name.
        new = old if old.cases.count() == 1 else Patient(project=project)
        new.code = code
    _carry_split(old, new)
    new.save()
    case.patient = new
    case.save(update_fields=["patient"])
    drop_if_unused(old)


@transaction.atomic
def move_slide(slide: Slide, case: Case) -> None:
    Project.objects.select_for_update().get(pk=slide.project_id)
    left, new = Case.objects.get(slides=slide), Patient.objects.get(cases=case)
    _carry_split(left.patient, new)
    new.save(update_fields=["split"])
    slide.case = case
    slide.save(update_fields=["case"])
    drop_left_case(left)


def _carry_split(old: Patient, new: Patient) -> None:
    """The caller saves `new`, and holds the project's lock from reading the two until then."""
    new.split = joined_split(new.code, {old.split: old.code, new.split: new.code})


def drop_left_case(left: Case) -> None:
    """Every slide arrives in a case of its own, which is of no use once the slide has left."""
    if not (left.diagnosis_id or left.site or left.procedure or left.sex or left.age is not None):
        drop_if_unused(left)
        drop_if_unused(left.patient)


def drop_if_unused(row: Case | Patient) -> None:
    if not uses_of(row):
        row.delete()

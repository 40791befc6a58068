"""Giving a case to another patient, and a slide to another case."""

from django.db import transaction

from slides.models import Case, Patient, Slide
from slides.splits import carry_split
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
    carry_split(old, new)
    new.save()
    case.patient = new
    case.save(update_fields=["patient"])
    _drop_if_unused(old)


@transaction.atomic
def move_slide(slide: Slide, case: Case) -> None:
    Project.objects.select_for_update().get(pk=slide.project_id)
    left, new = Case.objects.get(slides=slide), Patient.objects.get(cases=case)
    carry_split(left.patient, new)
    new.save(update_fields=["split"])
    slide.case = case
    slide.save(update_fields=["case"])
    # Every slide arrives in a case of its own, which is of no use once the slide has left.
    if not (left.diagnosis_id or left.site or left.procedure or left.sex or left.age is not None):
        _drop_if_unused(left)
        _drop_if_unused(left.patient)


def _drop_if_unused(row: Case | Patient) -> None:
    """Whatever refers to the row keeps it, in any app."""
    for relation in row._meta.get_fields(include_hidden=True):
        if relation.auto_created and not relation.concrete:
            users = relation.related_model._base_manager  # type: ignore[union-attr]
            if users.filter(**{relation.field.name: row}).exists():  # type: ignore[union-attr]
                return
    row.delete()

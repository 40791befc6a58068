"""Whose tissue may pretrain an encoder.

Whoever it has seen can never test a model, so must be in the training split for good. Yet a patient without
a diagnosis cannot be placed within their class. So a fixed half of those train, and the others get no place
yet: once diagnosed, they make up what each class lacks in validation and test.
"""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef

from slides.models import Case, Patient, Slice, Split
from slides.splits import ALWAYS_TRAIN, place_patients
from workspace.models import Project


def drawn(patient: UUID) -> bool:
    """Ids are random and last, so pretraining again takes no further half."""
    return patient.int % 2 == 0


def divide_slides(project: Project) -> tuple[list[UUID], list[UUID]]:
    """Of the slides with tissue, those that take part and those that are kept back."""
    diagnosed = _diagnosed(project.pk)
    with_tissue = project.slides.filter(Exists(Slice.objects.filter(slide=OuterRef("pk"))))
    rows = list(
        with_tissue.order_by("case__patient").values_list(
            "pk", "case__patient", "case__patient__split", "stain", "synthetic", "mpp_x"
        )
    )
    admitted = {patient for _, patient, split, *_ in rows if split or patient in diagnosed or drawn(patient)}
    # As with marks, the first few always train, so that one slide is enough.
    groups: defaultdict[tuple[str, bool], dict[UUID, str]] = defaultdict(dict)
    for _, patient, split, stain, synthetic, mpp in rows:
        if mpp and split in ("", Split.TRAIN):
            groups[stain.casefold(), synthetic][patient] = split
    for patients in groups.values():
        admitted.update(sorted(patients, key=lambda each: each not in admitted)[:ALWAYS_TRAIN])
    # One without a scale is listed, so that the survey can say why it is left out.
    taking_part = {slide for slide, patient, *_, mpp in rows if patient in admitted or not mpp}
    return sorted(taking_part), [slide for slide, *_ in rows if slide not in taking_part]


@transaction.atomic
def place(patients: Sequence[Patient]) -> None:
    if patients:
        project = Project.objects.select_for_update().get(pk=patients[0].project_id)
        waiting = {each.pk for each in patients if not each.split} - _diagnosed(project.pk)
        unplaced = [each for each in project.patients.filter(split="") if each.pk in waiting]
        for patient in unplaced:
            patient.split = Split.TRAIN
        Patient.objects.bulk_update(unplaced, ["split"], batch_size=500)
        place_patients(patients)


def _diagnosed(project: UUID) -> set[UUID]:
    return set(
        Case.objects.filter(project=project, diagnosis__isnull=False).values_list("patient", flat=True)
    )

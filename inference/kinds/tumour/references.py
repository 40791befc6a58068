"""Which slides count as tumour, which as benign, and which marks outline a tumour."""

from collections import Counter
from uuid import UUID

from django.db.models import Q, QuerySet

from annotations.models import Label, Shape
from annotations.overlaps import ancestors_of
from annotations.shapes import reference_rois
from inference.kinds.diagnosis.classes import class_of
from inference.kinds.segmentation.marks import area_marks
from inference.kinds.tumour.calling import BENIGN, TUMOUR
from slides.models import Diagnosis, Slide
from workspace.models import Project

WHOLE_TUMOUR = ("tumour", "tumor", "melanoma")


def tumour_labels(project: UUID) -> tuple[set[UUID], set[UUID]]:
    """All the labels of tumour, with their subtypes, and those of them that name a whole tumour."""
    labels = list(Label.objects.filter(project=project, kind=Label.Kind.AREA))
    whole = {each.pk for each in labels if each.name.casefold() in WHOLE_TUMOUR}
    roots = {str(each.pk) for each in labels if each.pk in whole or each.code == "DMN-M"}
    ancestors = ancestors_of({each.pk: each.parent_id for each in labels})
    return {each.pk for each in labels if roots & {str(each.pk), *ancestors[str(each.pk)]}}, whole


def outlines(scope: Slide | Project) -> QuerySet[Shape]:
    """An epidermal nest is tumour where the case is a melanoma. A dermal one may be of a nevus beside it."""
    project = scope.project_id if isinstance(scope, Slide) else scope.pk
    melanomas = [pk for pk, side in _sides(project).items() if side == TUMOUR]
    in_epidermis = Q(label__code="EPN", slide__case__diagnosis__in=melanomas)
    return area_marks(scope).filter(Q(label__in=tumour_labels(project)[0]) | in_epidermis)


def references(project: Project) -> tuple[dict[UUID, str], set[UUID]]:
    """The class of each slide that has one, and the slides whose outlines contradict a benign diagnosis."""
    outlined, sides = set(outlines(project).values_list("slide", flat=True)), _sides(project.pk)
    with_roi = set(reference_rois(project).values_list("slide", flat=True))
    slides = list(project.slides.values_list("pk", "case", "stain", "case__diagnosis"))
    siblings = Counter((case, stain) for _, case, stain, _ in slides)
    classes, contradicted = {}, set()
    for slide, case, stain, diagnosis in slides:
        side = sides.get(diagnosis)
        if slide in outlined and side == BENIGN:
            contradicted.add(slide)
        elif slide in outlined:
            classes[slide] = TUMOUR
        # Other blocks of a melanoma may be clear of it.
        elif side == BENIGN or (side and (siblings[case, stain] == 1 or slide in with_roi)):
            classes[slide] = side
    return classes, contradicted


def side_of(diagnosis: Diagnosis) -> str | None:
    """Severe atypia is neither, and the list does not say which non-melanocytic diagnoses are benign."""
    if not diagnosis.melanocytic:
        return None
    if class_of(diagnosis.mpath_1, diagnosis.mpath_2) == "MMD":
        return BENIGN
    invasive = diagnosis.mpath_1 in ("IV", "V") or diagnosis.mpath_2 in ("III", "IV")
    return TUMOUR if invasive or "melanoma" in diagnosis.name.casefold() else None


def _sides(project: UUID) -> dict[UUID | None, str | None]:
    return {each.pk: side_of(each) for each in Diagnosis.objects.filter(project=project)}

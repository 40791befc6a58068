"""What a study makes of its cases before it opens: their categories, and why some cannot take part."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from django.db.models import F, Prefetch, QuerySet

from annotations.models import Opinion
from annotations.opinions import fitting_classes
from slides.aids import Aid, aids
from slides.models import Case, Slide
from slides.ordering import BY_NAME, WITHIN_CASE
from studies.models import Study
from studies.schemes import OTHER, Scheme, class_of


def with_slides(cases: QuerySet[Case]) -> list[Case]:
    slides = Prefetch("slides", Slide.objects.order_by(*WITHIN_CASE))
    return list(cases.select_related("diagnosis").prefetch_related(slides).order_by(*BY_NAME))


def chosen_cases(study: Study) -> list[Case]:
    return with_slides(Case.objects.filter(study_cases__study=study))


def aid_of(study: Study) -> Aid | None:
    if study.design != Study.Design.AIDED:
        return None
    return next((aid for aid in aids().versions(study.project_id) if aid.id == study.aid), None)


def categories_of(study: Study, cases: Sequence[Case]) -> dict[UUID, str]:
    """Where the diagnosis list leaves a class to the pathologist, the experts' opinions must agree on it."""
    stated: defaultdict[UUID, set[str]] = defaultdict(set)
    if study.scheme in (Scheme.MPATH_1, Scheme.MPATH_2):
        opinions = Opinion.objects.filter(
            project=study.project_id, scheme=study.scheme[-1], diagnosis=F("case__diagnosis")
        )
        for case_id, numeral in opinions.exclude(mpath_class="").values_list("case", "mpath_class"):
            stated[case_id].add(numeral)

    def category(case: Case) -> str:
        if (diagnosis := case.diagnosis) is None:
            return ""
        agreed = next(iter(stated[case.pk])) if len(stated[case.pk]) == 1 else ""
        return class_of(study.scheme, diagnosis.name, diagnosis.mpath_1, diagnosis.mpath_2) or agreed

    return {case.pk: category(case) for case in cases}


def unfit_cases(study: Study, cases: Sequence[Case]) -> dict[str, list[Case]]:
    """The cases that cannot take part, by the reason."""
    categories, aid = categories_of(study, cases), aid_of(study)
    learned = aids().learned_from(aid.id, {case.patient_id for case in cases}) if aid else set()

    def reason(case: Case) -> str | None:
        slides = case.slides.all()
        if case.diagnosis is None:
            return "No reference diagnosis"
        if not categories[case.pk]:
            return "The reference has no class in the study's scheme"
        if not slides or not all(slide.ready for slide in slides):
            return "No slide, or one that is not ready"
        if case.patient_id in learned:
            return "The model learned from the patient"
        obstacles = (aids().obstacle(aid.id, slide) for slide in slides) if aid else ()
        obstacle = next(filter(None, obstacles), None)
        return obstacle and f"The model cannot be run on a slide: it {obstacle}"

    unfit = defaultdict(list)
    for case in cases:
        if why := reason(case):
            unfit[why].append(case)
    return dict(unfit)


def answer_list(study: Study) -> list[dict[str, Any]]:
    """The project's whole list, so that it says nothing of the references.

    A diagnosis that may be of either of two classes is listed once for each.
    """
    options = []
    for diagnosis in study.project.diagnoses.all():
        category = class_of(study.scheme, diagnosis.name, diagnosis.mpath_1, diagnosis.mpath_2)
        named = {diagnosis.name: category or OTHER}
        if not category and study.scheme in (Scheme.MPATH_1, Scheme.MPATH_2):
            fitting = fitting_classes(diagnosis, study.scheme[-1])
            named = {f"{diagnosis.name[:185]} (class {numeral})": numeral for numeral in fitting} or named
        options += [
            {"name": name, "category": category, "melanocytic": diagnosis.melanocytic}
            for name, category in named.items()
        ]
    return options

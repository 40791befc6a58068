"""A study from its draft to its closing."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Max, QuerySet
from django.utils import timezone

from annotations.shapes import reference_rois
from slides.aids import Aid, aids
from slides.blinding import blinded_cases
from slides.models import Case, Slide
from slides.searching import CaseQuery
from studies.models import Study, StudyCase, Track
from studies.running import allocation, references
from workspace import access
from workspace.access import Action
from workspace.errors import UserError
from workspace.models import Project, User

MAX_CASES = 5000
CONSENT = (
    "You are invited to diagnose a set of skin biopsies for a research study. The study records your "
    "answers, and where and for how long you look at each slide.\n\n"
    "The researchers can see who gave which answers. Results and exported data name you by a number only.\n\n"
    "You can stop and come back at any time. If you withdraw, your readings are left out of the results."
)


def may_run(user: User, study: Study) -> bool:
    return user.pk == study.owner_id or access.allowed(user, Action.MANAGE, study)


def locked(study: Study, state: str, problem: str) -> Study:
    """The study as it is now, held until the transaction ends."""
    study = Study.objects.select_for_update().get(pk=study.pk)
    if study.state != state:
        raise UserError(problem)
    return study


def _draft(study: Study) -> Study:
    return locked(study, "draft", "The study has opened, so its design and its cases are fixed.")


@transaction.atomic
def create(project: Project, owner: User | None, **design: Any) -> Study:
    return change(project.studies.create(owner=owner, consent=CONSENT), design)


@transaction.atomic
def change(study: Study, design: dict[str, Any]) -> Study:
    if set(design) - {"title"}:
        study = _draft(study)
    if design.get("aid") and design["aid"] not in {aid.id for aid in aids().versions(study.project_id)}:
        raise UserError("That model version is not one of this project's.")
    study_now = Study.objects.filter(pk=study.pk)
    study_now.update(**design)
    return study_now.get()


def candidates(study: Study, user: User, query: CaseQuery) -> QuerySet[Case]:
    """The diagnosed cases that the study lacks, and whose references the user may know."""
    cases = query.cases(study.project, user).exclude(diagnosis=None).exclude(study_cases__study=study)
    return cases.exclude(pk__in=blinded_cases(user))


@transaction.atomic
def add_cases(study: Study, cases: QuerySet[Case], each: int | None = None) -> dict[str, Any]:
    """Add those that can take part, or draw `each` of every category from them."""
    study = _draft(study)
    found = references.with_slides(cases)
    unfit = references.unfit_cases(study, found)
    left_out = {case.pk for group in unfit.values() for case in group}
    fit = references.categories_of(study, [case for case in found if case.pk not in left_out])
    chosen = allocation.draw(fit, each, study.seed, "draw") if each else list(fit)
    if not chosen:
        raise UserError(". ".join(["None of those cases can be added", *unfit]) + ".")
    if study.cases.count() + len(chosen) > MAX_CASES:
        raise UserError(f"A study can have at most {MAX_CASES:,} cases. Choose fewer.")
    last = study.cases.aggregate(last=Max("number"))["last"] or 0
    StudyCase.objects.bulk_create(
        StudyCase(project_id=study.project_id, study=study, case_id=case_id, number=number)
        for number, case_id in enumerate(chosen, last + 1)
    )
    return {"added": len(chosen), "left_out": {why: len(group) for why, group in unfit.items()}}


@transaction.atomic
def remove_cases(study: Study, ids: Iterable[UUID]) -> None:
    _draft(study).cases.filter(case__in=ids).delete()


@dataclass
class Plan:
    """What opening the draft would give, and what stands in the way."""

    cases: list[Case]
    categories: dict[UUID, str]
    sets: dict[UUID, int]
    unfit: dict[str, list[Case]]
    aid: Aid | None
    unpredicted: list[Slide]
    problems: list[str]


def plan(study: Study) -> Plan:
    cases, aid = references.chosen_cases(study), references.aid_of(study)
    categories, unfit = references.categories_of(study, cases), references.unfit_cases(study, cases)
    slides = [slide for case in cases for slide in case.slides.all()]
    unpredicted = aids().unpredicted(aid.id, slides) if aid and not unfit else []
    aided = study.design == Study.Design.AIDED
    checks = {
        "Add some cases.": not cases,
        "There are more sets than cases. Add cases, or choose fewer sets.": 0 < len(cases) < study.set_count,
        "Write what readers are asked to agree to.": not study.consent.strip(),
        "Choose the model version whose overlays readers will see.": aided and not aid,
        "Remove the cases that cannot take part, or put them right.": unfit,
        "Run the model on the study's slides.": unpredicted,
    }
    sets = allocation.deal(categories, study.set_count, study.seed, "sets")
    problems = [problem for problem, holds in checks.items() if holds]
    return Plan(cases, categories, sets, unfit, aid, unpredicted, problems)


def predict(study: Study, user: User) -> None:
    if (aid := references.aid_of(study)) is None:
        raise UserError("Choose a model version first.")
    aids().predict(aid.id, Slide.objects.filter(case__study_cases__study=study), user)


@transaction.atomic
def open_study(study: Study) -> Study:
    """Freeze the references, the slides, the sets and the list of answers."""
    study = _draft(study)
    planned = plan(study)
    if planned.problems:
        raise UserError(f"The study cannot open yet. {' '.join(planned.problems)}")
    frozen = []
    # Numbered at random, since names and the order of choosing can follow the diagnosis.
    for number, case in enumerate(allocation.shuffled(planned.cases, study.seed, "numbers"), 1):
        slides = list(case.slides.all())
        if planned.aid and not all(aids().overlays(planned.aid.id, slide) for slide in slides):
            raise UserError(f"{planned.aid.title} paints nothing on “{case}”. Choose a model with overlays.")
        rois = {str(slide.pk): [roi.geometry for roi in reference_rois(slide)] for slide in slides}
        frozen.append(
            StudyCase(
                project_id=study.project_id,
                study=study,
                case=case,
                number=number,
                set_number=planned.sets[case.pk],
                reference=str(case.diagnosis),
                category=planned.categories[case.pk],
                slides=list(rois),
                rois={slide: drawn for slide, drawn in rois.items() if drawn},
            )
        )
    study.cases.all().delete()
    StudyCase.objects.bulk_create(frozen)
    study.aid, study.aid_name = (planned.aid.id, planned.aid.title[:200]) if planned.aid else (None, "")
    study.diagnoses, study.opened_at = references.answer_list(study), timezone.now()
    study.save()
    return study


@transaction.atomic
def close(study: Study) -> Study:
    """For good, since its readers may then meet its cases elsewhere."""
    study = locked(study, "open", "Only an open study can be closed.")
    study.closed_at = timezone.now()
    study.save(update_fields=["closed_at"])
    return study


def is_disposable(study: Study) -> bool:
    return study.origin != Study.Origin.RUN or not study.readings.exclude(started_at=None).exists()


@transaction.atomic
def delete(study: Study) -> None:
    study = Study.objects.select_for_update().get(pk=study.pk)
    if not is_disposable(study):
        raise UserError("Readers have worked on this study, so it is kept. You can close it.")
    tracks = list(study.readings.exclude(track=None).values_list("track", flat=True))
    study.delete()
    for start in range(0, len(tracks), 500):
        Track.objects.filter(pk__in=tracks[start : start + 500]).delete()

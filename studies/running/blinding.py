"""What a study opens to its readers, what it keeps from them, and who cannot read a case at all."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet

from slides.blinding import blinded_cases
from slides.models import Slide
from studies.models import Insider, Participant, Reading, Study, StudyCase, Track
from workspace.access import ROLE_ACTIONS, Action, Target
from workspace.errors import UserError
from workspace.models import Membership, Role, User

Exposure = Callable[[User], QuerySet[Any, Any]]
"""Gives a query for the ids of the cases whose reference the user may have learned."""

_OPEN = Q(study__opened_at__isnull=False, study__closed_at=None)


def _in_other_studies(user: User) -> QuerySet[Any, Any]:
    """Reading a case twice at once would undo both studies' washouts, and a model's overlay is a hint."""
    readings = Reading.objects.filter(participant__user=user)
    return readings.filter(_OPEN | Q(aided=True, started_at__isnull=False)).values("study_case__case")


_exposures: list[Exposure] = [lambda user: user.opinions.values("case"), _in_other_studies]


def register_exposure(exposure: Exposure) -> None:
    """Let a higher app, such as the tutor, keep people off the cases that it has shown them."""
    _exposures.append(exposure)


def is_insider(user: User, project_id: UUID) -> bool:
    return user.is_superuser or Insider.objects.filter(project=project_id, user=user).exists()


def seen_cases(user: User, study: Study) -> set[UUID]:
    """The ids of the study's own rows for the cases that the user must be kept off."""
    seen = Q()
    for exposure in _exposures:
        seen |= Q(case__in=exposure(user))
    return set(study.cases.filter(seen).values_list("pk", flat=True))


def drop_unsubmitted(readings: QuerySet[Reading]) -> None:
    unsubmitted = readings.filter(_OPEN, submitted_at=None)
    tracks = list(unsubmitted.exclude(track=None).values_list("track", flat=True))
    unsubmitted.delete()
    Track.objects.filter(pk__in=tracks).delete()


def note_insider(instance: Membership, **signal: Any) -> None:
    """Runs as a role is saved. A reader who is shown the references reads no further."""
    if Action.VIEW_FINDINGS in ROLE_ACTIONS[Role(instance.role)]:
        Insider.objects.get_or_create(project_id=instance.project_id, user_id=instance.user_id)
        drop_unsubmitted(Reading.objects.filter(project=instance.project_id, participant__user=instance.user))


def _open_readings(user: User) -> QuerySet[Reading]:
    # Most people are in no study, and every check of a tile asks this three times.
    if not user.participations.exists():
        return Reading.objects.none()
    readings = Reading.objects.filter(_OPEN, participant__user=user, participant__withdrawn_at=None)
    return readings.exclude(project__insiders__user=user)


def cases_kept_from(user: User) -> QuerySet[Any, Any]:
    """Until the study closes, its readers meet their cases nowhere else."""
    return _open_readings(user).values("study_case__case")


def opens_to_reader(user: User, role: Role, action: Action, target: Target) -> bool:
    """Only the case in hand, so that nobody looks ahead, or back during the washout."""
    if action not in (Action.VIEW_SLIDE, Action.VIEW_AID) or not isinstance(target, Slide):
        return False
    in_hand = _open_readings(user).filter(
        study_case__case=target.case_id, started_at__isnull=False, submitted_at=None
    )
    return any(
        str(target.pk) in slides and (aided or action == Action.VIEW_SLIDE)
        for slides, aided in in_hand.values_list("study_case__slides", "aided")
    )


def shuts_other_ways_in(user: User, role: Role, action: Action, target: Target) -> bool:
    """A course or a class may open a slide and its predictions to a trainee who also reads it here."""
    return (
        isinstance(target, Slide)
        and Action.VIEW_FINDINGS not in ROLE_ACTIONS[role]
        and _open_readings(user).filter(study_case__case=target.case_id).exists()
        and not opens_to_reader(user, role, action, target)
    )


def would_unblind_expert(user: User, role: Role, action: Action, target: Target) -> bool:
    """A study shows the references of its cases, one of which an expert may be reading independently."""
    if action in (Action.OWN, Action.ENTER):
        return False
    if isinstance(target, Study):
        which = Q(study=target)
    elif isinstance(target, StudyCase | Participant | Reading):
        which = Q(study=target.study_id)
    elif isinstance(target, Track):
        which = Q(readings__track=target)
    else:
        return False
    return StudyCase.objects.filter(which, case__in=blinded_cases(user)).exists()


def cases_in_open_studies() -> QuerySet[Any, Any]:
    return StudyCase.objects.filter(_OPEN).exclude(case=None).values("case")


def _showing(slide: Slide) -> QuerySet[StudyCase]:
    return StudyCase.objects.filter(project=slide.project_id, slides__icontains=str(slide.pk))


def keep_slide_in_its_study(instance: Slide, update_fields: frozenset[str] | None, **signal: Any) -> None:
    if "case" in (update_fields or ()) and _showing(instance).filter(_OPEN).exclude(case=instance.case_id):
        raise UserError("This slide is being read in a study. Move it once the study has closed.")


def use_in_study(slide: Slide) -> str | None:
    place = _showing(slide).first()
    return f"it is part of the study “{place.study}”" if place else None

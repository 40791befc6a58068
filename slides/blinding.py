"""The cases whose findings a user may not learn for now. Higher apps say which, in `AppConfig.ready()`."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet

from slides.models import Case
from workspace.models import User

Blinding = Callable[[User], QuerySet[Any, Any]]
"""Gives a query for the ids of the cases to which the user is blinded."""

# Whether a diagnosis is in use can give a reference away.
REMOVAL_WOULD_TELL = "Submit your independent readings before you remove a diagnosis, or ask a colleague to."

_blindings: list[Blinding] = []
# Each gives a query for the ids of cases that someone may be blinded to, and whose slides must stay in them.
cases_being_read: list[Callable[[], QuerySet[Any, Any]]] = []


def register_blinding(blinding: Blinding) -> None:
    _blindings.append(blinding)


def blinded_cases(user: User) -> QuerySet[Case]:
    """Nearly always this is `none()`, which drops out of the queries that use it."""
    cases = Case.objects.none()
    for blinding in _blindings:
        if (ids := blinding(user)).exists():
            cases |= Case.objects.filter(pk__in=ids)
    return cases


def withhold_findings(user: User, cases: list[Case]) -> None:
    """Take the diagnosis and telling statuses off these instances, which must not then be saved whole."""
    blinded = set(blinded_cases(user).filter(pk__in=[case.pk for case in cases]).values_list("pk", flat=True))
    for case in cases:
        if case.pk in blinded:
            case.blinded, case.diagnosis = True, None
            case.statuses = [status for status in case.statuses if not status.telling]


def require_sight(user: User, problem: str, **which: Any) -> None:
    """Refuse if the user is blinded to any case that `which` picks out."""
    if blinded_cases(user).filter(**which).exists():
        raise PermissionDenied(problem)

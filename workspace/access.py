"""The one access rule. Pages, the API, sockets, tiles and downloads all ask it."""

from collections.abc import Callable
from enum import StrEnum, auto
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404

from workspace.models import Membership, Project, Role, User


class Action(StrEnum):
    ENTER = auto()
    VIEW_SLIDE = auto()  # Pixels and scale, and nothing that identifies or diagnoses.
    VIEW_FINDINGS = auto()  # Names, label images, marks, references, jobs and reports.
    VIEW_PREDICTION = auto()
    VIEW_AID = auto()  # The overlays of the one model version that a study gives its readers.
    VIEW_TISSUE = auto()  # The overlay of tissue classes alone, which the tutor gives as a hint.
    ANNOTATE = auto()
    CURATE = auto()  # Add slides, and edit cases, scales and lists.
    TEACH = auto()
    PRACTISE = auto()
    TRAIN = auto()
    MANAGE = auto()
    OWN = auto()  # Act on one's own work: the target's `user_id` decides, and no role does.


ROLE_ACTIONS: dict[Role, set[Action]] = {
    Role.ADMIN: set(Action) - {Action.OWN},
    Role.EXPERT: set(Action) - {Action.OWN, Action.TRAIN, Action.MANAGE},
    Role.READER: {Action.ENTER},
    Role.TRAINEE: {Action.ENTER, Action.PRACTISE},
}

# Anything with a `project_id`.
Target = Any
Rule = Callable[[User, Role, Action, Target], bool]

_grants: list[Rule] = []
_vetoes: list[Rule] = []


def register_grant(rule: Rule) -> None:
    """Let a higher app allow a member more than their role does, such as the slides of a course."""
    _grants.append(rule)


def register_veto(rule: Rule) -> None:
    """Let a higher app forbid something. A veto beats every role and grant."""
    _vetoes.append(rule)


def role_of(user: User, target: Target) -> Role | None:
    if not user.is_active:
        return None
    if user.is_superuser:
        return Role.ADMIN
    membership = Membership.objects.filter(project_id=target.project_id, user=user).first()
    return Role(membership.role) if membership else None


def _permits(user: User, role: Role, action: Action, target: Target) -> bool:
    if any(veto(user, role, action, target) for veto in _vetoes):
        return False
    if action == Action.OWN:
        return bool(target.user_id == user.pk)
    return action in ROLE_ACTIONS[role] or any(grant(user, role, action, target) for grant in _grants)


def allowed(user: User, action: Action, target: Target) -> bool:
    role = role_of(user, target)
    return role is not None and _permits(user, role, action, target)


def require(user: User, action: Action, target: Target) -> Role:
    """Outsiders get 404, so that they cannot tell what exists. Members get 403."""
    role = role_of(user, target)
    if role is None:
        raise Http404
    if not _permits(user, role, action, target):
        raise PermissionDenied("Your role in this project does not allow that.")
    return role


def projects_of(user: User) -> QuerySet[Project]:
    return Project.objects.all() if user.is_superuser else Project.objects.filter(memberships__user=user)


def may_create_projects(user: User) -> bool:
    return user.is_superuser or user.memberships.filter(role=Role.ADMIN).exists()

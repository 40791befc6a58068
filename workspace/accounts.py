"""Users, projects, roles and the secrets that let people in."""

import secrets
import unicodedata
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils import timezone

from workspace.credentials import digest
from workspace.errors import UserError
from workspace.models import ApiToken, Invitation, Membership, Project, Role, Secret, SignInLink, User

OPERATOR_NAME = "operator"
SIGN_IN_LIFETIME = timedelta(days=7)
INVITATION_LIFETIME = timedelta(days=14)


def clean_name(typed: str) -> str:
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in typed.strip()):
        raise UserError("That name holds characters that cannot be shown. Type it again.")
    return typed.strip()


def _save_valid(row: Model, exclude: list[str]) -> None:
    try:
        row.full_clean(exclude=exclude)
    except ValidationError as error:
        raise UserError(f"That {row._meta.verbose_name} name cannot be used. {error.messages[0]}") from None
    row.save()


@transaction.atomic
def create_project(name: str, admin: User | None = None) -> Project:
    project = Project(name=clean_name(name))
    _save_valid(project, exclude=[])
    if admin and not admin.is_superuser:
        set_role(project, admin, Role.ADMIN)
    return project


@transaction.atomic
def operator() -> User:
    """The account of whoever runs the server. It has no password until they set one."""
    existing = User.objects.filter(is_superuser=True).first()
    return existing or User.objects.create_superuser(OPERATOR_NAME)


@transaction.atomic
def find_or_create_user(name: str) -> User:
    name = clean_name(name)
    if name.lower() == OPERATOR_NAME:
        raise UserError(f"“{OPERATOR_NAME}” is the server's own account. Choose another name.")
    user = User.objects.filter(username__iexact=name).first()
    if user is None:
        user = User(username=name)
        user.set_unusable_password()
        _save_valid(user, exclude=[])
    return user


@transaction.atomic
def set_role(project: Project, user: User, role: Role) -> None:
    # Invitations that the new role could not make would let them back in under another name.
    may_invite = {Role.ADMIN: Role.values, Role.EXPERT: [Role.TRAINEE.value]}.get(role, [])
    project.invitations.filter(invited_by=user).exclude(role__in=may_invite).delete()
    Membership.objects.update_or_create(project=project, user=user, defaults={"role": role})


def remember_server_address(host: str, port: int) -> None:
    """Other commands print links to the server that last ran on this home."""
    name = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}.get(host, f"[{host}]" if ":" in host else host)
    (settings.HOME / "address").write_text(f"http://{name}:{port}")


def server_url() -> str:
    address = settings.HOME / "address"
    return str(settings.PUBLIC_URL or (address.read_text() if address.exists() else "http://127.0.0.1:8000"))


def absolute_url(request: HttpRequest, path: str) -> str:
    """A link to hand to someone else. Behind a proxy, only the stated address is right."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def _issue(model: type[Secret], **fields: Any) -> str:
    secret = secrets.token_urlsafe(32)
    model(digest=digest(secret), **fields).save()
    return secret


def issue_token(user: User, name: str) -> str:
    return _issue(ApiToken, user=user, name=name)


def sign_in_url(user: User) -> str:
    return server_url() + reverse("sign-in-link", args=[_issue(SignInLink, user=user)])


@transaction.atomic
def use_sign_in_link(secret: str) -> User | None:
    links = SignInLink.objects.select_for_update().filter(created_at__gt=timezone.now() - SIGN_IN_LIFETIME)
    link = links.filter(digest=digest(secret)).first()
    if link is None:
        return None
    link.delete()
    return link.user


def invitation_path(project: Project, role: Role, invited_by: User) -> str:
    """A link that lets one person join.

    It names no account: an admin who could make a link for an existing user could enter
    that user's other projects.
    """
    return reverse("invitation", args=[_issue(Invitation, project=project, role=role, invited_by=invited_by)])


def open_invitations() -> QuerySet[Invitation]:
    return Invitation.objects.filter(created_at__gt=timezone.now() - INVITATION_LIFETIME)


@transaction.atomic
def accept_invitation(invitation: Invitation, user: User) -> bool:
    """Save the user and add them to the project. False if somebody else was quicker."""
    if not Invitation.objects.filter(pk=invitation.pk).delete()[0]:
        return False
    user.save()
    Membership.objects.get_or_create(
        project=invitation.project, user=user, defaults={"role": invitation.role}
    )
    return True


@transaction.atomic
def remove_member(membership: Membership) -> None:
    # Their unused invitations would let them back in.
    Invitation.objects.filter(project=membership.project, invited_by=membership.user).delete()
    membership.delete()

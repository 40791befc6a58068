"""The ways in. These are the only pages that need no account."""

import sys

from django.contrib.auth import login
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.template.loader import render_to_string
from django.views import defaults
from django.views.decorators.http import require_GET, require_http_methods

from workspace import accounts
from workspace.credentials import digest
from workspace.errors import DISK_FULL, is_disk_full
from workspace.forms import JoinForm
from workspace.models import Project, User


@require_GET
def health(request: HttpRequest) -> HttpResponse:
    Project.objects.exists()
    return JsonResponse({"status": "ok"})


def server_error(request: HttpRequest) -> HttpResponse:
    """A full disk also stops what no guard covers, such as signing in."""
    if is_disk_full(sys.exception()):
        return HttpResponse(render_to_string("problem.html", {"problem": DISK_FULL}), status=507)
    return defaults.server_error(request)


def _spent(request: HttpRequest, advice: str) -> HttpResponse:
    problem = f"This link has been used or has expired. {advice}"
    return render(request, "problem.html", {"problem": problem}, status=404)


@require_GET
def sign_in_link(request: HttpRequest, secret: str) -> HttpResponse:
    if user := accounts.use_sign_in_link(secret):
        login(request, user)
    elif not request.user.is_authenticated:
        return _spent(request, "Whoever runs the server can make a new one.")
    return redirect("projects")


@require_http_methods(["GET", "POST"])
def invitation(request: HttpRequest, secret: str) -> HttpResponse:
    found = accounts.open_invitations().filter(digest=digest(secret)).first()
    if found is None:
        return _spent(request, "Ask whoever invited you for a new one.")
    known = request.user if isinstance(request.user, User) else None
    # Someone who tries out their own link must not use it up.
    member = known is not None and (
        known.is_superuser or found.project.memberships.filter(user=known).exists()
    )
    form = JoinForm(request.POST if request.method == "POST" else None)
    if request.method == "POST" and not member and (known or form.is_valid()):
        user = known or form.save(commit=False)
        if not accounts.accept_invitation(found, user):
            return _spent(request, "Ask whoever invited you for a new one.")
        login(request, user)
        return redirect("project", found.project_id)
    return render(request, "workspace/join.html", {"invitation": found, "form": form, "member": member})

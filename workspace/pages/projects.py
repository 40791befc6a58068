from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import redirect, render

from workspace import access, accounts
from workspace.access import Action
from workspace.errors import UserError
from workspace.forms import RoleForm
from workspace.guards import PageRequest, page, signed_in
from workspace.models import Invitation, Membership, Project, Role

_landing_pages: dict[Role, str] = {}


def register_landing_page(url_name: str, *roles: Role) -> None:
    """Let a higher app say where a project opens for these roles."""
    _landing_pages.update(dict.fromkeys(roles, url_name))


@signed_in
def projects(request: PageRequest) -> HttpResponse:
    may_create = access.may_create_projects(request.user)
    if request.method == "POST":
        if not may_create:
            raise PermissionDenied("Only admins can start a project.")
        return redirect("project", accounts.create_project(request.POST.get("name", ""), request.user).pk)
    mine = list(access.projects_of(request.user))
    if len(mine) == 1 and not may_create:
        return redirect("project", mine[0].pk)
    return render(request, "workspace/projects.html", {"projects": mine, "may_create": may_create})


@page(Project, GET=Action.ENTER)
def project(request: PageRequest, project: Project) -> HttpResponse:
    return redirect(_landing_pages[request.role], project.pk)


@page(Project, GET=Action.MANAGE)
def people(request: PageRequest, project: Project) -> HttpResponse:
    context = {
        "memberships": project.memberships.select_related("user").order_by("role", "user__username"),
        "invitations": accounts.open_invitations().filter(project=project).select_related("invited_by"),
        "roles": Role.choices,
    }
    return render(request, "workspace/people.html", context)


@page(Membership, POST=Action.MANAGE)
def membership(request: PageRequest, membership: Membership) -> HttpResponse:
    if membership.user == request.user:
        raise UserError(
            "Ask another admin to change your own role, so that the project is never without one."
        )
    form = RoleForm(request.POST)
    if "remove" in request.POST:
        accounts.remove_member(membership)
    elif form.is_valid():
        accounts.set_role(membership.project, membership.user, form.cleaned_data["role"])
    return redirect("people", membership.project_id)


@page(Invitation, POST=Action.MANAGE)
def withdraw_invitation(request: PageRequest, invitation: Invitation) -> HttpResponse:
    invitation.delete()
    return redirect("people", invitation.project_id)


@page(Project, GET=Action.VIEW_FINDINGS)
def jobs(request: PageRequest, project: Project) -> HttpResponse:
    history = project.jobs.filter(finished_at__isnull=False).select_related("user").order_by("-created_at")
    return render(
        request, "workspace/jobs.html", {"page": Paginator(history, 50).get_page(request.GET.get("page"))}
    )
